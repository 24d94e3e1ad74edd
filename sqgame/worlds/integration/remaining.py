"""Means over any region but a small ball, and over small balls that their rules did not settle."""

import math
from itertools import compress

import numpy as np

from ...geometry import Ball, Floats, Region
from ..world import World
from .adaptive import region_mean, shallow_ball_mean
from .discs import is_shallow
from .integrand import Group, Integrand, Meter, WorkLimit
from .masses import Survey, certainly_missing, survey

# Screening visits the whole of M, which only a round of many regions repays.
WORTH_SCREENING = 16
# A survey to this tolerance costs little even in three dimensions.
ROUGH = 4.0**-4


def remaining_means(world: World, groups: list[Group], tau: float) -> dict[int, Floats]:
    """The (k,) means of the groups' members, by index."""
    large = {
        row: region
        for row, (region, _) in enumerate(groups)
        if region and not is_shallow(world, region)
    }
    missing: set[int] = set()
    if len(large) >= WORTH_SCREENING:
        missing.update(compress(large, certainly_missing(world, list(large.values()), tau / 10)))
    found: dict[int, Floats] = {}
    for row, group in enumerate(groups):
        found |= _zeros(group.members) if row in missing else _group_means(world, group, tau)
    return found


def _zeros(members: dict[int, Integrand]) -> dict[int, Floats]:
    return {index: np.zeros(member.width()) for index, member in members.items()}


def _group_means(world: World, group: Group, tau: float) -> dict[int, Floats]:
    region, members = group
    found: dict[int, Floats] = {}
    index, mass = next(iter(members)), 1.0
    shallow = region if isinstance(region, Ball) and is_shallow(world, region) else None
    try:
        if region and not shallow:
            tolerance = _mass_tolerance(world, region, members, tau / 10)
            surveyed = survey(world, region, tolerance)
            found, mass = _settled_by_mass(world, surveyed, members, tolerance), surveyed.mass
        for index, integrand in members.items():
            if shallow:
                found[index] = shallow_ball_mean(world, integrand, shallow, tau)
            elif index not in found:
                found[index] = region_mean(world, integrand, mass, tau)
    except WorkLimit:
        raise WorkLimit(index) from None
    return found


def _mass_tolerance(
    world: World, region: Region, members: dict[int, Integrand], tolerance: float
) -> float:
    """Constants well below 1 need only a rough mass. Finding that out pays in three dimensions."""
    if world.d < 3 or tolerance >= ROUGH or not all(member.smooth for member in members.values()):
        return tolerance
    constants = _constants(world, survey(world, region, ROUGH), members)
    if len(constants) < len(members):
        return tolerance
    largest = max(tolerance / ROUGH, *(np.abs(value).max() for value in constants.values()))
    # The atlas keeps cells for each tolerance, so there must be few.
    return max(tolerance, 4.0 ** math.floor(math.log(tolerance / largest, 4)))


def _settled_by_mass(
    world: World, surveyed: Survey, members: dict[int, Integrand], tolerance: float
) -> dict[int, Floats]:
    """All the means if the region misses M, and otherwise those of the smooth constants."""
    if surveyed.error > tolerance:
        return {}
    if surveyed.mass == 0:
        return _zeros(members)
    constants = _constants(world, surveyed, members)
    return {index: surveyed.mass * value for index, value in constants.items()}


def _constants(world: World, surveyed: Survey, members: dict[int, Integrand]) -> dict[int, Floats]:
    """The (k,) values of the smooth members that are constant on the region."""
    smooth = {index: member for index, member in members.items() if member.smooth}
    if not smooth or not surveyed.mass or not len(probes := surveyed.probes(world)):
        return {}
    found = {}
    for index, member in smooth.items():
        values = Meter(member, world.n).values(probes)
        if (values == values[0]).all():
            found[index] = values[0]
    return found
