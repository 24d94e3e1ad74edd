"""Random answers inside the legal interval."""

import numpy as np

from sqgame.game.adversary import Adversary, Ask, by_round
from sqgame.geometry import Floats


class Noise(Adversary):
    """Answers at random: anywhere in the interval (kind=uniform) or at an end (kind=corners)."""

    def __init__(self, kind: str = "uniform") -> None:
        if kind not in ("uniform", "corners"):
            raise ValueError(f"kind must be uniform or corners, not {kind!r}")
        self.kind = kind

    @by_round
    def answer(self, ask: Ask) -> Floats:
        draws = self.rng.random(len(ask.mean))
        if self.kind == "corners":
            return np.where(draws < 0.5, ask.low, ask.high)
        return ask.low + draws * (ask.high - ask.low)
