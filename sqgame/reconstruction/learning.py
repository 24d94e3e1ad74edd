"""Running a learner on a data set: its rules, and its share of the privacy budget."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Protocol

import numpy as np

from ..geometry.meshes import volumes
from ..learners.cloud import Cloud, PrivateCloud
from ..learners.estimators.scales import STEP, unit_ball_volume
from ..oracles.accounting import COUNTING
from ..oracles.private import Private
from ..oracles.running import run
from ..protocol import Estimate, Learner, Query, Rules

CHECKING = 0.15
"""The share of each record's privacy budget that is held back for the diagnostics."""

SCOUTING = 0.4
"""The share that finds a start and the volume for a learner that needs them."""

BALL, MOST_POINTS = 13, 20_000
"""A walking learner steps by the radius that holds so many points, out of at most so many."""

REACH = 3.3
"""In steps: the reach that it is told, unless the user gives one."""


class DataOracle(Protocol):
    """An oracle for means over `size` points of R^`n`, which lie within `radius` of the origin."""

    @property
    def n(self) -> int: ...
    @property
    def size(self) -> float: ...
    @property
    def radius(self) -> float: ...
    def __call__(self, queries: list[Query]) -> Sequence[Any]: ...


class Counted:
    """An oracle that counts its rounds and queries, and reports them after each round."""

    def __init__(self, oracle: DataOracle, show: Callable[[int, int], None]) -> None:
        self.oracle, self._show = oracle, show
        self.rounds = self.queries = 0

    def __call__(self, queries: list[Query]) -> Sequence[Any]:
        answers = self.oracle(queries)
        self.rounds += 1
        self.queries += sum(map(np.size, answers))
        self._show(self.rounds, self.queries)
        return answers


def needs_model(learner: Learner) -> bool:
    """Whether a learner was written for the game, and so relies on all of its rules."""
    return not isinstance(learner, Cloud | PrivateCloud)


def learn(
    learner: Learner, asked: Counted, d: int, reach: float | None, seed: int
) -> Estimate | str:
    """The learner's estimate, or why it gave up."""
    oracle, modelled = asked.oracle, needs_model(learner)
    scout = Cloud() if modelled else learner
    if isinstance(oracle, Private):
        oracle.hold_back(CHECKING)
        scout = PrivateCloud() if modelled else copy(learner)
        assert isinstance(scout, PrivateCloud)
        scout.budget = oracle.budget * (SCOUTING if modelled else 1 - CHECKING - COUNTING)
    unknown: dict[str, Any] = {"eps": 0.0, "f_min": 0.0, "f_max": math.inf, "lipschitz": math.inf}
    rules = Rules(
        oracle.n,
        d,
        1 / oracle.size,
        reach=reach or 0.0,
        radius=oracle.radius,
        start=None,
        **unknown,
    )
    found = _outcome(scout, asked, rules, seed)
    if not modelled or isinstance(found, str):
        return found
    return _outcome(learner, asked, _model(found, oracle, d, reach), seed)


def _outcome(learner: Learner, asked: Counted, rules: Rules, seed: int) -> Estimate | str:
    return run(learner, asked, rules, seed) or learner.why_resigned or "The learner gave up."


def _model(sketch: Estimate, oracle: DataOracle, d: int, reach: float | None) -> Rules:
    """The game's rules for a manifold like the sketch, at the scale that the data can bear."""
    vertices, simplices = sketch.vertices, sketch.simplices
    assert simplices is not None
    volume, size = float(volumes(vertices, simplices).sum()), min(oracle.size, MOST_POINTS)
    if isinstance(oracle, Private):
        assert reach is not None
        tau, eps = 1.75 * oracle.noise, reach / 12
    else:
        edge = float(np.median(volumes(vertices, simplices[:, :2])))
        step = max((BALL * volume / (size * unit_ball_volume(d))) ** (1 / d), edge)
        reach = reach or REACH * step
        tau, eps = 0.3 / size, (step / STEP) ** 2 / reach
    density, start = 1 / volume, vertices[len(vertices) // 2]
    return Rules(
        oracle.n,
        d,
        tau,
        eps,
        reach,
        0.8 * density,
        1.25 * density,
        density / reach,
        oracle.radius,
        start,
    )
