"""The method for any query: halve the cells that fit badly, and sample those that stay rough."""

import math

import numpy as np

from ...geometry import Ball, Floats
from ..world import World
from .atlas import atlas_of
from .cell_sums import Summer
from .cells import Cells, joined, resolving, tiling
from .features import features_of
from .integrand import Integrand, Meter, spike_radius
from .polar import PolarChart
from .refinement import Refinement
from .rules import CUBE_TICKS, cube_rule, high_cube_rule
from .surrogates import Knife

# Halving gains a factor of 2 on a jump, 4 on a kink, and 32 or more where all is smooth.
CONVERGING = 10
# Above this ratio of mass to tolerance, a smooth query first tries the rule of high degree.
DEMANDING = 2e5
# No smooth query starts from many more points than this.
FINEST_START = 1_000_000


def region_mean(world: World, integrand: Integrand, mass: float, tau: float) -> Floats:
    """The (k,) means, to within tau/10, over any region. It holds roughly that mass."""
    meter, region, tolerance = Meter(integrand, world.n), integrand.within, tau / 10
    knife = None if region is None else Knife(world, region, tolerance)
    if integrand.smooth and mass > DEMANDING * tolerance:
        summer = Summer(world, meter, high_cube_rule(world.d), knife)
        cells = _first_cells(world, meter, _extent(world, mass) / 4)
        few = len(cells.patch) * len(summer.rule.nodes) <= 4 * FINEST_START
        if few and (found := _while_smooth(Refinement(summer, cells, tolerance))) is not None:
            return found
    cells = _first_cells(world, meter, _first_side(world, integrand.smooth, mass, tau))
    summer = Summer(world, meter, cube_rule(world.d), knife)
    return _to_the_end(Refinement(summer, cells, tolerance), last_error=math.inf)


def shallow_ball_mean(world: World, integrand: Integrand, ball: Ball, tau: float) -> Floats:
    """The same over a shallow ball that meets M, where the ball's own rules have failed."""
    meter, chart = Meter(integrand, world.n), PolarChart(world, ball, tau / 10)
    side = _first_side(world, integrand.smooth, chart.mass, tau)
    meter.require((CUBE_TICKS * _extent(world, chart.mass) / side) ** world.d)
    cells = resolving(chart, tiling(chart, side), features_of(world))
    summer = Summer(chart, meter, cube_rule(world.d), None)
    # The rest of the tolerance is for the strip outside the chart's rim.
    return _to_the_end(Refinement(summer, cells, 0.95 * tau / 10), last_error=0)


def _while_smooth(refinement: Refinement) -> Floats | None:
    """The means, or None once the error has twice fallen as slowly as a kink's."""
    last_error, patience = math.inf, 2
    while (found := refinement.settle()) is None:
        patience -= refinement.error * CONVERGING > last_error
        if not patience:
            return None
        last_error = refinement.error
        refinement.halve()
    return found


def _to_the_end(refinement: Refinement, last_error: float) -> Floats:
    rng = np.random.default_rng(0)
    while (found := refinement.settle()) is None:
        stalled = refinement.error * CONVERGING > last_error
        if stalled and (found := refinement.sample(rng)) is not None:
            break
        last_error = refinement.error
        refinement.halve()
    return found


def _extent(world: World, mass: float) -> float:
    return float((mass / world.density_range[1]) ** (1 / world.d))


def _first_side(world: World, smooth: bool, mass: float, tau: float) -> float:
    """A width of cells whose nodes are close enough to see what the query may hold."""
    mass, d = max(mass, tau), world.d
    # A jump as curved as the region cuts off less than the tolerance between two such nodes.
    share = max((tau / 10 / mass) ** (1 / (d + 1)), FINEST_START ** (-1 / d))
    step = _extent(world, mass) * min(share, 1 / 8)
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
