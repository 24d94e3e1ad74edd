"""Polar rules on a *dome*: a ball in which M is one graph over a star-shaped tangent disc.

Every ball narrower than the reach is one, and so is a wider ball where M is flatter than its
reach allows. The graph is traced along rays from the foot of the centre.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ...geometry import Ball, Floats
from ...geometry.linear import squares
from ...geometry.quadrature import BALL_VOLUME, lobatto, sphere_rule
from ...worlds.cells import FINEST
from ...worlds.world import GRAPH_TOLERANCE, Feet, World
from ..integrand import region_key
from ..recent import recalled
from .nets import net_of

# In reaches: the farthest that the centre may lie from M, and the longest step along a ray.
HIGHEST, STRIDE = 0.5, 0.3
# In reaches. A ball up to this wide meets M once.
SAFE = 0.9
# The graph may have this many times the volume of its shadow. A steeper one may be folding.
STEEPEST = 6.0
EDGE_STEPS = 14

Arrays: TypeAlias = tuple[Floats, ...]
"""What a step has found, or nothing if the ball is no dome."""


class PolarRule(NamedTuple):
    """s nodes along each of r rays. The last of each lies just inside the ball's edge."""

    points: Floats  # (r·s, n)
    weights: Floats  # (r, s)


class Dome:
    """The rules on one ball, which leave at most the mass `strip` outside their rims."""

    def __init__(self, world: World, ball: Ball, strip: float) -> None:
        self._world, self._ball, self._strip = world, ball, strip
        self.mass = world.density_range[1] * BALL_VOLUME[world.d] * ball.radius**world.d
        """That of a flat disc at the highest density."""
        # In radii. The rim of a steep graph is longer, and its strip wider, than a flat disc's.
        self._precision = min(strip / max(6 * world.d * self.mass, 1e-300), 1e-4)

    def rule(self, order: int, steps: int) -> PolarRule | None:
        """With the rays of `sphere_rule`, and Lobatto's nodes. None if the ball is no dome."""
        if not (foot := self._recalled(self._foot)):
            return None
        self._feet = Feet(*foot)
        edges = self._recalled(lambda: self._edge(sphere_rule(self._world.d, order)[0]), order)
        found = edges and self._recalled(lambda: self._laid(edges[0], order, steps), order, steps)
        return PolarRule(*found) if found else None

    def _recalled(self, make: Callable[[], Arrays], *size: int) -> Arrays:
        return recalled(self._world, (Dome, region_key(self._ball), self._strip, size), make)

    def _foot(self) -> Arrays:
        """The foot of the centre, if the ball cuts one disc about it from M."""
        world, ball = self._world, self._ball
        if self._precision * ball.radius < FINEST * world.diameter:
            return ()
        foot = world.nearest(ball.centre[None])
        lift = math.dist(foot.points[0], ball.centre)
        if lift >= min(HIGHEST * world.reach, ball.radius * (1 - 4 * self._precision)):
            return ()
        safe = ball.radius <= SAFE * world.reach
        return foot if safe or ((net := net_of(world)) and net.meets_once(ball)) else ()

    def _laid(self, edges: Floats, order: int, steps: int) -> Arrays:
        world = self._world
        (rays, shares), (ticks, weights), d = sphere_rule(world.d, order), lobatto(steps), world.d
        ticks = (ticks + 1) / 2
        points, density, distances = self._traced(None, rays, edges[:, None] * ticks)
        rising = (distances[:, 1:] > distances[:, :-1] - 1e-9 * self._ball.radius).all()
        gentle = (density <= STEEPEST * world.density_range[1]).all() and (density > 0).all()
        if not (rising and gentle and (distances < self._ball.radius).all()):
            return ()
        cones = BALL_VOLUME[d] * d * shares * edges**d
        # The strip outside the rim is the wider, the more nearly M runs along the ball's edge.
        rises = np.maximum(distances[:, -1] - distances[:, -2], 1e-300) / (1 - ticks[-2])
        strip = (cones * density[:, -1]) @ ((self._ball.radius - distances[:, -1]) / rises)
        if strip > self._strip:
            return ()
        volumes = np.outer(cones, weights * ticks ** (d - 1))
        return PolarRule(points.reshape(-1, world.n), density * volumes)

    def _edge(self, rays: Floats) -> Arrays:
        """The tangent lengths at which the rays come to the rim, by safeguarded secants."""
        radius, rows = self._ball.radius, np.arange(len(rays))
        goal, count = (
            radius * (1 - self._precision),
            2 + math.ceil(radius / (STRIDE * self._world.reach)),
        )
        ticks = np.linspace(0, radius, count + 1)
        points, _, distances = self._traced(None, rays, np.tile(ticks, (len(rays), 1)))
        # A path is lost past a fold, which may lie just outside the ball.
        out = (distances < goal).argmin(axis=1)
        if not out.all():
            return ()
        starts, start = points[rows, out - 1], ticks[out - 1]
        low, high = start, ticks[out]
        old, old_miss = low, distances[rows, out - 1] - goal
        new, new_miss = high, distances[rows, out] - goal
        for _ in range(EDGE_STEPS):
            found = np.abs(new_miss) <= self._precision * radius / 2
            if found.all():
                return (new,)
            with np.errstate(all="ignore"):
                secant = new - new_miss * (new - old) / (new_miss - old_miss)
            trial = np.where((low < secant) & (secant < high), secant, (low + high) / 2)
            old, old_miss, new = new, new_miss, np.where(found, new, trial)
            new_miss = self._traced(starts, rays, (new - start)[:, None])[2][:, 0] - goal
            low, high = np.where(new_miss < 0, new, low), np.where(new_miss < 0, high, new)
        return ()

    def _traced(
        self, starts: Floats | None, rays: Floats, lengths: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """`World.trace` at (r, s) lengths along rays, from points of M or else from the foot, and
        the distances from the centre."""
        feet = self._feet.take(np.zeros(len(rays), int))
        feet = feet if starts is None else feet._replace(points=starts)
        precision = min(self._precision, GRAPH_TOLERANCE)
        points, density = self._world.trace(feet, lengths[:, :, None] * rays[:, None], precision)
        distances = np.sqrt(squares(points - self._ball.centre))
        return points, density, np.where(np.isnan(density), np.nan, distances)
