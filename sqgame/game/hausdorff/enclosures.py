"""Boxes of a world's parameters, each enclosed by a parallelepiped and a margin."""

from typing import NamedTuple

import numpy as np

from ...geometry import Floats, Ints
from ...worlds.world import World

# Coordinates in one batch of cells, which bounds memory.
_BATCH = 2**15
# A cell is cut along every axis that is at least this share of its longest.
_NEARLY_LONGEST = 0.7


class Enclosures(NamedTuple):
    """Each of m cells lies within `remainders` of the set points + Σ [−1, 1]·spans."""

    points: Floats  # (m, n): on M
    spans: Floats  # (m, d, n)
    remainders: Floats  # (m,)
    extents: Floats  # (m, d): what each axis adds to the size

    def radii(self) -> Floats:
        """(m,) bounds on the distance from a parallelepiped's centre to its corners."""
        return np.sqrt(np.abs(np.einsum("man,mbn->mab", self.spans, self.spans)).sum(axis=(1, 2)))


class Cells(NamedTuple):
    """m boxes, each in the unit cube of one patch."""

    patch: Ints  # (m,)
    centre: Floats  # (m, d)
    half: Floats  # (m, d): half-widths
    second: Floats  # (m, d, d): bounds on second derivatives
    hint: Ints  # (m,): a number that children inherit, for the search's own use

    def take(self, rows: Ints) -> "Cells":
        return Cells._make(part.take(rows, axis=0) for part in self)

    def enclose(self, world: World, negligible: float) -> Enclosures:
        """Taylor's enclosures. A cell keeps its parent's bounds where they add little."""
        stale = np.flatnonzero(self._bends().sum(axis=1) > negligible)
        if len(stale):
            patch, centre, half, *_ = self.take(stale)
            self.second[stale] = world.derivative_bounds(patch, centre - half, centre + half).second
        points, jacobians, _ = world.at(self.patch, self.centre)
        spans, bends = np.ascontiguousarray(jacobians * self.half[:, :, None]), self._bends()
        extents = np.sqrt(np.einsum("man,man->ma", spans, spans)) + bends
        if np.isnan(extents.sum() + points.sum()):
            raise FloatingPointError("The world's map or its derivative bounds gave NaN.")
        return Enclosures(np.ascontiguousarray(points), spans, bends.sum(axis=1), extents)

    def split(self, extents: Floats) -> "Cells":
        """The cells halved along their longest axes."""
        cuts = ~(extents < _NEARLY_LONGEST * extents.max(axis=1, keepdims=True))
        parents, centre = np.arange(len(cuts)), self.centre
        half = np.where(cuts, self.half / 2, self.half)
        for axis in range(cuts.shape[1]):
            copies = 1 + cuts[parents, axis]
            parents, centre = parents.repeat(copies), centre.repeat(copies, axis=0)
            twins = np.flatnonzero(cuts[parents, axis])
            centre[twins, axis] += half[parents[twins], axis] * np.tile([-1, 1], len(twins) // 2)
        return self._replace(half=half).take(parents)._replace(centre=centre)

    def _bends(self) -> Floats:
        return self.half * np.einsum("mab,mb->ma", self.second, self.half) / 2


class CellStack:
    """The cells still to be searched, depth first and in batches, starting from whole patches."""

    def __init__(self, world: World) -> None:
        patch, half = np.arange(world.patches), np.full((world.patches, world.d), 0.5)
        second = np.array(world.derivative_bounds(patch, 0 * half, 2 * half).second, float)
        self._batches = [Cells(patch, half, half, second, np.zeros_like(patch))]
        self._size = max(_BATCH // world.n, 2048)

    def __bool__(self) -> bool:
        return bool(self._batches)

    def pop(self) -> Cells:
        cells = self._batches.pop()
        while len(cells.patch) > self._size:
            later, sooner = np.array_split(np.arange(len(cells.patch)), 2)
            self._batches.append(cells.take(later))
            cells = cells.take(sooner)
        return cells

    def push_halves(self, cells: Cells, enclosures: Enclosures, rows: Ints) -> None:
        """Split the cells in `rows`, and search their parts next."""
        if len(rows):
            self._batches.append(cells.take(rows).split(enclosures.extents[rows]))


def clearance(world: World, point: Floats, guess: float, slack: float) -> float:
    """A proved lower bound on the distance from an (n,) point to M, however far away it is.

    It is `guess` if that is at least `slack` below the distance.
    """
    stack = CellStack(world)
    while stack:
        cells = stack.pop()
        enclosures = cells.enclose(world, slack / 2)
        rays = enclosures.points - point
        lengths = np.linalg.norm(rays, axis=1)
        guess = min(guess, float(lengths.min()) - slack)
        # A set is at least as far as its shadow on the ray to its centre.
        depths = np.abs(np.einsum("man,mn->ma", enclosures.spans, rays)).sum(axis=1) / lengths
        unproved = lengths - depths - enclosures.remainders < guess
        stack.push_halves(cells, enclosures, np.flatnonzero(unproved))
    return guess
