"""Asking a query at a chosen cost to each record's privacy budget."""

import math
from collections.abc import Callable

import numpy as np

from sqgame.geometry import Floats, Partition
from sqgame.protocol import Query, Routine


def at_cost(
    fn: Callable[[Floats], Floats], within: Partition | None, cost: float, label: str
) -> Routine[Floats]:
    """The means of `fn`, whose rows have length at most 1, with the noise divided by √cost.

    A record's squared values sum to at most `cost`. Past 1 that takes copies of the values.
    """
    copies = math.ceil(cost)
    weight = math.sqrt(cost / copies)
    answer = yield Query(lambda x: np.tile(weight * fn(x), copies), within, "continuous", label)
    return answer.reshape(*answer.shape[:-1], copies, -1).mean(axis=-2) / weight


def clipped(vectors: Floats, lengths: Floats) -> Floats:
    """(m, n) vectors in units of their `lengths`, and shortened to at most 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1), lengths)[:, None]
