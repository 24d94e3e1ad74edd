"""A search of a ball that settles a function which it finds to be nearly zero throughout.

Such are the checks of a learner that is right, and the search is then all that they need.
"""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from ...geometry import Ball, Floats
from ...geometry.quadrature import BALL_VOLUME
from ...worlds.world import World
from ..features import features_of
from ..integrand import DEVIATIONS, Integrand, Meter, probes_for
from .nets import net_of

# In reaches. A smaller ball fills too little of the cells that it meets.
NARROWEST = 0.4
# A feature is hit about nine times, and may be hit only once. So the usual bound is doubled.
CAUTION = 2
# Nodes in the first call. A loud function ends the search there.
PILOT = 2_000


def faint_mean(
    world: World,
    integrand: Integrand,
    tau: float,
    seed: int,
    slack: Callable[[Floats], Floats] | None = None,
) -> Floats | None:
    """The (k,) means from nodes drawn at random, if every node adds next to nothing.

    `slack` gives, for some means, how much more than the tolerance each may be off.
    """
    ball = cast(Ball, integrand.within)
    if not NARROWEST * world.reach <= ball.radius <= world.diameter:
        return None
    promised = max(float(integrand.smooth), tau)
    if _holds_lighter_feature(world, ball, promised) or not (net := net_of(world)):
        return None
    rows, distances = net.near(ball)
    if not len(rows):
        return None
    # A fit is at its worst towards the edge.
    rows = rows[np.argsort(-distances, kind="stable")]
    mass, rng = net.heaviest[rows].sum(), np.random.default_rng(seed)
    counts = np.ceil(net.heaviest[rows] * probes_for(integrand.smooth, mass, tau) / mass).clip(1)
    meter, ends = Meter(integrand, world.n), counts.cumsum()
    meter.require(ends[-1])
    cells, shares = net.cells.take(rows), net.cells.size[rows].prod(axis=1) / counts
    total = variance = np.zeros(1)
    first, last = 0, min(PILOT, int(ends[-1]))
    while first < last:
        own = ends.searchsorted(np.arange(first, last), side="right")
        u = cells.low[own] + cells.size[own] * rng.random((len(own), world.d))
        points, weights = world.weighed(cells.patch[own], np.minimum(u, 1))
        if (inside := ball.contains(points)).any():
            terms = meter.values(points[inside]) * (weights * shares[own])[inside, None]
            total, variance = total + terms.sum(axis=0), variance + (terms * terms).sum(axis=0)
            if slack is None and CAUTION * DEVIATIONS * math.sqrt(variance.max()) > tau / 10:
                return None
        first, last = last, min(last + meter.batch(), int(ends[-1]))
    if not meter.points:
        return None
    allowed = tau / 10 + (slack(total) if slack else 0)
    return total if (CAUTION * DEVIATIONS * np.sqrt(variance) <= allowed).all() else None


def _holds_lighter_feature(world: World, ball: Ball, mass: float) -> bool:
    """Whether nodes that find so much mass could miss one of the world's own features."""
    return any(
        world.density_range[0] * BALL_VOLUME[world.d] * (features.width / 2) ** world.d < mass
        and features.meet(ball)
        for features in features_of(world)
    )
