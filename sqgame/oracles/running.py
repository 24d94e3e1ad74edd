"""The loop that drives a learner on an oracle's answers, and `run`, which checks both sides."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

import numpy as np

from ..errors import BadInput
from ..game.endings import Ending, MatchOver
from ..game.estimates import Interim, accepted
from ..game.queries import CheckedQuery, begin, checked, in_rounds, real_numbers
from ..loading.agents import LearnerLike, find_agent
from ..loading.scenario import stream
from ..protocol import Estimate, Learner, Query, Routine, Rules, T

Oracle: TypeAlias = Callable[[list[Query]], Sequence[Any]]
"""Any callable from one round's queries to their answers, in the same order."""


def drive(
    routine: Routine[T], oracle: Oracle, offer: Callable[[Estimate], object] = lambda _: None
) -> T:
    """Run a routine to its end on the oracle's answers. The estimates it yields go to `offer`."""
    rounds, answers = in_rounds(routine, offer), cast(Sequence[Any], None)
    while True:
        try:
            queries = rounds.send(answers)
        except StopIteration as finished:
            return cast(T, finished.value)
        answers = oracle(list(queries))


def run(learner: LearnerLike, oracle: Oracle, rules: Rules, seed: int = 0) -> Estimate | None:
    """Run a learner on an oracle's answers, with no world and no referee.

    Args:
        learner: A name such as `"rescaled"` or `"file.py:Class"`, a class, or an instance.
        oracle: Called once a round with a list of `Query`, it returns a list of their answers.
            An answer is a float, or an array with the query's number of values.
        rules: What the learner is told. The clock does not run: a learner may plan for a
            `deadline`, but is not held to it.
        seed: Seeds the learner's `rng`, as in `play`.

    Returns:
        The learner's estimate, or None if it resigns. Before a round that would pass
        `rules.budget` the run ends, with the latest estimate that the learner has yielded.

    Raises:
        BadInput: If an answer is missing, misshapen or not finite, if a query or the estimate is
            malformed, or if the budget ends the run before the learner has yielded an estimate.
    """
    if not callable(oracle):
        raise BadInput("An oracle is a callable from a list of Query to a list of answers.")
    if not isinstance(rules, Rules):
        raise BadInput(f"The rules must be a sqgame.Rules, not a {type(rules).__name__}.")
    if not isinstance(seed, int | np.integer):
        raise BadInput(f"The seed must be a whole number, not {seed!r}.")
    player = learner if isinstance(learner, Learner) else find_agent(learner, "learner").fresh()
    rng = stream(int(seed), "learner", type(player).__name__)
    interim = Interim(rules.n)
    try:
        returned = drive(begin(player, rules, rng), _CheckedOracle(oracle, rules), interim)
        return None if returned is None else accepted(returned, rules.n)
    except MatchOver as over:
        if over.ending.reason == "budget" and interim.latest is not None:
            return interim.latest
        raise BadInput(over.ending.message) from None


class _CheckedOracle:
    """An oracle that is asked well-formed queries within the budget, and must answer each."""

    def __init__(self, oracle: Oracle, rules: Rules) -> None:
        self.oracle, self.rules = oracle, rules
        self.rounds = self.queries = 0

    def __call__(self, queries: list[Query]) -> list[Any]:
        self.rounds += 1
        asked = checked(queries, self.rounds, self.rules)
        shapes = [_answer_shape(query, self.rules.n) for query in asked]
        self.queries += sum(map(math.prod, shapes))
        if self.rules.budget is not None and self.queries > self.rules.budget:
            message = (
                f"Round {self.rounds} would bring the queries to {self.queries:,}, past the budget"
                f" of {self.rules.budget:,}."
            )
            raise MatchOver(Ending("budget", message))
        answers = self.oracle(queries)
        listed = isinstance(answers, Sequence) or np.ndim(answers) > 0
        if not listed or len(answers) != len(asked):
            found = f"{len(answers):,} answers" if listed else f"a {type(answers).__name__}"
            raise BadInput(
                f"In round {self.rounds} the oracle returned {found}, not a list of {len(asked):,}."
            )
        return list(map(_read_answer, answers, asked, shapes))


def _answer_shape(query: CheckedQuery, n: int) -> tuple[int, ...]:
    query.try_at_centre(n)
    shape = query.answer_shape
    return tuple(shape) if isinstance(shape, list) else (shape,) if shape else ()


def _read_answer(answer: Any, query: CheckedQuery, shape: tuple[int, ...]) -> Any:
    """A copy, shaped as a referee gives it. A flat array will do, as from `Query.total`."""
    if (values := real_numbers(answer)) is None:
        fault = f"is a {type(answer).__name__} of no real numbers"
    elif shape != values.shape != (math.prod(shape),) and (values.ndim or math.prod(shape) > 1):
        fault = f"has shape {values.shape}, not {shape}"
    elif not np.isfinite(values).all():
        fault = "holds NaN or infinity"
    else:
        return values.reshape(shape) if shape else values.item()
    raise BadInput(f"The oracle's answer to {query.name} {fault}.")
