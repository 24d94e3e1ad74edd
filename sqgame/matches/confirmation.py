"""Confirming a win by the blind replay, in a worker that holds no world."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from ..errors import BadInput
from ..game.fair_play import blind_difference, unfair_message
from ..game.result import Result
from ..game.transcript import Transcript
from ..loading.agents import Agent
from ..loading.pickling import dumps
from ..loading.scenario import stream
from ..protocol import Estimate, Rules
from ..workers.worker import WorkerLost, call_elsewhere


class _Streak(NamedTuple):
    """A live learner's matches since its user last changed it."""

    first: Agent
    seeds: set[int]
    last_state: bytes


_streaks: dict[str, _Streak] = {}


@contextmanager
def witnessing(learner: Agent, seed: int) -> Iterator[Agent | None]:
    """Around a match, the learner as it was before it could have seen this seed's world.

    The package's own learners are replayed by its tests, and need no witness.
    """
    if learner.builtin:
        yield None
        return
    before = replace(learner, origin=learner.origin.sealed())
    # A global in a notebook outlives a match, and may hold points from the last play of this seed.
    streak = _streaks.pop(learner.class_name, None)
    if streak is None or streak.last_state != _state(before):
        streak = _Streak(before, set(), b"")
    yield streak.first if seed in streak.seeds else before
    with suppress(BadInput):
        after = _state(replace(learner, origin=learner.origin.sealed()))
        _streaks[learner.class_name] = _Streak(streak.first, streak.seeds | {seed}, after)


def _state(sealed: Agent) -> bytes:
    return hashlib.sha256(dumps(sealed)).digest()


def confirm(learner: Agent, result: Result, seconds: float) -> None:
    """Turn a win into a foul unless `learner`, as it was before the match, repeats it blind."""
    assert result.transcript is not None and result.estimate is not None
    arguments = (learner, result.rules, result.seed, result.transcript, result.estimate)
    try:
        # A learner that waits for points may wait for ever, and an honest one is quicker blind.
        difference = call_elsewhere(_replay, *arguments, timeout=60 + 10 * seconds)
    except WorkerLost as lost:
        *traceback, last = lost.detail.strip().splitlines()
        difference = f"it raised {last}" if traceback else f"it {last}"
    if difference is not None:
        result.reason, result.message = "foul", unfair_message(difference)


def _replay(
    learner: Agent, rules: Rules, seed: int, transcript: Transcript, estimate: Estimate
) -> str | None:
    rng = stream(seed, "learner", learner.class_name)
    return blind_difference(learner.fresh(), rules, rng, transcript, estimate)
