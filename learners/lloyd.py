"""The baseline from vector quantisation."""

import numpy as np

from sqgame.protocol import Estimate, Learner, Routine, Rules

from .nets.clustering import clustered


class Lloyd(Learner):
    """A baseline: k-means, with more and more centres, which it then joins into a mesh.

    It starts from one centre and splits cells, as Linde, Buzo and Gray do, so it needs no point
    of M and no k. A cell costs 2n queries a step.
    """

    def play(self, rules: Rules, rng: np.random.Generator) -> Routine[Estimate | None]:
        return clustered(rules, rng)
