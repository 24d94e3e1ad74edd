"""Playing a match in a worker, under the time and memory limits of its settings."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial
from typing import Any

from ..game.result import Result
from ..game.turns import Turn
from .playing import Match, run_match, unplayed
from .scenario import build
from .serving import emit, start_clock, stop_clock, turn_cell
from .settings import Settings
from .worker import Job, Worker, WorkerLost, job_for


def play_limited(
    match: Match,
    worker: Worker | None = None,
    record: bool = True,
    on_event: Callable[[Any], object] | None = None,
) -> Result:
    """Play `match` in `worker`, or in a new one. `on_event` observes it from this process."""
    job = match_job(match, partial(play_here, match, record, on_event is not None))
    with Worker() if worker is None else nullcontext(worker) as chosen:
        try:
            return chosen.run(job, on_event)
        except WorkerLost as lost:
            return forfeit(match, lost)


def match_job(match: Match, task: Callable[[], object]) -> Job:
    """The job that runs `task`, which plays `match`, under that match's limits."""
    return job_for(
        task,
        timeout=match.settings.timeout,
        memory_gb=match.settings.memory,
        prepare=partial(_prepare, match.settings),
        isolated=not (match.learner.builtin and match.adversary.builtin),
    )


def play_here(match: Match, record: bool = False, observed: bool = False) -> Result:
    """Inside a worker, play `match` and keep the owner told whose turn it is."""
    return run_match(match, [emit] if observed else [], turn_cell(), record)


def forfeit(match: Match, lost: WorkerLost) -> Result:
    """The result of a match whose worker was lost, charged to whoever was running."""
    reason = {
        Turn.LEARNER: "timeout" if lost.cause == "timeout" else "crash",
        Turn.ADVERSARY: "adversary-crash",
        Turn.REFEREE: "undecided",
    }[lost.turn]
    ending = "" if lost.detail.endswith("\n") else "."
    return unplayed(match, reason, f"The {lost.turn.name.lower()} {lost.detail}{ending}")


def _prepare(settings: Settings) -> None:
    _keep_compiling_off_the_clock()
    build(settings)


@cache
def _keep_compiling_off_the_clock() -> None:
    from numba.core import event

    class Compiling(event.Listener):
        def on_start(self, _: event.Event) -> None:
            stop_clock()

        def on_end(self, _: event.Event) -> None:
            start_clock()

    # Numba holds this lock both to compile and to read its cache.
    event.register("numba:compiler_lock", Compiling())
