"""The reasons for which a match ends, and how an agent's exception is charged to it."""

import traceback
from typing import Literal, NamedTuple, TypeAlias

from ..errors import is_interrupt

AGENT_ERRORS = (Exception, SystemExit)
"""What an agent may raise at its own cost. Ctrl-C is the user's, and passes through."""


Role: TypeAlias = Literal["learner", "adversary"]
Outcome: TypeAlias = Literal["win", "loss", "void"]


class Reason(NamedTuple):
    """`outcome` is the learner's. `at_fault` is the agent that broke its contract, if one did."""

    outcome: Outcome
    meaning: str
    at_fault: Role | None = None


REASONS = {
    "within-eps": Reason("win", "the estimate is within ε"),
    "too-far": Reason("loss", "the estimate is farther than ε"),
    "resigned": Reason("loss", "the learner resigned"),
    "budget": Reason("loss", "the learner ran out of queries"),
    "deadline": Reason("loss", "the learner missed the deadline"),
    "timeout": Reason("loss", "the learner ran out of time", "learner"),
    "foul": Reason("loss", "the learner broke a rule", "learner"),
    "crash": Reason("loss", "the learner crashed", "learner"),
    "work-limit": Reason("loss", "a query was too costly to answer", "learner"),
    "adversary-foul": Reason("void", "the adversary broke a rule", "adversary"),
    "adversary-crash": Reason("void", "the adversary crashed", "adversary"),
    "undecided": Reason("void", "the referee could not decide"),
}

LIMITS = ("budget", "deadline")
"""The reasons that cut a learner short, and leave its latest interim estimate to be scored."""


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
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames)
    return MatchOver(Ending(reason, "".join(lines).rstrip()))
