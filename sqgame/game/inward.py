"""How far the manifold strays from a complex: branch and bound over cells of its patches."""

from typing import NamedTuple

import numpy as np

from ..geometry import Floats, Ints
from ..geometry.axes import principal_axes
from ..geometry.simplex_tree import SimplexTree
from ..worlds.world import World
from .covering import Holes
from .tally import Tally

# Coordinates in one batch of cells, which bounds memory.
_BATCH = 2**15
# The tree's boxes use at most this many of the manifold's main directions.
_AXES = 8
# A cell keeps its parent's derivative bounds while they cost less than this share of the target.
_STALE = 0.1
# The tariff for one cell, and for one distance to a simplex.
_SECONDS_A_CELL, _SECONDS_A_TEST = 1e-6, 1e-7


class _Cells(NamedTuple):
    patch: Ints  # (m,)
    centre: Floats  # (m, d)
    half: Floats  # (m, d): half-widths
    second: Floats  # (m, d, d): bounds on second derivatives
    hint: Ints  # (m,): a near simplex

    def take(self, rows: Ints) -> "_Cells":
        return _Cells(*(part.take(rows, axis=0) for part in self))

    def bends(self) -> Floats:
        """(m, d) terms whose sum bounds how far a cell leaves its linear image (Taylor)."""
        return self.half * np.einsum("mab,mb->ma", self.second, self.half) / 2


class Inward:
    """The largest distance from the world to (S, k + 1) simplices, under `holes` if given."""

    def __init__(
        self, world: World, vertices: Floats, simplices: Ints, holes: Holes | None, tally: Tally
    ) -> None:
        self.world, self.tally = world, tally
        axes = _main_axes(world)
        self.tree = SimplexTree(vertices, simplices, axes)
        self.lids = None if holes is None else SimplexTree(vertices, holes.lids, axes)
        self.lid_height = 0.0 if holes is None else holes.height

    def refine(self) -> float:
        """An upper bound, refined until it is enough for the tally."""
        batch = max(_BATCH // self.world.n, 2048)
        stack, high = [_whole_patches(self.world)], 0.0
        while stack:
            cells = stack.pop()
            if len(cells.patch) > batch:
                later, sooner = np.array_split(np.arange(len(cells.patch)), 2)
                stack += [cells.take(later), cells.take(sooner)]
                continue
            bounds, extents = self._measure(cells)
            settled = bounds <= self.tally.enough
            high = max(high, bounds.max(where=settled, initial=0.0))
            left = np.flatnonzero(~settled)
            if len(left):
                stack.append(_split(cells.take(left), extents[left]))
        return float(high)

    def _measure(self, cells: _Cells) -> tuple[Floats, Floats]:
        """(m,) bounds on the cells' distances, and their (m, d) extents. Updates their hints."""
        bends = self._fresh_bends(cells)
        remainders = bends.sum(axis=1)
        points, jacobians, _ = self.world.at(cells.patch, cells.centre)
        points = np.ascontiguousarray(points)
        spans = np.ascontiguousarray(jacobians * cells.half[:, :, None])
        radii = _radii(spans)
        found = self.tree.search(points, spans, radii, cells.hint, self.tally.enough - remainders)
        cells.hint[:] = found.simplex
        self.tally.witness(points, found.low)
        bounds, tests = found.high + remainders, found.tests
        if self.lids is not None:
            rows = np.flatnonzero(bounds > self.tally.enough)
            margins = radii[rows] + remainders[rows] + self.lid_height + self.tally.rounding
            lids = self.lids.distances(points[rows], margins)
            bounds[rows[lids.low > margins]] = 0.0
            tests += lids.tests
        self.tally.work += _SECONDS_A_CELL * max(len(points), 500) + _SECONDS_A_TEST * tests
        return bounds, np.sqrt(np.einsum("man,man->ma", spans, spans)) + bends

    def _fresh_bends(self, cells: _Cells) -> Floats:
        """The cells' bends, after asking again for the derivative bounds that matter."""
        stale = np.flatnonzero(cells.bends().sum(axis=1) > _STALE * self.tally.enough)
        if len(stale):
            patch, centre, half, *_ = cells.take(stale)
            bounds = self.world.derivative_bounds(patch, centre - half, centre + half)
            cells.second[stale] = bounds.second
        return cells.bends()


def _main_axes(world: World) -> Floats:
    """Orthonormal rows along which the world has some width."""
    rng = np.random.default_rng(0)
    points = world.at(rng.integers(world.patches, size=256), rng.random((256, world.d))).points
    axes = principal_axes(points)[:_AXES]
    return axes[np.ptp(points @ axes.T, axis=0) > 1e-3 * world.diameter]


def _whole_patches(world: World) -> _Cells:
    patch, half = np.arange(world.patches), np.full((world.patches, world.d), 0.5)
    second = world.derivative_bounds(patch, 0 * half, 2 * half).second
    return _Cells(patch, half, half.copy(), np.array(second), np.zeros_like(patch))


def _radii(spans: Floats) -> Floats:
    """(m,) bounds on the distance from the centre of a parallelepiped to its corners."""
    return np.sqrt(np.abs(np.einsum("man,mbn->mab", spans, spans)).sum(axis=(1, 2)))


def _split(cells: _Cells, extents: Floats) -> _Cells:
    """Halve each cell along those of its axes that are nearly the longest."""
    cuts = ~(extents < 0.7 * extents.max(axis=1, keepdims=True))
    parents, centre = np.arange(len(cuts)), cells.centre
    half = np.where(cuts, cells.half / 2, cells.half)
    for axis in range(cuts.shape[1]):
        copies = 1 + cuts[parents, axis]
        parents, centre = parents.repeat(copies), centre.repeat(copies, axis=0)
        doubled = np.flatnonzero(cuts[parents, axis])
        centre[doubled, axis] += half[parents[doubled], axis] * np.tile([-1, 1], len(doubled) // 2)
    return cells._replace(half=half).take(parents)._replace(centre=centre)
