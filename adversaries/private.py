"""The oracle that a data set gives under differential privacy."""

import numpy as np

from sqgame.game.adversary import Ask
from sqgame.geometry import Floats
from sqgame.oracles.accounting import BUDGET, NoisyMeans, noise_scale
from sqgame.protocol import Rules
from sqgame.worlds.world import World

from .sample import Sample


class Private(Sample):
    """Answers from `size` records at (epsilon, delta)-privacy for the whole match. Not strict.

    The accounts and the scale of the noise are those of `sqgame.oracles.Private`. The noise is
    seeded, so that a match can be repeated, and therefore protects nothing.
    """

    def __init__(
        self, size: float = 100_000, epsilon: float = 1, delta: float = 1e-6, budget: float = BUDGET
    ) -> None:
        super().__init__(size)
        self.epsilon, self.delta, self.budget = epsilon, delta, budget
        self.scale = noise_scale(epsilon, delta, budget)

    def open(self, world: World, rules: Rules, rng: np.random.Generator) -> list[World]:
        points = world.sample(self.size, rng)
        self.means = NoisyMeans(
            points, self.budget, lambda sums: rng.normal(sums, self.scale).round()
        )
        return [world]

    def answer(self, ask: Ask) -> Floats:
        return np.ravel(self.means.answer(ask.query))
