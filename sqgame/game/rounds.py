"""One round as the referee sees it: true means, legal intervals, and the audit of the answers."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ..geometry import Floats
from ..integration import Integrand, WorkLimit, means
from ..protocol import Query, Rules
from ..worlds.world import World
from .adversary import LEEWAY, Ask
from .endings import Ending, MatchOver, adversary_foul
from .queries import CheckedQuery, OffTruth, checked, lent, real_numbers
from .transcript import RoundRecord, region_sketch


class Round:
    """A round's queries with their means. Arrays run over all its scalar queries, end to end."""

    def __init__(
        self, number: int, queries: list[Query], truths: Sequence[World], rules: Rules
    ) -> None:
        self.number, self.queries, self.rules = number, queries, rules
        self.checked = checked(queries, number, rules)
        found = self._means(truths, self.checked) if queries else []
        by_truth = np.concatenate([np.empty((len(truths), 0)), *found], axis=1)
        self.ends = list(accumulate((mean.shape[1] for mean in found), initial=0))
        self.mean: Floats = by_truth[0]
        self.low: Floats = by_truth.max(axis=0) - LEEWAY * rules.tau
        self.high: Floats = by_truth.min(axis=0) + LEEWAY * rules.tau
        self._elsewhere: dict[World, list[Floats] | None] = {}

    @property
    def size(self) -> int:
        return self.ends[-1]

    def _means(
        self, worlds: Sequence[World], integrands: Sequence[Integrand], first: int = 0
    ) -> list[Floats]:
        """The means of the round's queries from number `first` on."""
        try:
            return means(worlds, integrands, self.rules.tau, self.number)
        except WorkLimit as limit:
            query = self.checked[first + limit.index]
            message = f"The referee cannot afford {query.name}. {limit}{_hint(query, worlds[0])}"
            raise MatchOver(Ending("work-limit", message)) from None

    def asks(self) -> list[Ask]:
        """The adversary gets copies, so that it cannot move the interval that it is held to."""
        mean, low, high = self.mean.copy(), self.low.copy(), self.high.copy()
        queries = [lent(query, self.rules.n) for query in self.checked]
        return [
            Ask(query, self.number, mean[a:b], low[a:b], high[a:b], partial(self._mean_under, i))
            for i, (query, (a, b)) in enumerate(zip(queries, pairwise(self.ends), strict=True))
        ]

    def _mean_under(self, index: int, world: World) -> Floats:
        # A world that is asked about twice will be asked about again, and a batch is far cheaper.
        if world not in self._elsewhere:
            self._elsewhere = dict([*self._elsewhere.items()][-7:]) | {world: None}
            return self._means([world], [OffTruth(self.checked[index])], index)[0][0]
        batch = self._elsewhere[world]
        if batch is None:
            batch = self._means([world], [OffTruth(query) for query in self.checked])
            self._elsewhere[world] = batch
        return batch[index][0].copy()

    def read_answer(self, index: int, answer: Any) -> Floats:
        """An answer as an array of k."""
        k = self.ends[index + 1] - self.ends[index]
        if (values := real_numbers(answer)) is None:
            fault = f"is a {type(answer).__name__} of no real numbers"
        elif values.shape == (k,) or (k == 1 and values.ndim == 0):
            return values.reshape(k)
        else:
            fault = f"has shape {values.shape}, not ({k},)"
        raise adversary_foul(f"The answer to {self.checked[index].name} {fault}.")

    def audit(self, answers: Floats, strict: bool) -> int:
        """Count the answers outside their intervals, of which a strict adversary may have none."""
        if not np.isfinite(answers).all():
            entry = int(np.isfinite(answers).argmin())
            raise adversary_foul(f"The answer to {self._name(entry)} is {answers[entry]}.")
        # An end of the interval, computed another way, may differ in its last bits.
        slack = 4 * np.finfo(float).eps
        outside = (answers < self.low - slack) | (answers > self.high + slack)
        if strict and outside.any():
            entry = int(outside.argmax())
            low, high = self.low[entry], self.high[entry]
            if low > high:
                raise adversary_foul(f"No answer to {self._name(entry)} fits all of the truths.")
            raise adversary_foul(
                f"The answer to {self._name(entry)} is {answers[entry]:.15g}, outside"
                f" [{low:.15g}, {high:.15g}]."
            )
        return int(outside.sum())

    def _name(self, entry: int) -> str:
        return self.checked[int(np.searchsorted(self.ends, entry, side="right")) - 1].name

    def record(self, answers: Floats, clock: float) -> RoundRecord:
        return RoundRecord(
            number=self.number,
            clock=clock,
            labels=[query.label for query in self.checked],
            widths=[query.answer_shape for query in self.checked],
            regions=np.array([region_sketch(query.within) for query in self.checked]),
            means=self.mean,
            answers=answers,
        )


def _hint(query: CheckedQuery, world: World) -> str:
    """A pointer to `smooth`, but only for a function that varies as no indicator does."""
    if query.smooth:
        return ""
    middle = world.project((query.within.centre if query.within else np.zeros(world.n))[None])
    steps = np.linspace(0, 1e-3 * world.reach, 16)[:, None] * world.nearest(middle).tangents.sum(
        axis=1
    )
    points = world.project(middle + steps)
    points = points[query.within.contains(points)] if query.within else points
    if len(points) < len(steps) or len(np.unique(query.unjudged(points), axis=0)) < len(steps) / 2:
        return ""
    return " If it has no feature finer than 1% of its region, declare it `smooth`."
