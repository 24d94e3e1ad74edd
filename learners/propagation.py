"""The paper's learner."""

from functools import partial

import numpy as np

from sqgame.geometry import Floats
from sqgame.protocol import Routine, Rules

from .estimators.low_rank import SOLVERS
from .estimators.projection import project
from .estimators.tangents import PauliSensor, default_sensor, tangent
from .nets.walker import Gait, Walker, papers_gait
from .nets.walking import Net, walk


class Propagation(Walker):
    """The paper's learner: a walk, with tangents recovered from O(dn) Pauli queries.

    It reaches ε ~ τ^(2/(d+1)). `solver` is "fast", or "cvxpy" for the reference solution of the
    same nuclear-norm program.
    """

    def __init__(self, solver: str = "fast") -> None:
        if solver not in list(SOLVERS):
            raise ValueError(f"Unknown solver {solver!r}. Choose from: {', '.join(SOLVERS)}.")
        self.solver = solver

    def gait(self, rules: Rules) -> Gait:
        return papers_gait(rules, default_sensor(rules.n, rules.d))

    def grow(self, rules: Rules, seed: Floats, rng: np.random.Generator) -> Routine[Net]:
        sensor = PauliSensor(rules.n, rules.d, rng, SOLVERS[self.solver])
        return (yield from walk(rules, seed, project, partial(tangent, sensor=sensor)))
