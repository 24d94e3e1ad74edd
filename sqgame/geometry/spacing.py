"""Keeping points apart: thinning a set, and growing one that refuses those too near."""

import numpy as np
from scipy.spatial import KDTree

from ..compiling import compiled
from . import Bools, Floats, Ints
from .linear import principal_axes


def spaced_indices(tree: KDTree, gap: float | Floats) -> list[int]:
    """Each of the tree's points, in the order given, that is over `gap` from those kept before.

    `gap` may hold a distance for each point, which counts once that point is kept.
    """
    free, kept = np.ones(tree.n, dtype=bool), []
    gaps = np.broadcast_to(gap, tree.n)
    for index in range(tree.n):
        if free[index]:
            kept.append(index)
            free[tree.query_ball_point(tree.data[index], gaps[index])] = False
    return kept


AXES = 3
"""The grid spans this many principal axes. A projection only shortens, so it hides no neighbour."""


class SpacedPoints:
    """Points of R^n in a hashed grid, searched within distances up to `cell`."""

    def __init__(self, first: Floats, cell: float) -> None:
        self._cell = cell
        self._points = first[None]
        self._count = 1
        self._rebuild(capacity=16)

    def __len__(self) -> int:
        return self._count

    @property
    def points(self) -> Floats:
        return self._points[: self._count]

    def add(self, points: Floats, distance: float) -> Bools:
        """Add in turn each of (m, n) points that has none within `distance`, and say which."""
        return self._offer(points, distance, keep=True)

    def would_add(self, points: Floats, distance: float) -> Bools:
        """What `add` would return. The set stays as it is."""
        return self._offer(points, distance, keep=False)

    def _offer(self, points: Floats, distance: float, keep: bool) -> Bools:
        if self._count + len(points) > len(self._points):
            self._rebuild(capacity=2 * (self._count + len(points)))
        places = (points - self._points[0]) @ self._axes / (2 * self._cell)
        table = self._points, self._heads, self._links
        taken = _offer(np.ascontiguousarray(points), places, distance, keep, self._count, *table)
        self._count += keep * int(taken.sum())
        return taken

    def _rebuild(self, capacity: int) -> None:
        points = self.points
        self._axes = np.zeros((points.shape[1], AXES))
        self._axes[:, : points.shape[1]] = principal_axes(points)[:AXES].T
        self._points = np.empty((capacity, points.shape[1]))
        self._points[0] = points[0]
        self._heads = np.full(2 ** capacity.bit_length(), -1)
        self._links = np.empty(capacity, dtype=np.int64)
        self._count = 0
        self.add(points, 0.0)


@compiled
def _slot(place: Floats, corner: int, shift: float, slots: int) -> int:
    """The table's slot for the grid cell at `corner` (three bits) from `place` − `shift`."""
    code = 0
    for axis in range(AXES):
        code = (code + int(np.floor(place[axis] - shift)) + (corner >> axis & 1)) * 2654435761
    return (code ^ code >> 29) & (slots - 1)


@compiled
def _offer(
    offered: Floats,
    places: Floats,
    distance: float,
    keep: bool,
    count: int,
    points: Floats,
    heads: Ints,
    links: Ints,
) -> Bools:
    """Cells are twice the search distance wide, so the eight nearest hold every neighbour."""
    m, n = offered.shape
    taken = np.empty(m, np.bool_)
    homes = np.empty(m, np.int64)
    for row in range(m):
        free = True
        for corner in range(2**AXES):
            other = heads[_slot(places[row], corner, 0.5, len(heads))]
            while free and other >= 0:
                square = 0.0
                for i in range(n):
                    square += (offered[row, i] - points[other, i]) ** 2
                free = square >= distance * distance
                other = links[other]
        taken[row] = free
        if free:
            home = homes[row] = _slot(places[row], 0, 0.0, len(heads))
            for i in range(n):
                points[count, i] = offered[row, i]
            links[count], heads[home] = heads[home], count
            count += 1
    if not keep:
        for row in range(m - 1, -1, -1):
            if taken[row]:
                count -= 1
                heads[homes[row]] = links[count]
    return taken
