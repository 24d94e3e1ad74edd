"""Boxes in the parameters of a world's patches, and their subdivision."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...geometry import Bools, Floats, Ints
from ..world import World
from .integrand import CHUNK


class Cells(NamedTuple):
    """c boxes of parameters, each with a bound on the lengths of its image."""

    patch: Ints  # (c,)
    low: Floats  # (c, d)
    size: Floats  # (c, d)
    sides: Floats  # (c, d): no line along an axis has a longer image

    def take(self, rows: Ints | Bools | slice) -> "Cells":
        return Cells(*(part[rows] for part in self))

    def runs(self, length: int) -> Iterator["Cells"]:
        for first in range(0, len(self.patch), length):
            yield self.take(slice(first, first + length))

    @property
    def radii(self) -> Floats:
        """Each image lies within this distance of its centre."""
        return self.sides.sum(axis=1) / 2

    def centres(self, world: World) -> Floats:
        middle = np.full((1, world.d), 0.5)
        parts = [run.evaluate(world, middle)[0][:, 0] for run in self.runs(CHUNK // (8 * world.n))]
        return np.concatenate([np.empty((0, world.n)), *parts])

    def evaluate(self, world: World, nodes: Floats) -> tuple[Floats, Floats]:
        """Points (c, m, n) and probability per unit cube (c, m) at (m, d) or (c, m, d) nodes."""
        u = self.low[:, None] + self.size[:, None] * nodes
        c, m, d = u.shape
        points, _, weights = world.at(self.patch.repeat(m), np.minimum(u.reshape(-1, d), 1))
        return points.reshape(c, m, world.n), weights.reshape(c, m) * self.size.prod(axis=1)[
            :, None
        ]

    def divided(self, counts: Ints) -> "Cells":
        """Each cell cut into (c, d) equal parts along its axes."""
        totals = counts.prod(axis=1)
        parent = np.repeat(np.arange(len(totals)), totals)
        rank = np.arange(len(parent)) - (np.cumsum(totals) - totals)[parent]
        counts = counts[parent]
        steps = rank[:, None] // (np.cumprod(counts, axis=1) // counts) % counts
        size = self.size[parent] / counts
        return Cells(
            self.patch[parent], self.low[parent] + steps * size, size, self.sides[parent] / counts
        )

    def halved(self) -> "Cells":
        """Each cell cut across its longer axes. Slivers, as at a pole, get no thinner."""
        return self.divided(1 + (self.sides >= self.sides.max(axis=1, keepdims=True) / 2))

    def measured(self, world: World) -> "Cells":
        """The same cells with their own bounds in place of their parents'."""
        if not len(self.patch):
            return self
        high = np.minimum(self.low + self.size, 1)
        first = world.derivative_bounds(self.patch, self.low, high).first
        return self._replace(sides=np.minimum(self.sides, first * self.size))


def joined(parts: list[Cells]) -> Cells:
    return Cells(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def whole_patches(world: World) -> Cells:
    ones = np.ones((world.patches, world.d))
    return Cells(np.arange(world.patches), 0 * ones, ones, np.inf * ones).measured(world)
