"""Point clouds whose topology is known."""

import numpy as np
from scipy.spatial.transform import Rotation

TURN = 2 * np.pi


def sphere(count, rng, n=3):
    points = rng.normal(size=(count, n))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def solid_ball(count, rng):
    return sphere(count, rng) * rng.random((count, 1)) ** (1 / 3)


def torus(count, rng):
    """Uniform, with radii 2 and 1, and so with reach 1."""
    across = rng.uniform(0, TURN, 2 * count + 100)
    across = across[rng.uniform(0, 3, len(across)) < 2 + np.cos(across)][:count]
    return np.column_stack([(2 + np.cos(across))[:, None] * sphere(count, rng, 2), np.sin(across)])


def off_torus(points):
    return np.abs(np.hypot(np.hypot(points[:, 0], points[:, 1]) - 2, points[:, 2]) - 1)


def spoilt(points, rng, noise=0.0, strays=0.0):
    """With Gaussian noise, and a share of the points strewn over a box a little wider than all."""
    points = points + noise * rng.normal(size=points.shape)
    margin, count = 0.1 * np.ptp(points, axis=0).max(), int(strays * len(points))
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    points[:count] = rng.uniform(low, high, (count, points.shape[1]))
    return points


def swiss_roll(count, rng):
    t = rng.uniform(1.5 * np.pi, 4.5 * np.pi, count)
    return np.column_stack([t * np.cos(t), rng.uniform(0, 21, count), t * np.sin(t)])


def moebius(count, rng):
    t, w = rng.uniform(0, TURN, count), rng.uniform(-0.7, 0.7, count)
    ring = 2 + w * np.cos(t / 2)
    return np.column_stack([ring * np.cos(t), ring * np.sin(t), w * np.sin(t / 2)])


def projective_plane(count, rng):
    x, y, z = sphere(count, rng).T
    return np.column_stack([x * x - y * y, 2 * x * y, x * z, y * z])


def linked_rings(count, rng):
    first, second = np.array_split(sphere(count, rng, 2), 2)
    return np.vstack([first @ np.eye(3)[[0, 1]], second @ np.eye(3)[[0, 2]] + [1, 0, 0]])


def rotations(count, rng):
    return Rotation.from_quat(sphere(count, rng, 4)).as_matrix().reshape(count, 9)


def images(count, rng, width=2.5):
    """32×32 pictures of a spot that goes round a circle."""
    centres = 15.5 + 9 * sphere(count, rng, 2)
    across, down = np.exp(-((np.arange(32) - centres.T[..., None]) ** 2) / (2 * width**2))
    return (across[:, :, None] * down[:, None]).reshape(count, -1)


def on_mesh(path, count, rng):
    import trimesh

    return np.asarray(trimesh.sample.sample_surface(trimesh.load_mesh(path), count, seed=rng)[0])
