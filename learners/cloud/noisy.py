"""The learner for noisy means with a budget for each record. See docs/privacy.md."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sqgame.geometry import Floats, Ints
from sqgame.geometry.linear import unit
from sqgame.geometry.meshes import free_facets, subdivided, without_unused
from sqgame.protocol import Estimate, Learner, Query, Routine, Rules

from .cells import MOST_AXES, Cells, main_axes, split
from .charts import NEIGHBOURS, Charts, neighbourhoods
from .cleaning import FEWEST, examined, flattest, net
from .exact import ROUGHEST, not_flat
from .meshing import SMALLEST_PART, mesh
from .spending import at_cost, clipped
from .survey import Summary

SURVEYING = 0.6
"""The share of the budget that finds the cells. The rest fits the manifold through them."""

CHEAPEST, DEAREST = 0.001, 0.1
"""The shares of the budget for one round of the survey. Light cells need the dearest."""

CELL_MASS = 22.0
"""In noises at the whole budget, times √n. The dearest round then finds a cell's centroid to about
a sixth of its clip."""

MOST_CELLS = 4000
MOST_ROUNDS = 60

SETTLING = 1
"""The survey ends once it has found no cell to halve more often than this in a row."""

NARROWEST = 0.2
"""In reaches. A cell whose centroid is so near to two others is flat enough."""

CLIP = 1.6
"""Offsets are clipped at so many times their mean length."""

WIDE = 1.8
"""A cell so many times as wide as its neighbours holds stray points, or two sheets."""

HEIGHTS = {1: (0.7, 1.4, 0.7), 2: (0.7, 0.45), 3: (0.7, 0.45)}
"""By dimension, in cell radii: the height over its chart at which each fit clips a point."""

PARTS = {1: 2, 2: 3, 3: 2}
"""By dimension, the pieces into which the estimate cuts each edge between two cells."""

# How a record's values in one round share their squared length.
_MASS, _RADIUS, _OFFSET = np.sqrt([0.2, 0.15, 0.65])


class _Survey(NamedTuple):
    centres: Floats  # (V, n)
    masses: Floats  # (V,)
    radii: Floats  # (V,): the mean distance of a cell's points from its centre


class PrivateCloud(Learner):
    """Splits a data set into cells heavy enough to stand out of the noise, and fits quadrics.

    A record lies in one cell a round, and early rounds need little precision, so most of its
    budget goes to the last few. Of the rules it reads n, d, `radius` and `reach`.

    Args:
        budget: The most that the squares of one record's values may sum to, over all queries.
            The default is what a `Private` oracle has left once it has counted its records.
    """

    def __init__(self, budget: float = 29.5) -> None:
        if not (isinstance(budget, Real) and 0 < budget <= 1000):
            raise ValueError(f"budget must be above 0 and at most 1,000, not {budget!r}.")
        self.budget: float = budget

    def play(self, rules: Rules, rng: np.random.Generator) -> Routine[Estimate | None]:
        d = rules.d
        if d not in FEWEST:
            return self.resign(f"It joins points in 1 to 3 dimensions, not in {d}.")
        # A query of zeros costs no record anything, and its answers are the noise alone.
        silence = yield Query(lambda x: np.zeros((len(x), 200)), None, "continuous", "noise")
        noise = math.sqrt(np.mean(silence**2) / self.budget)
        mass = max(CELL_MASS * math.sqrt(rules.n) * noise, 1 / MOST_CELLS)
        if mass * SMALLEST_PART[d] > 1:
            return self.resign(_too_few(1 / mass))
        cells = yield from self._survey(rules, mass, rng)
        if len(cells.centres) < max(SMALLEST_PART[d], NEIGHBOURS[d]):
            return self.resign(_too_few(len(cells.centres)))
        axes = main_axes(cells.centres)
        near = neighbourhoods(cells.centres @ axes.T, NEIGHBOURS[d])
        sound = cells.radii < WIDE * np.median(cells.radii[near.rows], axis=1)
        level = flattest(
            examined(Summary(cells.centres[sound], cells.masses[sound]), axes, d), axes, d
        )
        if level.rough > ROUGHEST:
            return self.resign(not_flat(level, d))
        # Cells are evenly spaced, unless noise has put two of a curve abreast.
        points = net(level, axes, d, stretch=0.4) if d == 1 else level.summary.points
        for fit, height in enumerate(HEIGHTS[d]):
            if d == fit == 1 and len(edges := mesh(points @ axes.T, d, rng)):
                # A curve has few cells for its bends, and a fit can afford lighter ones.
                points = _smooth(points, edges, axes, d, parts=2).vertices
            points = yield from self._fitted(points, axes, d, height, noise)
        simplices = mesh(points @ axes.T, d, rng)
        if not len(simplices):
            return self.resign(_too_few(len(points)))
        return _smooth(points, simplices, axes, d, PARTS[d])

    def _survey(self, rules: Rules, mass: float, rng: np.random.Generator) -> Routine[_Survey]:
        """Halve cells until they have about this mass, with steps of Lloyd's method between."""
        cells = _Survey(np.zeros((1, rules.n)), np.ones(1), np.array([rules.radius / CLIP]))
        axes: Floats = np.eye(rules.n)
        left, settling = SURVEYING, 0
        for round in range(MOST_ROUNDS):
            share = max(DEAREST * min(mass / float(np.median(cells.masses)), 1) ** 2, CHEAPEST)
            if share > left or settling > SETTLING:
                break
            left -= share
            before, cells = cells, (yield from self._moved(cells, axes, share, mass))
            if not len(cells.centres):
                break
            if len(cells.centres) > MOST_AXES:
                axes = main_axes(cells.centres)
            # A radius that fell as far as it may is not yet known: `rules.radius` was loose.
            known = np.median(cells.radii) > 0.4 * np.median(before.radii)
            resting = share < DEAREST / 10 and round % 2 == 0
            if known and not resting and left > 2 * DEAREST and round < MOST_ROUNDS - 2:
                count, cells = len(cells.centres), _halved(cells, axes, mass, rules, rng)
                settling = settling + 1 if len(cells.centres) == count else 0
        return cells

    def _moved(self, cells: _Survey, axes: Floats, share: float, mass: float) -> Routine[_Survey]:
        """The centroid, mass and radius of each cell that stands out of the noise."""
        partition, clips = Cells(cells.centres, axes), CLIP * cells.radii

        def moments(points: Floats) -> Floats:
            own = partition.cells_of(points)
            offsets = clipped(points - cells.centres[own], clips[own])
            lengths = np.linalg.norm(offsets, axis=1)
            # About their middle the lengths cost a quarter as much.
            return np.column_stack(
                [np.full(len(own), _MASS), _RADIUS * (2 * lengths - 1), _OFFSET * offsets]
            )

        means = yield from at_cost(moments, partition, share * self.budget, "survey")
        masses = means[:, 0] / _MASS
        noise = mass / (CELL_MASS * math.sqrt(cells.centres.shape[1] * share) * _MASS)
        # A cell that is dropped by chance leaves a gap, and one kept by chance goes next round.
        held = masses > max(1.2 * noise, 0.3 * mass)
        means = means[held] / np.maximum(masses[held, None], 2.5 * noise)
        lengths, shifts = (means[:, 1] / _RADIUS + 1) / 2, means[:, 2:] / _OFFSET
        shifts = clipped(shifts, np.ones(len(shifts)))
        spread = np.sqrt(
            np.maximum(lengths.clip(0, 1) ** 2 - 0.7 * (shifts**2).sum(axis=1), 0.2**2)
        )
        return _Survey(
            cells.centres[held] + clips[held, None] * shifts, masses[held], clips[held] * spread
        )

    def _fitted(
        self, points: Floats, axes: Floats, d: int, height: float, noise: float
    ) -> Routine[Floats]:
        """Move each point onto its chart, and then by its cell's mean height over that chart."""
        partition = Cells(points, axes)
        charts, spacings = _charts(points, axes, d)
        clips = height * 0.4 * spacings
        heavy = math.sqrt(1 - _MASS**2)

        def heights(records: Floats) -> Floats:
            own = partition.cells_of(records)
            above = clipped(charts.heights(records, own), clips[own])
            return np.column_stack([np.full(len(own), _MASS), heavy * above])

        share = (1 - SURVEYING) / len(HEIGHTS[d])
        means = yield from at_cost(heights, partition, share * self.budget, "fit")
        masses = np.maximum(means[:, :1], 4 * noise / math.sqrt(share)) / _MASS
        lifts = clips[:, None] * means[:, 1:] / heavy / masses
        return points - charts.heights(points, np.arange(len(points))) + lifts


def _halved(
    cells: _Survey, axes: Floats, mass: float, rules: Rules, rng: np.random.Generator
) -> _Survey:
    wide = cells.radii > WIDE * np.median(cells.radii)
    heavy = cells.masses > np.where(wide, 0.8, 1.4) * mass
    gaps = KDTree(shadows := cells.centres @ axes.T).query(shadows, 3)[0][:, 2]
    cuts = 1 * (heavy & (gaps > NARROWEST * rules.reach))
    centres, parents = split(cells.centres, cells.radii, cuts, axes, rng)
    return _Survey(centres, (cells.masses / (1 + cuts))[parents], cells.radii[parents])


def _charts(points: Floats, axes: Floats, d: int) -> tuple[Charts, Floats]:
    """Charts that fit the nearest neighbours best, and the spacing at each point."""
    near = neighbourhoods(points @ axes.T, NEIGHBOURS[d])
    weights = np.exp(-((near.distances / (0.6 * near.distances[:, -1:])) ** 2))
    return Charts(points, near.rows, d, weights), near.spacings(d)


def _smooth(points: Floats, simplices: Ints, axes: Floats, d: int, parts: int) -> Estimate:
    """A finer mesh, whose new vertices blend the charts of the old ones about them."""
    charts, spacings = _charts(points, axes, d)
    # The data end half a cell beyond the last centroids.
    rim, corners = np.unique(free_facets(simplices)), points.copy()
    corners[rim] += spacings[rim, None] / 3 * unit(points[rim] - charts.origins[rim])
    misses = charts.heights(points, np.arange(len(points)))
    parents, simplices = subdivided(simplices, parts)
    flat = corners[parents].mean(axis=1)
    lifts = [misses[parent] - charts.heights(flat, parent) for parent in parents.T]
    return Estimate(*without_unused(flat + np.mean(lifts, axis=0), simplices))


def _too_few(cells: float) -> str:
    return (
        "There are too few records within the radius for this privacy: the cells that stand out of"
        f" the noise number about {cells:.0f}. It needs more records, or a higher ε."
    )
