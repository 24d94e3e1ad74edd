"""An adversary whose errors all tell one false story."""

import math

import numpy as np

from sqgame.game.adversary import Adversary, Ask, by_round
from sqgame.geometry import Floats
from sqgame.lower_bounds.packings import packed_centres
from sqgame.protocol import Rules
from sqgame.worlds.placement import Embedded
from sqgame.worlds.world import World


def shifted(world: World, rules: Rules, gap: float, rng: np.random.Generator) -> World:
    """Moved by `gap` along a normal at a random point."""
    return world.moved(gap * world.normals(world.sample(1, rng), rng)[0])


def tilted(world: World, rules: Rules, gap: float, rng: np.random.Generator) -> World:
    """Turned about a random point, tangent towards normal, by `gap` for each reach from it."""
    pivot = world.sample(1, rng)
    plane = np.vstack([world.nearest(pivot).tangents[:, 0], world.normals(pivot, rng)])
    cos, sin = math.cos(gap / rules.reach), math.sin(gap / rules.reach)
    turn = np.eye(world.n) + plane.T @ np.array([[cos - 1, sin], [-sin, cos - 1]]) @ plane
    return Embedded(world, turn, (pivot - pivot @ turn)[0])


def rippled(world: World, rules: Rules, gap: float, rng: np.random.Generator) -> World:
    """Covered in bumps of height `gap`, which are about as curved as the declared reach allows."""
    width = min(math.sqrt(6 * gap * rules.reach), world.reach)
    centres = packed_centres(world, rules, width, rng)
    return world.bumped(centres, min(gap, width / 6) * world.normals(centres, rng), width)


KINDS = {"shift": shifted, "tilt": tilted, "ripple": rippled}


class Decoy(Adversary):
    """Pulls every answer, as far as τ allows, towards its mean under a second manifold.

    It stands by the true world alone. The second is the true one under a `kind` of change,
    "shift", "tilt" or "ripple", by `gap` times ε.
    """

    def __init__(self, kind: str = "shift", gap: float = 8.0) -> None:
        if kind not in list(KINDS):
            raise ValueError(f"Unknown kind {kind!r}. Choose from: {', '.join(KINDS)}.")
        if not 0 < gap < math.inf:
            raise ValueError(f"gap must be a positive number, not {gap!r}.")
        self.kind, self.gap = kind, gap

    def open(self, world: World, rules: Rules, rng: np.random.Generator) -> list[World]:
        self.decoy = KINDS[self.kind](world, rules, self.gap * rules.eps, rng)
        return [world]

    @by_round
    def answer(self, ask: Ask) -> Floats:
        return ask.towards(self.decoy)
