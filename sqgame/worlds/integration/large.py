"""Means over any region but a small ball, and over small balls that their rules did not settle."""

import numpy as np

from ...geometry import Floats
from ..world import World
from .adaptive import adaptive_mean
from .integrand import Group, Meter, WorkLimit
from .masses import survey


def large_means(world: World, group: Group, tau: float) -> dict[int, Floats]:
    """The (k,) means of the group's members, by index."""
    found: dict[int, Floats] = {}
    index = next(iter(group.members))
    try:
        found |= _constant_means(world, group, tau / 10)
        for index, integrand in group.members.items():
            if index not in found:
                found[index] = adaptive_mean(world, integrand, tau)
    except WorkLimit:
        raise WorkLimit(index) from None
    return found


def _constant_means(world: World, group: Group, tolerance: float) -> dict[int, Floats]:
    """All the means if the region misses M, and otherwise those of the smooth constants."""
    if group.region is None:
        return {}
    region = survey(world, group.region, tolerance)
    if region.error > tolerance:
        return {}
    if region.mass == 0:
        return {index: np.zeros(member.width()) for index, member in group.members.items()}
    smooth = {index: member for index, member in group.members.items() if member.smooth}
    if not smooth or not len(probes := region.probes(world, group.region)):
        return {}
    found = {}
    for index, member in smooth.items():
        values = Meter(member, world.n).values(probes)
        if (values == values[0]).all():
            found[index] = region.mass * values[0]
    return found
