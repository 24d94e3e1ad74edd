"""Maps whose geometry is known in closed form, and the built-in shapes, each made once."""

from functools import cache

import numpy as np

from sqgame.scenarios import curves, snakes, solids, surfaces

TURN = 2 * np.pi

BUILT_IN = {
    "circle": curves.circle,
    "trefoil": curves.trefoil,
    "wave": curves.wave,
    "snake": snakes.snake,
    "sphere": surfaces.sphere,
    "torus": surfaces.torus,
    "flat-torus": surfaces.flat_torus,
    "klein": surfaces.klein,
    "projective-plane": surfaces.projective_plane,
    "dumbbell": surfaces.dumbbell,
    "snake-surface": snakes.snake_surface,
    "three-sphere": solids.three_sphere,
}


@cache
def built_in(name):
    return BUILT_IN[name]()


def ring(t):
    return np.hstack([np.cos(t), np.sin(t)])


def globe(angles):
    """The unit sphere by latitude and longitude."""
    latitude, longitude = angles[:, :1], angles[:, 1:]
    return np.hstack([np.cos(latitude) * ring(longitude), np.sin(latitude)])


GLOBE_BOX = ((-np.pi / 2, -np.pi), (np.pi / 2, np.pi))


def doughnut(angles, major=2, minor=1):
    around, across = angles[:, :1], angles[:, 1:]
    return np.hstack([(major + minor * np.cos(across)) * ring(around), minor * np.sin(across)])


def cube_charts():
    """The unit sphere as the six faces of a cube."""

    def face(axis, sign):
        def chart(u):
            points = np.insert(u, axis, sign, axis=1)
            return points / np.linalg.norm(points, axis=1, keepdims=True)

        return chart, (-1, -1), (1, 1)

    return [face(axis, sign) for axis in range(3) for sign in (1, -1)]


def lengths(vectors):
    return np.linalg.norm(vectors, axis=-1)


def normals_at(feet, rng):
    """A random unit normal at each foot."""
    vectors = rng.standard_normal(feet.points.shape)
    vectors -= (vectors[:, None] @ feet.tangents.mT @ feet.tangents)[:, 0]
    return vectors / lengths(vectors)[:, None]


def federer(feet):
    """Federer's formula for the reach, over all pairs of these feet."""
    least = np.inf
    for point, tangent in zip(feet.points, feet.tangents, strict=True):
        chords = feet.points - point
        heights = lengths(chords - chords @ tangent.T @ tangent)
        clear = heights > 1e-7
        least = min(least, (lengths(chords[clear]) ** 2 / (2 * heights[clear])).min())
    return least
