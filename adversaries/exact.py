"""The baseline that is no adversary at all."""

from sqgame.game.adversary import Adversary, Ask
from sqgame.geometry import Floats


class Exact(Adversary):
    """Answers the true mean."""

    def answer(self, ask: Ask) -> Floats:
        return ask.mean
