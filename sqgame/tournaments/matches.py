"""One scheduled match as a job for a worker, and that job's outcome as data for the store."""

import io
import sys
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import BadInput
from ..game.result import Result
from ..game.turns import Turn
from ..loading.agents import Agent
from ..loading.match import Match
from ..loading.shapes import shape_fingerprint
from ..matches.playing import forfeit, match_job, play_here
from ..workers.serving import uncharged
from ..workers.worker import Job, WorkerLost
from .rows import Played, publishable, result_fields
from .schedule import Fixture
from .showcase import is_measured_loss


def job_of(fixture: Fixture, view: bool = False, view_if_lost: bool = False) -> Job:
    """The job that plays `fixture`, and draws it if asked to."""
    play = partial(_play, fixture.case.file_digest, view, view_if_lost)
    return match_job(fixture.match(), play)


def played_from(fixture: Fixture, outcome: Played | WorkerLost) -> Played:
    """What to keep of that job's outcome."""
    if isinstance(outcome, WorkerLost):
        workers_fault = outcome.turn is Turn.REFEREE and outcome.cause == "died"
        outcome = Played(result_fields(forfeit(fixture.match(), outcome)), final=not workers_fault)
    message = publishable(outcome.fields["message"])
    return replace(outcome, fields=outcome.fields | {"message": message})


def _play(file_digest: str, view: bool, view_if_lost: bool, match: Match) -> Played:
    shape = match.settings.shape
    with uncharged():
        if file_digest and shape_fingerprint(shape) != file_digest:
            raise BadInput(f"{shape} has changed since the run began. Run it again to go on.")
        _unpack(match.learner)
        _unpack(match.adversary)
    result = play_here(match)
    fields = result_fields(result)
    wanted = view or (view_if_lost and is_measured_loss(fields))
    return Played(fields, _view(result) if wanted and result.hausdorff else None)


def _unpack(agent: Agent) -> object:
    """A worker that lacks an agent's imports stops the run: the agent has lost no match."""
    try:
        return agent.origin.contents
    except (ImportError, BadInput) as error:
        raise BadInput(
            f"A worker cannot load {agent.name}: {error}. Install what it imports wherever the"
            " workers run, then run again."
        ) from None


def _view(result: Result) -> bytes | None:
    with uncharged():
        from ..reporting.scene3d.views import view_of

        file = io.BytesIO()
        try:
            np.savez_compressed(file, allow_pickle=False, **view_of(result))
        except Exception as error:  # Whether a match is drawn must not change its result.
            print(f"An estimate of {result.learner} cannot be drawn: {error!r}", file=sys.stderr)
            return None
        return file.getvalue()
