"""Voronoi cells that a query's function can look up again for free, and how a cell is split."""

import numpy as np
from scipy.spatial import KDTree

from sqgame.geometry import Floats, Ints, Voronoi
from sqgame.geometry.linear import components, orthonormal, principal_axes

MOST_AXES = 16
"""Neighbours are sought along this many principal axes. A k-d tree is slow in more."""

NUDGE = 1e-3
"""How far a child lies from its parent, in the cell's radii. Other cells then hardly change."""


def main_axes(points: Floats) -> Floats:
    """(k, n) orthonormal rows that keep the distances among (m, n) points, or most of them."""
    m, n = points.shape
    if n <= MOST_AXES:
        return np.eye(n)
    if m > n:
        return principal_axes(points)[:MOST_AXES]
    return np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][:MOST_AXES]


class Cells(Voronoi):
    """The Voronoi cells of `centres` as seen along the orthonormal rows `axes`."""

    def __init__(self, centres: Floats, axes: Floats) -> None:
        self._origin, self._axes = centres[0], axes
        shadows = (centres - self._origin) @ axes.T
        super().__init__(self._origin + shadows @ axes)
        self._tree = KDTree(shadows, balanced_tree=False)
        self._last: tuple[Floats, Ints] | None = None

    def cells_of(self, points: Floats) -> Ints:
        # The oracle and the function both ask about each batch, and the search is the main cost.
        last = self._last
        if last is None or not np.array_equal(last[0], points):
            offsets = points - self._origin
            if not np.array_equal(self._axes, np.eye(len(self._axes))):
                offsets = components(offsets, self._axes).T
            cells = self._tree.query(offsets)[1]
            last = self._last = points.copy(), cells
        return last[1]


def split(
    centres: Floats, radii: Floats, cuts: Ints, axes: Floats, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Centres whose cells part each given one into 2·`cuts` cones, and the parent of each.

    A random direction along `axes` is also a random one within the data's tangent space.
    """
    frames = orthonormal(rng.normal(size=(len(centres), max(cuts.max(), 1), len(axes))))
    cut, which = np.nonzero(np.arange(frames.shape[1]) < cuts[:, None])
    nudges = NUDGE * radii[cut, None] * (frames[cut, which] @ axes)
    whole = np.flatnonzero(cuts == 0)
    children = np.concatenate([centres[whole], centres[cut] + nudges, centres[cut] - nudges])
    parents = np.concatenate([whole, cut, cut])
    # With siblings side by side, neighbours in space stay neighbours in memory.
    order = np.argsort(parents, kind="stable")
    return children[order], parents[order]
