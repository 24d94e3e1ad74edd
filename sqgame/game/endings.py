"""How a match ends early, and how an agent's exception is charged to it."""

import traceback
from typing import NamedTuple

from ..errors import is_interrupt

AGENT_ERRORS = (Exception, SystemExit)
"""What an agent may raise at its own cost. Ctrl-C is the user's, and passes through."""


class Ending(NamedTuple):
    reason: str
    message: str = ""


class MatchOver(BaseException):
    """Carries an ending out of nested calls, past any agent's `except Exception`."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending)
        self.ending = ending


def foul(message: str) -> MatchOver:
    return MatchOver(Ending("foul", message))


def adversary_foul(message: str) -> MatchOver:
    return MatchOver(Ending("adversary-foul", message))


def crash(error: BaseException, reason: str = "crash") -> MatchOver:
    """The ending for an agent's exception, with its traceback less the referee's calling frames."""
    if is_interrupt(error):
        raise KeyboardInterrupt from None
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames)
    return MatchOver(Ending(reason, "".join(lines).rstrip()))
