"""Means over any region but a small ball, and over small balls that their rules did not settle."""

import numpy as np

from ...geometry import Ball, Floats
from ..world import World
from .adaptive import region_mean, small_ball_mean
from .discs import is_small
from .integrand import Group, Integrand, Meter, WorkLimit
from .masses import Survey, survey


def remaining_means(world: World, group: Group, tau: float) -> dict[int, Floats]:
    """The (k,) means of the group's members, by index."""
    region, members = group
    found: dict[int, Floats] = {}
    index, mass = next(iter(members)), 1.0
    small = region if isinstance(region, Ball) and is_small(world, region) else None
    try:
        if region and not small:
            surveyed = survey(world, region, tau / 10)
            found, mass = _settled_by_mass(world, surveyed, members, tau / 10), surveyed.mass
        for index, integrand in members.items():
            if small:
                found[index] = small_ball_mean(world, integrand, small, tau)
            elif index not in found:
                found[index] = region_mean(world, integrand, mass, tau)
    except WorkLimit:
        raise WorkLimit(index) from None
    return found


def _settled_by_mass(
    world: World, surveyed: Survey, members: dict[int, Integrand], tolerance: float
) -> dict[int, Floats]:
    """All the means if the region misses M, and otherwise those of the smooth constants."""
    if surveyed.error > tolerance:
        return {}
    if surveyed.mass == 0:
        return {index: np.zeros(member.width()) for index, member in members.items()}
    smooth = {index: member for index, member in members.items() if member.smooth}
    if not smooth or not len(probes := surveyed.probes(world)):
        return {}
    found = {}
    for index, member in smooth.items():
        values = Meter(member, world.n).values(probes)
        if (values == values[0]).all():
            found[index] = surveyed.mass * values[0]
    return found
