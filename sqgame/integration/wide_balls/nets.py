"""Small cells that tile a world, kept for as long as it lives, and found by their place."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree

from ...geometry import Ball, Floats, Ints
from ...geometry.linear import orthonormal, principal_axes, squares
from ...worlds.cells import CHUNK, near_corners, tiling
from ...worlds.world import World
from ..integrand import HELD

# In reaches: every point of M is joined to its cell's centre by a path no longer than this.
FINENESS = 0.25
# Cells are sought along so many of M's main directions, which can only bring them closer.
MAIN_DIRECTIONS = 6
# A tiling has up to about this many times the cubes that would fill M's volume.
EXCESS = 6


class Net:
    def __init__(self, world: World) -> None:
        self.cells = tiling(world, _side(world))
        self.radii, self._reach = self.cells.radii, world.reach
        runs = list(self.cells.runs(CHUNK // (2**world.d * world.n)))
        found = (world.at(run.patch, run.low + run.size / 2) for run in runs)
        parts = [(points, orthonormal(jacobians)) for points, jacobians, _ in found]
        self.centres, self.tangents = map(np.concatenate, zip(*parts, strict=True))
        nodes = near_corners(world.d)
        self.heaviest = np.concatenate([run.evaluate(world, nodes)[1].max(axis=1) for run in runs])
        self._axes = principal_axes(self.centres)[:MAIN_DIRECTIONS].T.copy()
        self._tree = KDTree(self.centres @ self._axes)

    def near(self, ball: Ball) -> tuple[Ints, Floats]:
        """The cells that may meet a ball, and the distances of their centres from its own."""
        widest = ball.radius + FINENESS * self._reach
        rows = np.array(self._tree.query_ball_point(ball.centre @ self._axes, widest), int)
        distances = np.sqrt(squares(self.centres[rows] - ball.centre))
        meet = distances <= ball.radius + self.radii[rows]
        return rows[meet], distances[meet]

    def meets_once(self, ball: Ball) -> bool:
        """Whether a ball about a point within the reach of M provably cuts one disc from it.

        It does if the distance from its centre has no critical point but the foot, and any other
        lies beyond the reach. Within a path ρ of a critical point at a distance D, the way to the
        centre has a tangential part of at most ρ·(1 + D/reach).
        """
        rows, distances = self.near(ball)
        radii = self.radii[rows]
        along = np.einsum("cdn,cn->cd", self.tangents[rows], self.centres[rows] - ball.centre)
        level = np.sqrt(squares(along)) <= radii * (1 + (distances + radii) / self._reach)
        return not (level & (distances + radii >= self._reach)).any()


def _side(world: World) -> float:
    return 2 * FINENESS * world.reach / world.d


_known: WeakKeyDictionary[World, Net | None] = WeakKeyDictionary()


def net_of(world: World) -> Net | None:
    """None if it would be too large to hold."""
    if world not in _known:
        cells = EXCESS * world.background.volume / _side(world) ** world.d
        _known[world] = Net(world) if cells * (world.d + 1) * (world.n + 3) <= 2 * HELD else None
    return _known[world]
