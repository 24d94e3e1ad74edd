"""Scenarios, bumped worlds and brute-force measurements, for the tests of floors and lemmas."""

from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from sqgame.loading.scenario import describe
from sqgame.loading.settings import settings_from
from sqgame.lower_bounds.packings import packed_centres


def scenario(shape, **keys):
    return describe(settings_from(shape, keys))


@cache
def placed(shape, ambient=4):
    return scenario(shape, ambient=ambient).placed(0)


def bumpy(shape, width, slope, rng, ambient=4):
    """The shape packed with bumps of one height. `width` is in reaches."""
    base = placed(shape, ambient)
    width *= base.reach
    centres = packed_centres(base, scenario(shape, ambient=ambient).rules, width, rng)
    return base.bumped(centres, slope / 1.718 * width * base.normals(centres, rng), width)


def around(world, centre, radius, m, rng):
    """m points of M, within about `radius` of a point of it."""
    tangents = world.nearest(centre[None]).tangents[0]
    return world.project(centre + rng.uniform(-radius, radius, (m, world.d)) @ tangents)


def federer_reach(world, points):
    """The least |q − p|²/(2·dist(q − p, T_p)) over pairs of points: never below the reach."""
    feet = world.nearest(points)
    chords = feet.points[None] - feet.points[:, None]
    normal = chords - chords @ feet.tangents.mT @ feet.tangents
    lengths, rises = np.linalg.norm(chords, axis=2), np.linalg.norm(normal, axis=2)
    clear = rises > 1e-12 * np.abs(points).max()  # below this a rise is rounding error
    return (lengths[clear] ** 2 / (2 * rises[clear])).min()


def steepest_density(world, points):
    """The greatest difference quotient of the density over pairs of points."""
    feet = world.nearest(points)
    density = feet.density[:, None]
    return (cdist(density, density) / np.maximum(cdist(feet.points, feet.points), 1e-9)).max()


def dense_rule(world, m):
    """A midpoint rule on every patch: about m points (m, n) and their (m,) probabilities."""
    per_axis = round((m / world.patches) ** (1 / world.d))
    ticks = (np.arange(per_axis) + 0.5) / per_axis
    u = np.stack(np.meshgrid(*[ticks] * world.d), axis=-1).reshape(-1, world.d)
    points, _, weights = world.at(
        np.arange(world.patches).repeat(len(u)), np.tile(u, (world.patches, 1))
    )
    return points, weights / len(u)
