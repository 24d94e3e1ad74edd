"""The map Φ(x) = x + Σ (1 − |x − p_i|²/δ²)₊³ · v_i, and what it does to a world's regularity.

It stands in for the paper's Lemma H.1, whose bump is smoother and far more curved.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..geometry import Floats, Ints
from ..geometry.linear import principal_axes
from .world import World

SLOPE = 1.718
"""The steepest slope of (1 − |x|²)³, which is 96/(25√5), rounded up."""

CURVATURE = 6.0
"""The largest second derivative of (1 − |x|²)³, reached at its top."""

INVERSE_STEPS = 60
"""Newton inverts Φ in three or four steps. This bounds the loop when a slope is close to 1."""


class Regularity(NamedTuple):
    """What the model asks about a world, under the names that `World` uses."""

    reach: float
    density_range: tuple[float, float]
    density_lipschitz: float


def bumped_regularity(base: World, height: float, width: float) -> Regularity:
    """Bounds that hold for any disjoint bumps of this width and at most this height.

    The reach is Federer's bound, as in Proposition H.1. Φ − id has rank one and norm at most
    `slope`, so volume on M is stretched by a factor J within 1 ± slope, which must be positive.
    Along M, J changes at a rate of at most `bend + slope/reach`, and an arc is at most π/2 times
    its chord.
    """
    slope = SLOPE * height / width
    bend = CURVATURE * height / width**2
    lowest, highest = base.density_range
    stretch_lipschitz = math.pi / 2 * (bend + slope / base.reach)
    return Regularity(
        (1 - slope) ** 2 / ((1 + slope) / base.reach + bend),
        (lowest / (1 + slope), highest / (1 - slope)),
        (base.density_lipschitz + highest * stretch_lipschitz / (1 - slope)) / (1 - slope) ** 2,
    )


def spanning_axes(points: Floats) -> Floats:
    """(n, k) orthonormal columns that span the differences of (m, n) points, with k ≥ 1.

    A k-d tree is quick in these coordinates, however the points were turned in R^n.
    """
    axes = principal_axes(points).T
    spreads = np.ptp(points @ axes, axis=0)
    return axes[:, (spreads > 1e-9 * spreads.max()) | (np.arange(len(axes)) == 0)]


def dot(a: Floats, b: Floats) -> Floats:
    """The inner products of matching rows of two (m, n) arrays."""
    return np.einsum("mn,mn->m", a, b)


class BumpMap:
    """Φ for (b, n) centres and vectors. It maps each ball B(p_i, width) onto itself."""

    def __init__(self, centres: Floats, vectors: Floats, width: float) -> None:
        self.centres, self.vectors, self.width = centres, vectors, width
        self._axes = spanning_axes(centres)
        self._tree = KDTree(centres @ self._axes)

    def closest_pair(self) -> float:
        """The least distance between two centres."""
        return float(self._tree.query(self._tree.data, k=2)[0][:, 1].min())

    def centres_near(self, points: Floats, k: int) -> Floats:
        """The (k, m, n) nearest centres to (m, n) points, or fewer if there are not k."""
        ranks = 1 + np.arange(min(k, len(self.centres)))
        return self.centres[self._tree.query(points @ self._axes, k=ranks)[1].T]

    def touched(self, points: Floats, margin: Floats | float = 0.0) -> tuple[Ints, Ints]:
        """Which of (m, n) points are within `margin` of a bump's ball, and the bump of each."""
        limit = np.broadcast_to(self.width + margin, len(points))
        # What the axes leave out is the same for every centre, so the tree finds the nearest.
        gaps, bumps = self._tree.query(
            points @ self._axes, distance_upper_bound=limit.max(initial=0.0)
        )
        rows = np.flatnonzero(gaps < limit)
        apart = points[rows] - self.centres[bumps[rows]]
        rows = rows[dot(apart, apart) < limit[rows] ** 2]
        return rows, bumps[rows]

    def profile(self, points: Floats, bumps: Ints) -> tuple[Floats, Floats]:
        """The (m,) share of its bump's vector that moves each point, and its (m, n) gradient."""
        scaled = (points - self.centres[bumps]) / self.width
        depth = np.maximum(1 - dot(scaled, scaled), 0)
        square = depth * depth
        return square * depth, (-6 / self.width * square)[:, None] * scaled

    def __call__(self, points: Floats) -> Floats:
        """Φ at (m, n) points."""
        rows, bumps = self.touched(points)
        moved = points.copy()
        moved[rows] += self.profile(points[rows], bumps)[0][:, None] * self.vectors[bumps]
        return moved

    def push(self, points: Floats, frames: Floats) -> tuple[Floats, Floats]:
        """Φ at (m, n) points, and its derivative applied to each row of (m, d, n) frames."""
        rows, bumps = self.touched(points)
        if not len(rows):
            return points, frames
        share, gradient = self.profile(points[rows], bumps)
        vectors = self.vectors[bumps]
        points, frames = points.copy(), frames.copy()
        points[rows] += share[:, None] * vectors
        frames[rows] += (
            np.einsum("mdn,mn->md", frames[rows], gradient)[..., None] * vectors[:, None]
        )
        return points, frames

    def inverse(self, points: Floats) -> Floats:
        """The (m, n) points that Φ sends to these."""
        rows, bumps = self.touched(points)
        targets, vectors = points[rows], self.vectors[bumps]
        share = np.zeros(len(rows))
        for _ in range(INVERSE_STEPS):
            found, gradient = self.profile(targets - share[:, None] * vectors, bumps)
            step = (found - share) / (1 + dot(gradient, vectors))
            share += step
            if np.abs(step).max(initial=0.0) < 1e-8:  # the next step would be its square
                break
        sources = points.copy()
        sources[rows] -= share[:, None] * vectors
        return sources
