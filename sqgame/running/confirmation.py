"""Confirming a win by the blind replay, in a worker that holds no world."""

import tempfile
from pathlib import Path

from ..game.fair_play import blind_difference, unfair_message
from ..game.result import Result
from ..game.transcript import Transcript
from ..protocol import Estimate, Rules
from .agents import Agent
from .scenario import stream
from .worker import WorkerLost, call_elsewhere


def confirm(learner: Agent, result: Result, seconds: float) -> None:
    """Turn a win into a foul unless `learner`, as it was before the match, repeats it blind."""
    assert result.transcript is not None and result.estimate is not None
    with tempfile.TemporaryDirectory(prefix="sqgame-") as folder:
        path = Path(folder) / "transcript"
        result.transcript.save(path)
        arguments = (learner, result.rules, result.seed, path, result.estimate)
        try:
            # A learner that waits for points may wait for ever, and an honest one is quicker blind.
            difference = call_elsewhere(_replay, *arguments, timeout=60 + 10 * seconds)
        except WorkerLost as lost:
            difference = f"it {lost.detail.strip().splitlines()[-1]}"
    if difference is not None:
        result.reason, result.message = "foul", unfair_message(difference)


def _replay(learner: Agent, rules: Rules, seed: int, path: Path, estimate: Estimate) -> str | None:
    rng = stream(seed, "learner", learner.class_name)
    return blind_difference(learner.fresh(), rules, rng, Transcript.open(path), estimate)
