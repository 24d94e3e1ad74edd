"""The oracle that a data set gives."""

import numpy as np
from scipy.spatial import KDTree

from sqgame.game.adversary import Adversary, Ask
from sqgame.geometry import Ball, Floats
from sqgame.protocol import Rules
from sqgame.worlds.world import World

MAX_SIZE = 10_000_000

BATCH = 1024
"""Points a call, which bounds the memory of a query with very many values."""


class Sample(Adversary):
    """Answers the mean over one fixed sample of `size` points. Not strict."""

    strict = False

    def __init__(self, size: float = 100_000) -> None:
        if not (isinstance(size, int | float) and 1 <= size <= MAX_SIZE and size == int(size)):
            raise ValueError(f"size must be a whole number from 1 to {MAX_SIZE:,}, not {size!r}")
        self.size = int(size)

    def open(self, world: World, rules: Rules, rng: np.random.Generator) -> list[World]:
        self.points = world.sample(self.size, rng)
        self.tree = KDTree(self.points)
        return [world]

    def answer(self, ask: Ask) -> Floats:
        points, region = self.points, ask.query.within
        if isinstance(region, Ball):
            points = points[self.tree.query_ball_point(region.centre, region.radius)]
        total = np.zeros(len(ask.mean))
        for first in range(0, len(points), BATCH):
            total += ask.query.total(points[first : first + BATCH])
        return total / self.size
