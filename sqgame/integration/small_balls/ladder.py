"""Which rule a query on a small ball starts from, and which it tries next."""

import math
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np

from ...geometry import Bools, Floats
from ...geometry.quadrature import BALL_VOLUME, BallRule, ball_rule, widest_gap
from ...protocol import CONTINUOUS, Smoothness
from ...worlds.world import World
from ..features import features_of
from ..integrand import is_smooth, probes_for
from .discs import Discs, steepness
from .strata import POINTS_PER_STRATUM, probed_ball_rule, sampled_ball_rule

SHELLS = {1: (5, 10, 20, 64, 200), 2: (3, 4, 6, 9, 14, 20, 28, 40, 56, 80), 3: (3, 4, 6, 8, 12, 16)}
# A failed rule is followed by the next up to this many shells. Beyond, samples or cells are
# the cheaper.
LAST_RETRY = {1: 20, 2: 9, 3: 8}
# One more rung lowers a smooth query's error by up to about this factor.
GAIN = 100
RIMS = {1: (1,), 2: (12, 24, 48, 96, 192, 384), 3: (6, 9, 12, 16, 24, 32, 48)}
STRATA = {1: (512, 2048), 2: (512, 2048), 3: (512, 2048, 8000)}
PROBES = (729, 1444, 2916, 5832, 11664, 23328)
# Beyond these, cells are the cheaper.
MOST_PROBES = {1: 5832, 2: 5832, 3: 23328}
# A variance can be trusted only once no single stratum matters. This is in tolerances.
HEAVIEST_STRATUM = 0.25
# A cap of angular radius a holds about CAP·a^(d + 1) of a ball, for d = 2 and 3.
CAP = 0.2
# The first rule misfits a quadratic by up to this share of mass·(radius/reach)², where M bends
# more one way than another.
FIRST_MISFIT = 0.005


class Rung(NamedTuple):
    """A rule on the unit ball. Rungs are ordered as they are tried."""

    sampled: bool
    size: int  # shells, or strata
    rim: int  # the order of the rim
    tight: bool  # whether the strip outside the rim must be too light to hide a jump
    probes: int

    def rule(self, d: int) -> BallRule:
        if self.probes and not self.sampled:
            return probed_ball_rule(d, self.size, self.rim, self.probes)
        return (sampled_ball_rule if self.sampled else ball_rule)(d, self.size, self.rim)


class Ladder:
    """The rungs for each of a round's discs."""

    def __init__(self, world: World, discs: Discs, tau: float) -> None:
        self._d = world.d
        # Where M is curved or the density uneven, probes are thinner in places.
        self._masses, self._tau = (discs.masses * steepness(world, discs)).tolist(), tau
        smooth_gap, rough_gap = _feature_gaps(world, discs, tau / 10)
        doomed = FIRST_MISFIT * discs.masses * (discs.radii / world.reach) ** 2 > tau / 10
        # Within half the reach, distances along M are up to 5% longer than in the ball.
        lengths = 1.05 * discs.radii * steepness(world, discs)
        self._shells = {
            True: self._shells_for(lengths / smooth_gap, doomed),
            False: self._shells_for(lengths / rough_gap, doomed),
        }
        self._least_strata = discs.masses / (HEAVIEST_STRATUM * tau / 10)
        # What slips in between the rim's nodes is a cap: of height 2 if it is a jump, and of mean
        # height 0.4·a² if it is a kink that would climb to 2 within the ball's radius.
        load = CAP * discs.masses / (tau / 10)
        self._kink_rims = self._rims_for((0.4 * load) ** (1 / (self._d + 3)))
        self._jump_rims = self._rims_for((2 * load) ** (1 / (self._d + 1)))

    def first(self, disc: int, smooth: Smoothness) -> Rung | None:
        """None if no rule is fine enough."""
        shells = self._shells[is_smooth(smooth)][disc]
        if not shells or probes_for(smooth, self._masses[disc], self._tau) > MOST_PROBES[self._d]:
            return None
        # On a curve every jump runs along the edge.
        tight = not is_smooth(smooth) or self._d == 1
        return Rung(False, shells, max(self._kink_rims[disc], 2 * shells), tight, 0)

    def above(
        self, disc: int, rung: Rung, excess: float, smooth: Smoothness, largest: float
    ) -> Rung | None:
        """The rung to try after one whose error was so many times the tolerance."""
        ladder, last = SHELLS[self._d], LAST_RETRY[self._d]
        if not rung.sampled and not rung.probes and rung.size < last:
            # An infinite error says only that a node has left the ball.
            steps = 1 + int(math.log(excess, GAIN)) if 1 < excess < math.inf else 1
            shells = ladder[min(ladder.index(rung.size) + steps, ladder.index(last))]
            return rung._replace(size=shells, rim=max(rung.rim, 2 * shells))
        least = max(self._fewest_strata(disc, smooth, largest), rung.sampled * rung.size + 1)
        sizes = [size for size in STRATA[self._d] if size >= least]
        return rung._replace(sampled=True, size=sizes[0]) if sizes else None

    def is_too_coarse(self, disc: int, rung: Rung, smooth: Smoothness, largest: float) -> bool:
        """Whether a sample has met values so large that its variance cannot be trusted."""
        return rung.sampled and rung.size < self._fewest_strata(disc, smooth, largest)

    def _fewest_strata(self, disc: int, smooth: Smoothness, largest: float) -> float:
        # Cells are dear in three dimensions. There a promise lets the values seen set the scale.
        if self._d < 3 or smooth is False:
            return self._least_strata[disc]
        if smooth == CONTINUOUS:
            return 0
        searching = probes_for(smooth, self._masses[disc], self._tau) / POINTS_PER_STRATUM
        return max(largest * self._least_strata[disc], searching)

    def confirming(self, disc: int, rung: Rung, smooth: Smoothness, constant: bool) -> Rung | None:
        """The rung that looks for what one that has passed may have missed, if it need be."""
        wanted = rung
        if smooth != CONTINUOUS and not rung.sampled:
            count = probes_for(smooth, self._masses[disc], self._tau)
            wanted = wanted._replace(probes=PROBES[bisect_left(PROBES, count)])
        if constant:
            # It may be a sign, whose jump only grazes the ball.
            wanted = wanted._replace(rim=max(rung.rim, self._jump_rims[disc]), tight=True)
        return None if wanted == rung else wanted

    def _shells_for(self, fineness: Floats, skip_first: Bools) -> list[int]:
        """The fewest shells that leave no gap wider than 1/fineness of the radius, or 0."""
        rungs = np.maximum(_fineness(self._d).searchsorted(fineness), skip_first)
        shells = (*SHELLS[self._d], 0)
        return [shells[rung] for rung in rungs.tolist()]

    def _rims_for(self, fineness: Floats) -> list[int]:
        """The orders that come within an angle of 1/fineness of every direction."""
        orders = RIMS[self._d]
        wanted = fineness * math.pi / 2 * math.sqrt(self._d - 1)
        return np.take(orders, np.searchsorted(orders, wanted), mode="clip").tolist()


@cache
def _fineness(d: int) -> Floats:
    return np.array([1 / widest_gap(d, shells) for shells in SHELLS[d]])


def _feature_gaps(world: World, discs: Discs, tolerance: float) -> tuple[Floats, Floats]:
    """How far from a node a point may be, for smooth and for other queries, given the features.

    A feature of width w lifts M by less than w²/(2·reach). A smooth function changes by no more
    than 4 across the sag of its ball, h²/reach, so it cannot feel a feature that is small enough.
    """
    smooth, rough = np.full((2, len(discs.radii)), np.inf)
    for features in features_of(world):
        width = features.width
        mass = world.density_range[1] * BALL_VOLUME[world.d] * width**world.d
        masses = mass * features.near(discs.centres, discs.radii)
        change = 2 * (width / np.maximum(discs.radii, width)) ** 2 + width / (2 * world.reach)
        for gaps, effect in (smooth, masses * change), (rough, masses * 2):
            felt = effect > tolerance / 2
            gaps[felt] = np.minimum(gaps[felt], width / 2)
    return smooth, rough
