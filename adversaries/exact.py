"""The baseline that is no adversary at all."""

from sqgame.game.adversary import Adversary, Ask, by_round
from sqgame.geometry import Floats


class Exact(Adversary):
    """Answers the true mean."""

    @by_round
    def answer(self, ask: Ask) -> Floats:
        return ask.mean
