"""Whether to believe an estimate, judged by queries and by its own shape, with no hidden truth."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..geometry import Floats, Ints
from ..geometry.meshes import place_in_words, volumes
from ..geometry.simplex_tree import SimplexTree
from ..learners.cloud.cells import Cells, main_axes
from ..learners.cloud.charts import neighbourhoods
from ..learners.cloud.spending import at_cost
from ..learners.estimators.scales import unit_ball_volume
from ..protocol import Routine
from .flaws import Doubt, flaws

MOST_UNEXPLAINED = 0.05
"""So many of the data may be stray points and the tails of noise."""

MOST_IN_ONE_PLACE, PLACES = 0.01, 32
"""Stray points lie everywhere. So many of the data about one of so many places are a lost part."""

FEW_POINTS = 8
"""No fewer than these make a lost part, whatever their share."""

MOST_BARE = 0.02
"""The share of the estimate's volume that may have no data near."""

EXPECTED = 25
"""A ball is bare if it is empty, though the density about it would put so many points there."""

WIDEST_NOISE = 0.5
"""In root-mean-square radii of the estimate. Data farther off than this are not its noise."""

CELL_MASS = 14
"""In noises. A cell of about this mass is not taken for an empty one."""

# The shares of the diagnostics' privacy budget: the first look, the distances, the second look.
_FIRST, _DISTANCES, _SECOND = 0.45, 0.1, 0.45


class Verdict(NamedTuple):
    eps: float
    unexplained: float
    bare: float
    doubts: list[Doubt]


class Precision(NamedTuple):
    """What the oracle's answers are worth."""

    size: float  # the number of points
    noise: float = 0.0  # the standard deviation of an answer
    budget: float = 0.0  # what each record has left for the diagnostics, under privacy


def examine(
    vertices: Floats, simplices: Ints, d: int, eps: float | None, precision: Precision
) -> Routine[Verdict]:
    """Judge a complex. Without `eps`, that is its usual edge, or more if the data are noisy."""
    inspection = _Inspection(vertices, simplices, precision)
    tolerance = inspection.usual_edge() if eps is None else eps
    near, far = yield from inspection.masses(tolerance, _FIRST)
    if eps is None and far.sum() > MOST_UNEXPLAINED / 2:
        wider = yield from inspection.reach_of_noise(tolerance, vertices.shape[1] - d)
        if wider > tolerance:
            tolerance = wider
            near, far = yield from inspection.masses(tolerance, _SECOND)
    bare, barest = inspection.bare(near, tolerance, d)
    unexplained, doubts = float(np.clip(far.sum(), 0, 1)), []
    lost, place = inspection.most_lost(far)
    if unexplained > MOST_UNEXPLAINED or lost > inspection.least_lost_part():
        words = f"{unexplained:.1%} of the data lie farther than {tolerance:.3g} from the estimate"
        doubts.append(Doubt(f"{words}, most of all beside {place_in_words(place)}.", place))
    if bare > MOST_BARE * (2 if precision.noise else 1):
        words = f"{bare:.1%} of the estimate has no data near"
        doubts.append(Doubt(f"{words}, as at {place_in_words(barest)}.", barest))
    return Verdict(tolerance, unexplained, bare, doubts + flaws(vertices, simplices, d))


class _Inspection:
    """An estimate, and the cells about its vertices in which the data are weighed."""

    def __init__(self, vertices: Floats, simplices: Ints, precision: Precision) -> None:
        self.vertices, self.simplices, self.precision = vertices, simplices, precision
        self.axes = main_axes(vertices)
        self.tree = SimplexTree(vertices, simplices, self.axes)
        self.volumes = volumes(vertices, simplices) + np.finfo(float).tiny
        self.noise = precision.noise and precision.noise / math.sqrt(_FIRST * precision.budget)
        count = 1 / (CELL_MASS * self.noise) if self.noise else len(vertices)
        self.centres = _spread_evenly(vertices, max(int(count), 1), self.axes)
        self.cells = Cells(self.centres, self.axes)

    def usual_edge(self) -> float:
        """The median over the estimate's volume, or of a point set its usual gap."""
        corners = self.vertices[self.simplices]
        if corners.shape[1] == 1:
            return 2 * float(np.median(KDTree(self.vertices).query(self.vertices, 2)[0][:, 1]))
        lengths = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).mean(axis=1)
        return float(np.quantile(lengths, 0.5, weights=self.volumes, method="inverted_cdf"))

    def masses(self, eps: float, share: float) -> Routine[tuple[Floats, Floats]]:
        """The mass in each cell that is within `eps` of the estimate, and the rest."""

        def sides(points: Floats) -> Floats:
            far = self._distances(points, eps) > eps
            return np.column_stack([~far, far])

        means = yield from at_cost(sides, self.cells, self._cost(share), "trust")
        return means[:, 0], means[:, 1]

    def reach_of_noise(self, least: float, normals: int) -> Routine[float]:
        """How far from the estimate Gaussian noise of the data's median distance would go."""
        factor = 1 + 3 / math.sqrt(normals)
        widest = WIDEST_NOISE * math.sqrt(self.vertices.var(axis=0).sum())
        if not 0 < least < widest:
            return least
        rungs = np.geomspace(least, widest, 2 + int(4 * math.log2(widest / least))) / factor

        def rung(points: Floats) -> Floats:
            return np.eye(len(rungs) + 1)[rungs.searchsorted(self._distances(points, rungs[0]))]

        means = yield from at_cost(rung, None, self._cost(_DISTANCES), "trust")
        passed = np.flatnonzero(np.cumsum(means[:-1]) >= 0.5)
        return float(factor * rungs[passed[0]]) if len(passed) and passed[0] else least

    def bare(self, near: Floats, eps: float, d: int) -> tuple[float, Floats]:
        """The share of the estimate that has no data near, and one such place."""
        middles = self.vertices[self.simplices].mean(axis=1)
        if self.noise:
            scores = 1.0 * (near < 2 * self.noise)[self.cells.cells_of(middles)]
            return float(np.average(scores, weights=self.volumes)), middles[scores.argmax()]
        held = self.centres[near > 0.5 / self.precision.size] @ self.axes.T
        if len(held) <= d + 1:
            return 1.0, middles[0]
        about = neighbourhoods(held, 16)
        gaps, nearest = KDTree(held, balanced_tree=False).query(middles @ self.axes.T)
        widest = about.smoothed(about.spacings(d)) * (EXPECTED / unit_ball_volume(d)) ** (1 / d)
        excess = gaps - np.maximum(widest[nearest], eps)
        return float(np.average(excess > 0, weights=self.volumes)), middles[excess.argmax()]

    def most_lost(self, far: Floats) -> tuple[float, Floats]:
        """The most unexplained mass about one place, and a point of the estimate there."""
        places = Cells(_spread_evenly(self.centres, PLACES, self.axes), self.axes).cells_of(
            self.centres
        )
        totals = np.bincount(places, far)
        there = places == totals.argmax()
        return float(totals.max()), self.centres[there][far[there].argmax()]

    def least_lost_part(self) -> float:
        noise = self.noise * math.sqrt(max(2 * len(self.centres) / PLACES, 1))
        return max(MOST_IN_ONE_PLACE, FEW_POINTS / self.precision.size) + 4 * noise

    def _distances(self, points: Floats, enough: float) -> Floats:
        """To the estimate: exact where they pass `enough`, and otherwise at most that."""
        nearest = self.cells.cells_of(points)
        distances = np.linalg.norm(points - self.centres[nearest], axis=1)
        # Most points are near a vertex, and that search has been paid for.
        unsure = distances > enough
        found = self.tree.distances(points[unsure], np.full(unsure.sum(), enough))
        distances[unsure] = found.high
        return distances

    def _cost(self, share: float) -> float:
        return share * self.precision.budget if self.noise else 1.0


def _spread_evenly(points: Floats, count: int, axes: Floats) -> Floats:
    """Up to `count` of the points, each in the middle of an equal number of them."""
    if count >= len(points):
        return points
    if count == 1:
        return points[[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]]
    shadows = points @ axes.T
    order = np.argsort(shadows[:, np.ptp(shadows, axis=0).argmax()])
    cut = len(points) * (count // 2) // count
    halves = (order[:cut], count // 2), (order[cut:], count - count // 2)
    return np.concatenate([_spread_evenly(points[rows], part, axes) for rows, part in halves])
