"""A round's means: each distinct region goes to the cheapest method that can settle it."""

from collections.abc import Sequence

import numpy as np

from ...geometry import Ball, Floats
from ..world import World
from .balls import ball_means
from .cells import whole_patches
from .integrand import Integrand, WorkLimit
from .rules import cube_rule


def means(worlds: Sequence[World], integrands: Sequence[Integrand], tau: float) -> list[Floats]:
    """For each integrand, its (len(worlds), k) means, each within tau/10 of the truth."""
    groups: dict[int, tuple[Ball, list[int]]] = {}
    for i, integrand in enumerate(integrands):
        region = integrand.within
        if isinstance(region, Ball) and region.radius <= min(w.reach for w in worlds) / 2:
            groups.setdefault(id(region), (region, []))[1].append(i)
    rows = []
    for world in worlds:
        found = ball_means(world, list(groups.values()), integrands, tau) if groups else {}
        rows.append(
            [found[i] if i in found else _dense(world, f, i) for i, f in enumerate(integrands)]
        )
    return [np.array(row) for row in zip(*rows, strict=True)]


def _dense(world: World, integrand: Integrand, index: int) -> Floats:
    if integrand.within is not None:
        raise WorkLimit(index)
    cells, rule = whole_patches(world), cube_rule(world.d)
    cells = cells.divided(np.ceil(cells.sides / world.reach * 3).astype(int))
    points, density = cells.evaluate(world, rule.nodes)
    return (density * rule.weights).ravel() @ integrand.values(points.reshape(-1, world.n))
