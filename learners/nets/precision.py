"""Ask for no more precision than a walk can use.

The referee works every mean out to τ/10, and may not be able to afford it where τ is a tiny share
of the mass. A query times τ/t is as good as that query at a tolerance of t, and as cheap.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from scipy.spatial import KDTree

from sqgame.geometry import Ball, Floats
from sqgame.protocol import Query, Routine, Rules

from ..estimators.scales import finest_tolerance, least_mass
from .relays import relayed, scaled

T = TypeVar("T")

WEIGHING = ("projection", "refit")
"""The labels of the queries whose first value is the mass of their ball."""

NEARBY = 2.5
"""In radii. The ball of the vertex from which a walk has stepped is centred within this."""

FALL = 2
"""The density is expected to fall by at most this factor from one ball to the next."""

REMEMBERED = 8
"""Rounds whose masses are kept. A walk steps from its newest vertices only."""


def sparingly(play: Callable[[Rules], Routine[T]], rules: Rules) -> Routine[T]:
    """Run `play` with its queries scaled down wherever τ is far finer than it needs.

    That is everywhere if τ is below `finest_tolerance`, and otherwise where M is much denser than
    f_min. In any other game the queries pass untouched.
    """
    finest = finest_tolerance(rules)
    if rules.tau < finest:
        routine = sparingly(play, replace(rules, tau=finest))
        return relayed(routine, partial(scaled, weights=rules.tau / finest))
    if _tolerances(rules, np.array(rules.f_max)) > rules.tau:
        return relayed(play(rules), _ByDensity(rules).ask)
    return play(rules)


class _ByDensity:
    """Scales each query on a ball to the density that was last seen beside it."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._centres: deque[Floats] = deque(maxlen=REMEMBERED)
        self._densities: deque[Floats] = deque(maxlen=REMEMBERED)

    def ask(self, queries: Sequence[Query]) -> Routine[list[Any]]:
        if not all(isinstance(query.within, Ball) for query in queries):
            return list((yield queries))
        balls = [cast(Ball, query.within) for query in queries]
        densities = self._recall(balls)
        if len(unknown := np.flatnonzero(np.isnan(densities))):
            densities[unknown] = yield from self._weigh([balls[row] for row in unknown])
        return (yield from self._ask_at(queries, densities))

    def _ask_at(self, queries: Sequence[Query], densities: Floats) -> Routine[list[Any]]:
        """The answers at these densities. A ball that proves too light for its scale is asked
        again, so no mass is noisier, for its size, than it would be at f_min."""
        rules = self._rules
        tolerances = _tolerances(rules, densities)
        answers = yield from scaled(queries, rules.tau / tolerances)
        rows = np.flatnonzero([query.label in WEIGHING for query in queries])
        if not len(rows):
            return answers
        balls = [cast(Ball, queries[row].within) for row in rows.tolist()]
        found = self._record(balls, np.array([answers[row][0] for row in rows]) - tolerances[rows])
        light = tolerances[rows] / rules.tau > found / rules.f_min
        if light.any():
            again = yield from self._ask_at([queries[row] for row in rows[light]], found[light])
            for row, answer in zip(rows[light], again, strict=True):
                answers[row] = answer
        return answers

    def _weigh(self, balls: list[Ball]) -> Routine[Floats]:
        """The balls' densities, to within f_min."""
        rules = self._rules
        tolerances = np.maximum([least_mass(rules, ball.radius) for ball in balls], rules.tau)
        queries = [Query(lambda x: np.ones(len(x)), ball, True, "mass") for ball in balls]
        masses = yield from scaled(queries, rules.tau / tolerances)
        return self._record(balls, np.array(masses) - tolerances)

    def _record(self, balls: list[Ball], masses: Floats) -> Floats:
        """Remember and return the densities of balls with these masses."""
        rules = self._rules
        least = np.array([least_mass(rules, ball.radius) for ball in balls])
        self._centres.appendleft(np.array([ball.centre for ball in balls]))
        self._densities.appendleft(np.clip(rules.f_min * masses / least, rules.f_min, rules.f_max))
        return self._densities[0]

    def _recall(self, balls: list[Ball]) -> Floats:
        """The density at the nearest ball on record, or NaN if none is nearby."""
        if not self._centres:
            return np.full(len(balls), np.nan)
        gaps, rows = KDTree(np.vstack(self._centres)).query([ball.centre for ball in balls])
        nearby = gaps <= NEARBY * np.array([ball.radius for ball in balls])
        return np.where(nearby, np.concatenate(self._densities)[rows], np.nan)


def _tolerances(rules: Rules, densities: Floats) -> Floats:
    """The tolerances for balls beside those of these densities."""
    return np.maximum(finest_tolerance(rules) * densities / (FALL * rules.f_min), rules.tau)
