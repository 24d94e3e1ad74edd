"""Independent Laplace noise on every answer. It keeps no account of privacy, as `private` does."""

import math

from sqgame.game.adversary import Adversary, Ask, by_round
from sqgame.geometry import Floats


class Laplace(Adversary):
    """Adds Laplace noise with scale·τ as its scale. Not strict."""

    strict = False

    def __init__(self, scale: float = 1.0) -> None:
        if not (isinstance(scale, int | float) and 0 <= scale < math.inf):
            raise ValueError(f"scale must be a number, 0 or more, not {scale!r}")
        self.scale = scale

    @by_round
    def answer(self, ask: Ask) -> Floats:
        return self.rng.laplace(ask.mean, self.scale * self.rules.tau)
