"""Players whose moves a test chooses."""

from collections.abc import Sequence

import numpy as np

from ..game.adversary import Adversary, Ask
from ..geometry import Ball, Box, Floats, Region
from ..protocol import Learner, Query, Routine, Rules


class Scripted(Adversary):
    """Answers at the given places in the interval, from -1 (low) to 1 (high), over and over.

    Args:
        places: One for each value answered, used in turn.
    """

    def __init__(self, places: Sequence[float] = (0,)) -> None:
        self.places = np.array(places, dtype=float).reshape(-1)
        if not (len(self.places) and (np.abs(self.places) <= 1).all()):
            raise ValueError(f"places must be numbers from -1 to 1, not {places!r}")
        self.answered = 0

    def answer(self, ask: Ask) -> Floats:
        first, self.answered = self.answered, self.answered + len(ask.mean)
        places = self.places.take(np.arange(first, self.answered) % len(self.places))
        return ((1 - places) * ask.low + (1 + places) * ask.high) / 2


def wave(frequencies: Floats, within: Region | None, phase: float = 0) -> Query:
    """The smooth query cos(x · frequencies + phase), for frequencies of shape (n,) or (n, k)."""
    return Query(lambda x: np.cos(x @ frequencies + phase), within, smooth=True, label="wave")


class Prober(Learner):
    """Asks one of each kind of query, extreme and repeated ones included, and resigns."""

    def play(self, rules: Rules, rng: np.random.Generator) -> Routine[None]:
        n, radius = rules.n, rules.radius
        centre = radius * (yield Query(lambda x: x / radius, smooth=True))
        near = centre if rules.start is None else rules.start
        regions: list[Region | None] = [
            None,
            Ball(near, rules.reach / 3),
            Ball(np.full(n, 3 * radius), radius),
            Box(np.r_[centre[0], np.full(n - 1, -radius)], np.full(n, radius)),
        ]
        yield wave(np.zeros(n), None)
        yield wave(np.zeros(n), None, phase=np.pi)
        for shape in ((n,), (n, 1), (n, 7)):
            waves = [wave(rng.normal(size=shape) / radius, region) for region in regions]
            yield [*waves, waves[0]]
