"""The method for any query: halve the cells that fit badly, and sample those that stay rough."""

import math

import numpy as np
from scipy.spatial import KDTree

from ...geometry import Ball, Bools, Floats
from ..world import World
from .atlas import atlas_of
from .cell_sums import Summer
from .cells import FINEST, Cells, Chart, joined, resolving, tiling
from .features import features_of
from .integrand import Integrand, Meter, WorkLimit, spike_radius
from .polar import PolarChart
from .rules import CUBE_TICKS
from .sampling import STRATA, sampled
from .surrogates import Knife

# The neighbours of a cell that errs by more than this many tolerances are refined with it.
LOUD = 2.0
# A generation that cuts the error by more than this factor is converging without help.
CONVERGING = 8


def region_mean(world: World, integrand: Integrand, mass: float, tau: float) -> Floats:
    """The (k,) means, to within tau/10, over any region. It holds roughly that mass."""
    meter, region = Meter(integrand, world.n), integrand.within
    cells = _first_cells(world, meter, _first_side(world, integrand.smooth, mass, tau))
    knife = None if region is None else Knife(world, region, tau / 10)
    return _refine(Summer(world, meter, knife), cells, tau / 10, last_error=math.inf)


def small_ball_mean(world: World, integrand: Integrand, ball: Ball, tau: float) -> Floats:
    """The same over a small ball that meets M, where the ball's own rules have failed."""
    meter, chart = Meter(integrand, world.n), PolarChart(world, ball, tau / 10)
    side = _first_side(world, integrand.smooth, chart.mass, tau)
    meter.require(chart.mass / world.density_range[1] * (CUBE_TICKS / side) ** world.d)
    cells = resolving(chart, tiling(chart, side), features_of(world))
    # The rest of the tolerance is for the strip outside the chart's rim.
    return _refine(Summer(chart, meter, None), cells, 0.95 * tau / 10, last_error=0)


def _refine(summer: Summer, cells: Cells, tolerance: float, last_error: float) -> Floats:
    """Settle the cells a generation at a time. Only sums are kept, so memory stays bounded."""
    chart, meter = summer.chart, summer.meter
    rng = np.random.default_rng(0)
    total: Floats | float = 0.0
    spent: Floats | float = 0.0
    while len(cells.patch):
        meter.require(len(cells.patch) * CUBE_TICKS**chart.d)
        # Half of what is left is shared out, so that later generations always have some.
        share = (tolerance - np.max(spent)) / (2 * len(cells.patch))
        worst = np.zeros(len(cells.patch))
        rough_total = rough_error = np.zeros(1)
        for rows, values, errors in summer.sums(cells, share / 4):
            worst[rows] = errors.max(axis=1)
            fine = worst[rows] <= share
            total, spent = total + fine @ values, spent + fine @ errors
            rough_total, rough_error = rough_total + ~fine @ values, rough_error + ~fine @ errors
        if (spent + rough_error <= tolerance).all():
            total = total + rough_total
            break
        rough, loud = worst > share, worst > LOUD * tolerance
        if loud.any():
            grazed = ~rough & _beside(chart, cells, loud)
            for _, values, _ in summer.sums(cells.take(grazed), share / 4):
                total = total - values.sum(axis=0)
            rough |= grazed
        cells = cells.take(rough)
        # A variance can be trusted once no single stratum matters.
        spread_thin = worst.max() <= tolerance * STRATA**chart.d / 4
        if spread_thin and rough_error.max() * CONVERGING > last_error:
            rest = sampled(summer, cells, tolerance - np.asarray(spent), rng)
            if rest is not None:
                return total + rest
        if cells.size.min() < FINEST / 100:
            raise WorkLimit
        cells, last_error = cells.halved(), rough_error.max()
    return total + np.zeros(meter.integrand.width())


def _beside(chart: Chart, cells: Cells, chosen: Bools) -> Bools:
    """The cells that may touch a chosen one. A jump could enter those between their nodes."""
    centres = cells.centres(chart)
    reach = cells.radii[chosen].max()
    gaps, nearest = KDTree(centres[chosen]).query(
        centres, distance_upper_bound=reach + cells.radii.max()
    )
    return gaps <= cells.radii + np.append(cells.radii[chosen], 0)[nearest]


def _first_side(world: World, smooth: bool, mass: float, tau: float) -> float:
    """A width of cells whose nodes are close enough to see what the query may hold."""
    mass, d = max(mass, tau), world.d
    extent = (mass / world.density_range[1]) ** (1 / d)
    # A jump as curved as the region cuts off less than the tolerance between two such nodes.
    step = extent * min((tau / 10 / mass) ** (1 / (d + 1)), 1 / 8)
    if not smooth:
        # No point is farther from a node than half the diagonal of a step.
        step = min(step, 2 * spike_radius(world, tau) / math.sqrt(d))
    return (CUBE_TICKS - 1) * step


def _first_cells(world: World, meter: Meter, side: float) -> Cells:
    """Cells no wider than `side` that cover the region. Too many are refused before they exist."""
    atlas, region, d = atlas_of(world), meter.integrand.within, world.d
    cells, centres, done = atlas.cells, atlas.centres, []
    expected = 0.0
    while len(cells.patch):
        depth = (
            np.full(len(centres), np.inf) if region is None else -region.signed_distance(centres)
        )
        inner, straddling = depth > cells.radii, np.abs(depth) <= cells.radii
        # The lines of a cut cell are up to half as far apart again as the nodes of a whole one.
        wanted = np.where(inner | meter.integrand.smooth, side, side / 1.5)
        counts = np.maximum(np.ceil(cells.sides / wanted[:, None]), 1)
        ready = inner | (straddling & (counts.max(axis=1) <= 2))
        expected += counts[ready].prod(axis=1).sum()
        meter.require((expected + straddling.sum()) * CUBE_TICKS**d)
        done.append((cells.take(ready), counts[ready].astype(int)))
        cells = cells.take(straddling & ~ready).halved().measured(world)
        centres = cells.centres(world)
    return joined([cells.divided(counts) for cells, counts in done])
