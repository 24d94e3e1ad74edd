"""A shallow ball's share of M in polar coordinates, so that no cell is cut by the ball's edge."""

import numpy as np

from ...geometry import Ball, Floats, Ints
from ..world import World
from .discs import Discs, edge_radii

# The rim lies inside the edge by this share of tolerance/mass, which loses next to nothing.
INSET = 0.005


class PolarChart:
    """One patch: the angles of a direction, and last the share of the way to the edge.

    On a curve the only parameter runs from one end to the other.
    """

    patches = 1

    def __init__(self, world: World, ball: Ball, tolerance: float) -> None:
        self.d, self.n, self._world = world.d, world.n, world
        self._disc = Discs.of(world, [ball])
        self.mass = float(self._disc.masses[0])
        rounding = 1e-14 * world.diameter / self._disc.flat_radii[0]
        self._inset = min(max(min(INSET * tolerance / self.mass, 1e-4), rounding), 0.1)
        # Curvature towards the centre can stretch the disc by up to √2.
        self._radius = 1.05 * min(ball.radius, 1.42 * self._disc.flat_radii[0])

    def at(self, patch: Ints, u: Floats) -> tuple[Floats, None, Floats]:
        if self.d == 1:
            left, right = self._edge(np.array([[-1.0], [1.0]]))
            offsets, stretch = u * (left + right) - left, left + right
        else:
            # A tensor rule repeats each direction, and the edge is the dearer part.
            new = np.r_[True, (u[1:, :-1] != u[:-1, :-1]).any(axis=1)]
            rays, area = _directions(u[new, :-1])
            edge, ray = self._edge(rays), np.cumsum(new) - 1
            offsets = (rays * edge[:, None])[ray] * u[:, -1:]
            stretch = (area * edge**self.d)[ray] * u[:, -1] ** (self.d - 1)
        points, density = self._world.graph(self._disc.feet, offsets[None])
        return points[0], None, density[0] * stretch

    def derivative_bounds(self, patch: Ints, low: Floats, high: Floats) -> tuple[Floats, None]:
        speeds = np.full_like(low, 2.0 if self.d == 1 else 1.0)
        speeds[:, :-1] = np.pi * high[:, -1:]
        if self.d > 1:
            speeds[:, 0] *= 2
        if self.d == 3:
            speeds[:, 0] *= np.sin(np.pi * np.clip(0.5, low[:, 1], high[:, 1]))
        return self._radius * speeds, None

    def _edge(self, rays: Floats) -> Floats:
        precision = np.array([[self._inset / 2]])
        return edge_radii(self._world, self._disc, rays, precision)[0] * (1 - self._inset)


def _directions(angles: Floats) -> tuple[Floats, Floats]:
    """Unit vectors at (m, d − 1) parameters, and the sphere's area per unit of those."""
    around = 2 * np.pi * angles[:, 0]
    circle = np.column_stack([np.cos(around), np.sin(around)])
    if angles.shape[1] == 1:
        return circle, np.full(len(angles), 2 * np.pi)
    down = np.pi * angles[:, 1]
    ring = np.sin(down)
    return np.column_stack([circle * ring[:, None], np.cos(down)]), 2 * np.pi**2 * ring
