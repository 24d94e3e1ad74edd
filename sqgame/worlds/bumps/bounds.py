"""What bumps of a given height and width may do to a world's reach and density."""

import math
from typing import NamedTuple

from ..world import World

SLOPE = 1.718
"""The steepest slope of (1 − |x|²)³, which is 96/(25√5), rounded up."""

CURVATURE = 6.0
"""The largest second derivative of (1 − |x|²)³, reached at its top."""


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
