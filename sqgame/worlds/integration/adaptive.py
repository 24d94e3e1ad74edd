"""The method for any query: halve the cells that fit badly, and sample those that stay rough."""

import math

import numpy as np
from scipy.spatial import KDTree

from ...geometry import Ball, Bools, Floats, Region
from ..world import World
from .atlas import FINEST, atlas_of
from .cell_sums import Summer
from .cells import Cells, joined
from .integrand import Integrand, Meter, WorkLimit, spike_radius
from .rules import CUBE_TICKS
from .sampling import sampled

# Sampling is tried once no cell errs by more than this share of the tolerance. By then the
# error is spread over many cells, and its variance is well known.
QUIET = 0.5
# A generation that cuts the error by more than this factor is converging without help.
CONVERGING = 8


def adaptive_mean(world: World, integrand: Integrand, tau: float) -> Floats:
    """The (k,) means, to within tau/10."""
    tolerance = tau / 10
    meter = Meter(integrand, world.n)
    summer = Summer(world, meter, tolerance)
    cells = _first_cells(world, meter, tau)
    rng = np.random.default_rng(0)
    total: Floats | float = 0.0
    spent: Floats | float = 0.0
    last_error = math.inf
    while len(cells.patch):
        meter.require(len(cells.patch) * CUBE_TICKS**world.d)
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
        rough, loud = worst > share, worst > QUIET * tolerance
        if loud.any():
            grazed = ~rough & _beside(world, cells, loud)
            for _, values, _ in summer.sums(cells.take(grazed), share / 4):
                total = total - values.sum(axis=0)
            rough |= grazed
        cells = cells.take(rough)
        if not loud.any() and rough_error.max() * CONVERGING > last_error:
            rest = sampled(summer, cells, tolerance - np.asarray(spent), rng)
            if rest is not None:
                return total + rest
        if cells.size.min() < FINEST / 100:
            raise WorkLimit
        cells, last_error = cells.halved(), rough_error.max()
    return total + np.zeros(integrand.width())


def _beside(world: World, cells: Cells, chosen: Bools) -> Bools:
    """The cells that may touch a chosen one. A jump could enter those between their nodes."""
    centres = cells.centres(world)
    reach = cells.radii[chosen].max()
    gaps, nearest = KDTree(centres[chosen]).query(
        centres, distance_upper_bound=reach + cells.radii.max()
    )
    return gaps <= cells.radii + np.append(cells.radii[chosen], 0)[nearest]


def _first_cells(world: World, meter: Meter, tau: float) -> Cells:
    """Cells that cover the region, with nodes close enough to see what the query may hold."""
    atlas, region, d = atlas_of(world), meter.integrand.within, world.d
    side = math.inf if region is None else max(_radius(region), 1e3 * FINEST * world.diameter)
    if not meter.integrand.smooth:
        # No point is farther from a node than half the diagonal of a step.
        side = min(side, (CUBE_TICKS - 1) * 2 * spike_radius(world, tau) / math.sqrt(d))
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


def _radius(region: Region) -> float:
    if isinstance(region, Ball):
        return region.radius
    return float(np.linalg.norm(region.high - region.low)) / 2 + region.margin
