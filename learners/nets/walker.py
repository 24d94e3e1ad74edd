"""What the three walking learners share: find a seed, grow a net, triangulate it."""

from abc import abstractmethod
from functools import partial

import numpy as np

from sqgame.geometry import Floats
from sqgame.protocol import Estimate, Learner, Routine, Rules

from ..estimators.seeding import find_seed
from .precision import sparingly
from .triangulation import triangulate
from .walking import Net, counting_rounds


class Walker(Learner):
    """A learner that differs from the others only in how it grows a net from a seed."""

    @abstractmethod
    def grow(self, rules: Rules, seed: Floats, rng: np.random.Generator) -> Routine[Net | None]:
        """A net of M from a point near it, or None to resign."""

    def play(self, rules: Rules, rng: np.random.Generator) -> Routine[Estimate | None]:
        return sparingly(partial(self._reconstruct, rng=rng), rules)

    def _reconstruct(self, rules: Rules, rng: np.random.Generator) -> Routine[Estimate | None]:
        seed, searching = yield from counting_rounds(find_seed(rules))
        if seed is None:
            return self.resign("It found no first point: τ hides the mass of every small region.")
        net = yield from self.grow(rules, seed, rng)
        if net is None:
            return self.resign("The ball about its first point holds too little mass beside τ.")
        estimate = triangulate(net.points, net.tangents, rules, rng)
        estimate.rounds = searching + net.rounds
        return estimate
