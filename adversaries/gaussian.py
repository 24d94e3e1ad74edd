"""Independent Gaussian noise on every answer. It keeps no account of privacy, as `private` does."""

import math

from sqgame.game.adversary import Adversary, Ask, by_round
from sqgame.geometry import Floats


class Gaussian(Adversary):
    """Adds Gaussian noise with standard deviation sigma·τ. Not strict."""

    strict = False

    def __init__(self, sigma: float = 1.0) -> None:
        if not (isinstance(sigma, int | float) and 0 <= sigma < math.inf):
            raise ValueError(f"sigma must be a number, 0 or more, not {sigma!r}")
        self.sigma = sigma

    @by_round
    def answer(self, ask: Ask) -> Floats:
        return self.rng.normal(ask.mean, self.sigma * self.rules.tau)
