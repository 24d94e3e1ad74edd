"""The blind replay: a learner must reach its estimate again from the answers alone."""

import numpy as np

from ..geometry import Bools, Floats
from ..protocol import Estimate, Learner, Query, Rules
from .endings import AGENT_ERRORS, MatchOver
from .estimates import accepted
from .match import begin
from .queries import as_queries, query_name
from .transcript import Transcript, region_sketch

REPLAY_SLACK = 1e-6
"""In units of ε. Two processes may round differently, and so small a change wins nothing."""


def blind_difference(
    learner: Learner,
    rules: Rules,
    rng: np.random.Generator,
    transcript: Transcript,
    estimate: Estimate,
) -> str | None:
    """Play on the recorded answers, calling no function. Say how the play differs, if it does."""
    try:
        return _first_difference(learner, rules, rng, transcript, estimate)
    except MatchOver as over:
        return f"it fouled ({over.ending.message.rstrip('.')})"
    except AGENT_ERRORS as error:
        return f"it raised {type(error).__name__}: {error}"


def _first_difference(
    learner: Learner,
    rules: Rules,
    rng: np.random.Generator,
    transcript: Transcript,
    estimate: Estimate,
) -> str | None:
    def differs(again: Floats, before: Floats) -> Bools:
        slack = REPLAY_SLACK * rules.eps
        return ~np.isclose(again, before, rtol=1e-12, atol=slack, equal_nan=True)

    routine = begin(learner, rules, rng)
    answers = None
    for record in transcript.rounds():
        try:
            asked = routine.send(answers)
        except StopIteration:
            return f"it stopped before round {record.number}"
        queries = as_queries(asked, record.number)
        if len(queries) != len(record.labels):
            return f"it asked a different number of queries in round {record.number}"
        moved = differs(np.array([region_sketch(q.within) for q in queries]), record.regions)
        if moved.any():
            index = int(moved.argmax())
            return f"it moved {query_name(record.number, index, record.labels[index])}"
        answers = record.split(record.answers)
        if isinstance(asked, Query):
            (answers,) = answers
    try:
        routine.send(answers)
    except StopIteration as finished:
        if finished.value is None:
            return "it resigned"
        again = accepted(finished.value, rules.n)
        same = (
            again.vertices.shape == estimate.vertices.shape
            and not differs(again.vertices, estimate.vertices).any()
            and np.array_equal(np.asarray(again.simplices), np.asarray(estimate.simplices))
        )
        return None if same else "it returned another estimate"
    return "it asked for an extra round"


def unfair_message(difference: str) -> str:
    return (
        f"Played again on the same answers, with no function called, {difference}. Either the"
        " learner keeps points that its functions see, or it uses randomness not drawn from `rng`."
        " The order of a set of strings is such randomness, and the replay imports modules afresh."
    )
