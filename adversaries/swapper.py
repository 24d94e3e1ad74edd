"""Le Cam's two hypotheses (Theorem G.1)."""

import numpy as np

from sqgame.game.adversary import Adversary, Ask, by_round
from sqgame.geometry import Floats
from sqgame.lower_bounds.floors import swapped_bump
from sqgame.lower_bounds.packings import free_points
from sqgame.protocol import Rules
from sqgame.worlds.world import World


class Swapper(Adversary):
    """Stands by two worlds, with one bump in and out, and answers midway between them.

    The bump's mass is below τ, so one transcript fits both. They lie twice its height apart, so
    no learner wins when ε is below that height, the `eps_floor`.
    """

    def open(self, world: World, rules: Rules, rng: np.random.Generator) -> list[World]:
        bump = swapped_bump(world, rules)
        if bump is None or not bump.playable(rules):
            return [world]
        centre = free_points(world, rules, bump.width, 8, rng)[:1]
        vector = bump.height * world.normals(centre, rng)
        return [world.bumped(centre, sign * vector, bump.width) for sign in (1, -1)]

    @by_round
    def answer(self, ask: Ask) -> Floats:
        return (ask.low + ask.high) / 2
