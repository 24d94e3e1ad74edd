"""Quadrature nodes on balls in which M is a graph over a star-shaped tangent disc.

That holds for any radius r below the reach R. At a tangent length L along a ray, half the squared
distance from the centre grows at a rate of at least (L/R)·(√(R² − L²) − √(r² − L²)).
"""

from typing import NamedTuple

import numpy as np

from ...geometry import Ball, Floats, Ints
from ...geometry.quadrature import BALL_VOLUME, BallRule
from ...protocol import Within
from ...worlds.world import Feet, World

# In reaches. The graph grows steep beyond, and the edge slow to find.
WIDEST = 0.9
# Each step towards the edge gains a digit or more.
EDGE_STEPS = 12
# Lengths are capped here, where their squares still fit a float.
FAR = 1e100


class Discs(NamedTuple):
    """b balls, with the feet of their centres."""

    centres: Floats  # (b, n)
    radii: Floats  # (b,)
    feet: Feet
    flat_radii: Floats  # (b,): of the disc that the ball cuts from the tangent plane

    @staticmethod
    def of(world: World, balls: list[Ball]) -> "Discs":
        """A ball that misses M gets a flat radius of 0."""
        centres, radii = centres_and_radii(balls)
        feet = world.nearest(centres)
        flat = radii**2 - ((centres - feet.points) ** 2).sum(axis=1)
        return Discs(centres, radii, feet, np.sqrt(np.maximum(flat, 0)))

    def take(self, rows: Ints) -> "Discs":
        feet = self.feet.take(rows)
        return Discs(self.centres[rows], self.radii[rows], feet, self.flat_radii[rows])

    @property
    def masses(self) -> Floats:
        """Roughly the probability of each ball."""
        d = self.feet.tangents.shape[1]
        return BALL_VOLUME[d] * self.flat_radii**d * self.feet.density


class Nodes(NamedTuple):
    """A rule of m nodes laid on each of b discs."""

    points: Floats  # (b, m, n)
    density: Floats  # (b, m): probability per unit of the rule's weight
    weights: Floats  # (b, m)
    error: Floats  # (b,): from the strip outside the rim; infinite if a node left the ball


def is_small(world: World, region: Within) -> bool:
    """Whether a rule may be laid on the region. `lay_rule` reports an edge that it has missed."""
    return isinstance(region, Ball) and region.radius <= WIDEST * world.reach


def steepness(world: World, discs: Discs) -> Floats:
    """(b,): how much more the graph may stretch a length than it does at half the reach."""
    return np.sqrt(0.75 / (1 - np.maximum(discs.radii / world.reach, 0.5) ** 2))


def centres_and_radii(balls: list[Ball]) -> tuple[Floats, Floats]:
    centres, radii = np.array([b.centre for b in balls]), np.array([b.radius for b in balls])
    return centres.clip(-FAR, FAR), np.minimum(radii, 1e3 * FAR)


def lay_rule(world: World, discs: Discs, rule: BallRule, tolerance: float, tight: bool) -> Nodes:
    """Stretch the rule over each disc, with its rim just inside the ball's edge.

    The strip between rim and edge is added to the rim's weights, which is right to first order.
    If the rim is `tight`, the error allows for any jump in that strip.
    """
    share, doubt = (tolerance / discs.masses)[:, None], _doubt(world, discs)
    inset = share / (8 * world.d) if tight else np.minimum(np.sqrt(share), share / doubt) / 10
    inset = np.maximum(np.minimum(inset, 2e-3), 1e-13 * world.diameter / discs.flat_radii[:, None])
    inset = np.minimum(inset, 0.1)
    radii = edge_radii(world, discs, rule.rays, inset) * (1 - inset)
    nodes, overshoot = _stretched(world, discs, rule, radii, tight)
    if (rows := np.flatnonzero(overshoot > 0)).size:
        radii = radii[rows] * (1 - inset[rows] - 1.5 * overshoot[rows, None])
        for whole, part in zip(
            nodes, _stretched(world, discs.take(rows), rule, radii, tight)[0], strict=True
        ):
            whole[rows] = part
    return nodes


def edge_radii(world: World, discs: Discs, rays: Floats, precision: Floats) -> Floats:
    """The (b, r) tangent lengths at which (r, d) rays leave the balls, to a relative precision."""
    radii = np.repeat(discs.flat_radii[:, None], len(rays), axis=1)
    rows, some = np.arange(len(radii)), discs
    for _ in range(EDGE_STEPS):
        points, _ = world.graph(some.feet, radii[rows, :, None] * rays)
        factor = _factor_to_edge(some, points, radii[rows])
        radii[rows] = np.minimum(radii[rows] * factor, some.radii[:, None])
        rows = rows[(np.abs(factor - 1) * _doubt(world, some) > precision[rows]).any(axis=1)]
        if not rows.size:
            break
        some = discs.take(rows)
    return radii


def _doubt(world: World, discs: Discs) -> Floats:
    """(b, 1): the share of a step to the edge that may be wrong, since M is no paraboloid."""
    lift = np.sqrt(discs.radii**2 - discs.flat_radii**2) / world.reach
    gentle = (discs.flat_radii / world.reach) ** 2 / 4 + lift / 2
    return (gentle * steepness(world, discs) ** 2)[:, None]


def _stretched(
    world: World, discs: Discs, rule: BallRule, radii: Floats, tight: bool
) -> tuple[Nodes, Floats]:
    """The nodes under z ↦ z·R(z), and by what share each disc's rim passes the edge."""
    d, rim = world.d, slice(-len(rule.rim), None)
    stretch = np.minimum(radii @ rule.stretch, discs.radii[:, None])
    points, density = world.graph(discs.feet, stretch[:, :, None] * rule.nodes)
    factor = _factor_to_edge(discs, points[:, rim], stretch[:, rim])
    cone = BALL_VOLUME[d] * density[:, rim] * stretch[:, rim] ** d * rule.rim
    density = BALL_VOLUME[d] * density * stretch ** (d - 1) * (radii @ rule.slope)
    weights = density * rule.weights
    weights[:, rim] += cone * (factor**d - 1)
    gap = np.abs(factor - 1)
    error = d * (cone * gap * (4 * gap + _doubt(world, discs) + 2 * tight)).sum(axis=1)
    away = points - discs.centres[:, None]
    inside = _dot(away, away).max(axis=1) < discs.radii**2 * (1 - 1e-14)
    error[~inside] = np.inf
    return Nodes(points, density, weights, error), 1 - factor.min(axis=1)


def _factor_to_edge(discs: Discs, points: Floats, lengths: Floats) -> Floats:
    """By what to scale the offsets of (b, r, n) points to reach the edge, were M a paraboloid."""
    chords = points - discs.feet.points[:, None]
    lift = (discs.centres - discs.feet.points)[:, :, None]
    quartic = np.maximum(_dot(chords, chords) - lengths**2, 0)
    quadratic = lengths**2 - 2 * (chords @ lift)[:, :, 0]
    constant = discs.flat_radii[:, None] ** 2
    root = quadratic + np.sqrt(quadratic**2 + 4 * quartic * constant)
    return np.sqrt(2 * constant / np.maximum(root, 1e-3 * constant))


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("brn,brn->br", left, right)
