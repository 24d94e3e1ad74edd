"""A round's means: each distinct region goes to the cheapest method that can settle it."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..geometry import Ball, Bools, Box, Floats
from ..worlds.world import World
from .features import features_of
from .integrand import Group, Integrand, region_key
from .small_balls.discs import centres_and_radii, is_small
from .small_balls.means import ball_means


def means(
    worlds: Sequence[World], integrands: Sequence[Integrand], tau: float, seed: int = 0
) -> list[Floats]:
    """For each integrand, its (len(worlds), k) means, each within tau/10 of the truth.

    With a partition, k runs over its cells and then the values. `seed` draws the random nodes.
    Raises `WorkLimit` if one of them would take too long.
    """
    groups = _by_region(integrands)
    # Away from its features a world is its background, which other worlds may share.
    wanted: dict[World, Bools] = {}
    for world in worlds:
        featured = _meet_features(world, groups)
        for source, rows in (world.background, ~featured), (world, featured):
            wanted[source] = wanted.get(source, False) | rows
    found = {
        source: _means(source, [groups[row] for row in np.flatnonzero(rows)], tau, seed)
        for source, rows in wanted.items()
    }
    tables = [found[world.background] | found[world] for world in worlds]
    return [np.array([table[i] for table in tables]) for i in range(len(integrands))]


def _means(world: World, groups: list[Group], tau: float, seed: int) -> dict[int, Floats]:
    small = [group for group in groups if is_small(world, group.region)]
    found = ball_means(world, small, tau) if small else {}
    left = [
        Group(region, {index: member for index, member in members.items() if index not in found})
        for region, members in groups
        if not members.keys() <= found.keys()
    ]
    if left:
        # Imported here, since most matches never need it.
        from .regions.means import remaining_means

        found |= remaining_means(world, left, tau, seed)
    return found


def _by_region(integrands: Sequence[Integrand]) -> list[Group]:
    groups: dict[Hashable, Group] = {}
    for index, integrand in enumerate(integrands):
        region = integrand.within
        if (group := groups.get(key := region_key(region))) is None:
            group = groups[key] = Group(region, {})
        group.members[index] = integrand
    return list(groups.values())


def _meet_features(world: World, groups: list[Group]) -> Bools:
    met = np.zeros(len(groups), dtype=bool)
    for features in features_of(world):
        balls = {}
        for row, (region, _) in enumerate(groups):
            if isinstance(region, Ball):
                balls[row] = region
            else:
                met[row] |= not isinstance(region, Box) or features.meet(region)
        if balls:
            met[list(balls)] |= features.near(*centres_and_radii(list(balls.values()))) > 0
    return met
