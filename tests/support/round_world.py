"""Round spheres and tori in closed form, and nets on them: worlds that rest on no other code."""

import numpy as np
from scipy.spatial import KDTree

from sqgame.protocol import Rules
from sqgame.worlds.world import DerivativeBounds, Feet, PatchPoints, World


def padded(array, n):
    return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, n - array.shape[-1])])


def unit(vectors):
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(lengths > 0, vectors, np.eye(vectors.shape[-1])[0]) / (lengths + (lengths == 0))


class RoundSphere(World):
    """The d-sphere about the origin, in angles."""

    patches = 1

    def __init__(self, d, n=None, radius=2.0):
        self.d, self.n, self.reach, self.diameter = d, n or d + 1, radius, 2 * radius
        self.spans = np.pi * np.append(np.ones(d - 1), 2)

    def at(self, patch, u):
        angles = (u + 1e-30j * np.eye(self.d + 1, self.d, -1)[:, None]) * self.spans
        ones = np.ones((*angles.shape[:2], 1))
        sines = np.concatenate([ones, np.cumprod(np.sin(angles), axis=2)], axis=2)
        values = self.reach * sines * np.concatenate([np.cos(angles), ones], axis=2)
        jacobians = 1e30 * values[1:].imag.transpose(1, 0, 2)
        return PatchPoints(padded(values[0].real, self.n), padded(jacobians, self.n), ones[0, :, 0])

    def derivative_bounds(self, patch, low, high):
        first = np.tile(self.reach * self.spans, (len(patch), 1))
        return DerivativeBounds(first, first[:, :, None] * self.spans)

    def nearest(self, points):
        normals = unit(points[:, : self.d + 1])
        mirror = unit(normals + np.copysign(np.eye(self.d + 1)[0], normals[:, :1]))
        tangents = np.eye(self.d + 1)[1:] - 2 * mirror[:, 1:, None] * mirror[:, None]
        return Feet(padded(self.reach * normals, self.n), padded(tangents, self.n), None)

    def sample(self, m, rng):
        return self.project(rng.normal(size=(m, self.n)))


class RoundTorus(World):
    """The torus of radii 2 and 1."""

    d, patches, reach, diameter = 2, 1, 1.0, 6.0

    def __init__(self, n=3):
        self.n = n

    def _frame(self, around, across):
        radial = np.column_stack([np.cos(around), np.sin(around), 0 * around])
        along = np.column_stack([-np.sin(around), np.cos(around), 0 * around])
        cos, sin, up = np.cos(across)[:, None], np.sin(across)[:, None], np.eye(3)[2]
        tangents = np.stack([along, cos * up - sin * radial], axis=1)
        return padded((2 + cos) * radial + sin * up, self.n), padded(tangents, self.n)

    def at(self, patch, u):
        points, tangents = self._frame(*(2 * np.pi * u.T))
        speeds = 2 * np.pi * np.column_stack([2 + np.cos(2 * np.pi * u[:, 1]), np.ones(len(u))])
        return PatchPoints(points, tangents * speeds[:, :, None], np.ones(len(u)))

    def derivative_bounds(self, patch, low, high):
        first = np.tile(2 * np.pi * np.array([3, 1]), (len(patch), 1))
        second = np.tile(4 * np.pi**2 * np.array([[3, 1], [1, 1]]), (len(patch), 1, 1))
        return DerivativeBounds(first, second)

    def nearest(self, points):
        x, y, z = points[:, :3].T
        return Feet(*self._frame(np.arctan2(y, x), np.arctan2(z, np.hypot(x, y) - 2)), None)

    def sample(self, m, rng):
        return self.at(None, rng.random((m, 2))).points


def rules_for(world, eps, reach=None):
    reach = reach or world.reach / 2
    return Rules(world.n, world.d, 1e-6, eps, reach, 1e-3, 1.0, 1.0, world.diameter, None)


def random_net(world, spacing, draws, rng, noise=0.0):
    """Points at least `spacing` apart, each moved by up to `noise`, and their tangents."""
    points = world.sample(draws, rng)
    tree, free, kept = KDTree(points), np.ones(draws, bool), []
    for i in range(draws):
        if free[i]:
            kept.append(i)
            free[tree.query_ball_point(points[i], spacing)] = False
    points, tangents, _ = world.nearest(points[kept])
    moves = unit(rng.normal(size=points.shape)) * rng.random((len(points), 1))
    return points + noise * moves, tangents
