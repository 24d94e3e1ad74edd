"""The adversary's side of the game."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import Floats
from ..protocol import Query, Rules
from ..worlds.world import World

LEEWAY = 0.9
"""The adversary's share of τ. The other tenth covers the referee's integration error."""


@dataclass(slots=True, eq=False)
class Ask:
    """One query put to the adversary. `mean`, `low` and `high` are arrays of k.

    `mean` is under the first truth. [low, high] is mean ± 0.9τ, intersected over the truths.
    `mean_under(world)` is the query's mean under any other world, also to τ/10.
    """

    query: Query
    round: int
    mean: Floats
    low: Floats
    high: Floats
    mean_under: Callable[[World], Floats]


class Adversary(ABC):
    """The player who answers the queries."""

    strict = True
    """False lets answers leave the interval: they are counted as breaches, and the match stands."""

    rules: Rules
    rng: np.random.Generator
    """The referee sets `rules` and `rng` before it calls `open`."""

    def open(self, world: World, rules: Rules, rng: np.random.Generator) -> Sequence[World]:
        """Return the truths that every answer will fit. Each must lie in the declared model."""
        return [world]

    @abstractmethod
    def answer(self, ask: Ask) -> ArrayLike:
        """Return k values between `ask.low` and `ask.high`."""
