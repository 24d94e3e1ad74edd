"""A proof that a complex near the manifold projects onto all of it."""

import numpy as np

from ..geometry import Bools, Floats, Ints
from ..geometry.complexes import has_odd_cycle
from ..worlds.world import World

# A complex must lie within this share of the reach, well inside the discs that are tested.
NEAR = 0.5
_DISC = 0.75
# A determinant of coordinates scaled to 1 has a certain sign above this.
_CERTAIN = 1e-12
# Normal discs tried, in case one grazes a face.
_TRIES = 8


def covers(world: World, vertices: Floats, simplices: Ints) -> bool:
    """Whether projection provably maps the (S, d + 1) distinct sorted simplices onto M.

    They must lie within NEAR·reach of M. A mod-2 cycle there has a degree: the parity of its
    crossings with the normal disc at a generic point. M is connected, so if that is odd at one
    point, the cycle meets the normal disc at every point.
    """
    rng = np.random.default_rng(0)
    points = world.at(
        rng.integers(world.patches, size=_TRIES), rng.random((_TRIES, world.d))
    ).points
    feet = world.nearest(points)
    for foot, tangent in zip(feet.points, feet.tangents, strict=True):
        crossing = _crossings(vertices, simplices, foot, tangent, _DISC * world.reach)
        if crossing is not None:
            return bool(crossing.any()) and has_odd_cycle(simplices, crossing)
    return False


def _crossings(
    vertices: Floats, simplices: Ints, foot: Floats, tangent: Floats, radius: float
) -> Bools | None:
    """Which simplices cross the normal disc at `foot`, or None if one grazes it."""
    d = len(tangent)
    shadows = vertices @ tangent.T - tangent @ foot
    # A simplex whose corners all lie on one side of a coordinate plane misses the disc.
    sides = np.hstack([shadows > 0, shadows < 0]) @ (1 << np.arange(2 * d))
    near = np.flatnonzero(np.bitwise_and.reduce(sides[simplices], axis=1) == 0)
    corners = shadows[simplices[near]]
    corners /= np.abs(corners).max(axis=(1, 2), keepdims=True, initial=np.finfo(float).tiny)
    minors = [(-1) ** a * np.linalg.det(np.delete(corners, a, axis=1)) for a in range(d + 1)]
    weights = np.stack(minors, axis=1)
    positive, negative = weights > _CERTAIN, weights < -_CERTAIN
    inside = positive.all(axis=1) | negative.all(axis=1)
    if not (inside | (positive.any(axis=1) & negative.any(axis=1))).all():
        return None
    weights, near = weights[inside] / weights[inside].sum(axis=1, keepdims=True), near[inside]
    heights = np.einsum("sa,san->sn", weights, vertices[simplices[near]] - foot)
    crossing = np.zeros(len(simplices), bool)
    crossing[near] = np.linalg.norm(heights, axis=1) < radius
    return crossing
