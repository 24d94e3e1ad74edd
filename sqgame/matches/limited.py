"""Playing a match in a worker, under the time and memory limits of its settings."""

import pickle
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, lru_cache, partial

from ..game.result import Result
from ..game.turns import Turn
from ..loading.agents import Agent
from ..loading.pickling import dumps
from ..loading.scenario import build
from ..loading.settings import Settings
from ..workers.serving import TURN, emit, start_clock, stop_clock, turn_cell
from ..workers.worker import Job, Worker, WorkerLost, job_for
from .playing import Match, run_match, unplayed
from .progress import Coverage, Progress


def play_limited(
    match: Match,
    worker: Worker | None = None,
    record: bool = True,
    on_event: Callable[[Progress], object] | None = None,
) -> Result:
    """Play `match` in `worker`, or in a new one. `on_event` is told of each round."""
    job = match_job(match, partial(play_here, record=record, observed=on_event is not None))
    with Worker() if worker is None else nullcontext(worker) as chosen:
        try:
            return chosen.run(job, on_event)
        except WorkerLost as lost:
            return forfeit(match, lost)


def match_job(match: Match, play: Callable[[Match], object]) -> Job:
    """The job that calls `play(match)` under that match's limits."""
    settings = dumps(match.settings)
    return job_for(
        partial(_assembled, play, settings, match.learner, match.adversary, match.seed),
        timeout=match.settings.timeout,
        memory_gb=match.settings.memory,
        prepare=partial(_prepared, settings),
        isolated=not (match.learner.builtin and match.adversary.builtin),
    )


def play_here(match: Match, record: bool = False, observed: bool = False) -> Result:
    """Inside a worker, play `match` and keep the owner told whose turn it is."""
    try:
        return run_match(match, [Coverage(emit)] if observed else [], turn_cell(), record)
    except Exception:
        turn_cell()[TURN] = Turn.REFEREE  # An agent's exception would have become a result.
        raise


def forfeit(match: Match, lost: WorkerLost) -> Result:
    """The result of a match whose worker was lost, charged to whoever was running."""
    reason = {
        Turn.LEARNER: "timeout" if lost.cause == "timeout" else "crash",
        Turn.ADVERSARY: "adversary-crash",
        Turn.REFEREE: "undecided",
    }[lost.turn]
    ending = "" if lost.detail.endswith("\n") else "."
    message = f"The {lost.turn.name.lower()} {lost.detail}{ending}"
    return replace(unplayed(match, reason, message), seconds=lost.seconds)


def _assembled(
    play: Callable[[Match], object], settings: bytes, learner: Agent, adversary: Agent, seed: int
) -> object:
    return play(Match(_unpacked(settings), learner, adversary, seed))


def _prepared(settings: bytes) -> tuple[int, float]:
    """Build the scenario and its floors in the server, for all the matches that share them."""
    _keep_compiling_off_the_clock()
    scenario = build(_unpacked(settings))
    return scenario.floor, scenario.eps_floor


@lru_cache(maxsize=16)
def _unpacked(settings: bytes) -> Settings:
    # A shape given as an object is cached by identity, so it must be unpickled only once.
    return pickle.loads(settings)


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
