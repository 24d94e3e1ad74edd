"""Polynomial stand-ins for cells, on which compiled code can find a region's edge."""

from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ...geometry import Ball, Floats, Ints, Region
from ..polynomials import grid
from ..world import World
from . import cutting, screening
from .cells import Cells, Chart
from .integrand import POINT_LIMIT, WorkLimit
from .lines import ORDER

# Distances that the compiled code computes in the time that one point of a query takes.
DISTANCES_PER_POINT = 2


class Surrogates(NamedTuple):
    """The points and weights of c cells as polynomials over [-1, 1]^d."""

    coefficients: Floats  # (c, ORDER^d, n + 1)
    spreads: Floats  # (c, n): how far each coordinate strays from its value at the centre
    sides: Floats  # (c, d)
    masses: Floats  # (c,)
    errors: Floats  # (c,): of the mass of any part that a region cuts off

    def take(self, rows: Ints) -> "Surrogates":
        return Surrogates(*(part[rows] for part in self))


class Cut(NamedTuple):
    """What a region leaves of c cells. `screening` names the sides, `cutting` the columns."""

    sides: Floats  # (c,)
    masses: Floats  # (c,)
    errors: Floats  # (c,)
    segments: Floats


class Knife:
    """A region as the compiled code takes it, with a limit on the work of all its cuts."""

    def __init__(self, world: World, region: Region, tolerance: float) -> None:
        self.box, self.margin = as_box(region)
        self._slack = slack_for(world, tolerance)
        self._effort = DISTANCES_PER_POINT * POINT_LIMIT / (1 + world.n / 32)

    def touching(self, centres: Floats, radii: Floats) -> Ints:
        """Which of the balls with (c, n) centres meet the region."""
        return screening.touching(centres, radii, self.box, self.margin)

    def cut(self, surrogates: Surrogates, rows: Ints, allowed: float) -> Cut:
        """Cut some of the cells, in pieces that each err by no more than `allowed`."""
        coefficients, spreads, lengths, masses, errors = surrogates
        results, segments, self._effort = cutting.cut_cells(
            coefficients,
            spreads,
            lengths,
            rows,
            self.box,
            self.margin,
            self._slack,
            allowed,
            self._effort,
        )
        if self._effort <= 0:
            raise WorkLimit
        sides, cut_masses, cut_errors = results.T
        cut_masses += (sides == screening.INSIDE) * masses[rows]
        cut_errors += (sides == screening.CUT) * errors[rows]
        return Cut(sides, cut_masses, cut_errors, segments)


def as_box(region: Region) -> tuple[Floats, float]:
    """The (2, n) corners and the margin. A ball is a point with a margin."""
    if isinstance(region, Ball):
        return np.array([region.centre, region.centre]), region.radius
    return np.array([region.low, region.high]), region.margin


def slack_for(world: World, tolerance: float) -> float:
    """A length too short to matter: an edge of a thousand diameters sweeps the tolerance in it."""
    slack = 1e-3 * tolerance / (world.density_range[1] * world.diameter ** (world.d - 1))
    return min(max(slack, 1e-14 * world.diameter), 1e-7 * world.reach)


def fit_surrogates(chart: Chart, cells: Cells) -> Surrogates:
    """Interpolate each cell at Chebyshev's points. The error is judged by the last terms."""
    nodes, to_powers, to_last_terms, to_mean = _interpolation(chart.d)
    points, weights = cells.evaluate(chart, nodes)
    centres = points[:, len(nodes) // 2].copy()
    values = np.concatenate([points - centres[:, None], weights[:, :, None]], axis=2)
    coefficients = np.ascontiguousarray(np.tensordot(to_powers, values, (1, 1)).swapaxes(0, 1))
    coefficients[:, 0, :-1] += centres
    masses = weights @ to_mean
    last = np.abs(to_last_terms @ values).sum(axis=1)
    drift = np.linalg.norm(last[:, :-1], axis=1) / cells.sides.max(axis=1)
    errors = masses * np.minimum(drift, 1) + last[:, -1] / ORDER
    spreads = np.abs(coefficients[:, 1:, :-1]).sum(axis=1)
    return Surrogates(coefficients, spreads, cells.sides, masses, errors)


def segment_nodes(segments: Floats, d: int, ticks: Floats) -> Floats:
    """The (s, t, d) points of the unit cube at shares `ticks` of the way along each segment."""
    steps = (segments[:, cutting.AXIS, None] == np.arange(d)) * segments[:, cutting.LENGTH, None]
    starts = segments[:, None, cutting.START : cutting.START + d]
    return np.clip(starts + ticks[:, None] * steps[:, None], 0, 1)


@cache
def _interpolation(d: int) -> tuple[Floats, Floats, Floats, Floats]:
    ticks = chebyshev.chebpts2(ORDER)
    powers = np.linalg.inv(np.vander(ticks, increasing=True))
    terms = reduce(np.kron, [np.linalg.inv(chebyshev.chebvander(ticks, ORDER - 1))] * d)
    degrees = grid(np.arange(float(ORDER)), d)
    last = (degrees.max(axis=1) == ORDER - 1) & (degrees.sum(axis=1) <= ORDER)
    mean = np.array([(j + 1) % 2 / (j + 1) for j in range(ORDER)]) @ powers
    return (
        grid((ticks + 1) / 2, d),
        reduce(np.kron, [powers] * d),
        terms[last],
        reduce(np.kron, [mean] * d),
    )
