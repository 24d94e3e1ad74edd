"""sqgame: reconstruct a hidden manifold from statistical queries that an adversary answers."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .describe.bounds import bound as bound
    from .describe.inspection import inspect as inspect
    from .describe.listing import list as list
    from .errors import BadInput as BadInput
    from .game.adversary import Adversary as Adversary
    from .game.adversary import Ask as Ask
    from .game.result import Result as Result
    from .game.transcript import Transcript as Transcript
    from .geometry import Ball as Ball
    from .geometry import Box as Box
    from .geometry import Grid as Grid
    from .geometry import Voronoi as Voronoi
    from .lower_bounds.floors import narrowest_bump as narrowest_bump
    from .matches.recordings import load as load
    from .matches.replay import replay as replay
    from .matches.single import play as play
    from .oracles.running import run as run
    from .protocol import Estimate as Estimate
    from .protocol import Learner as Learner
    from .protocol import Query as Query
    from .protocol import Rules as Rules
    from .protocol import together as together
    from .reporting.scene3d.pictures import picture as picture
    from .testing.search import stress as stress
    from .tournaments.frontiers.search import frontier as frontier
    from .tournaments.publishing import report as report
    from .tournaments.runs import tournament as tournament
    from .worlds.polynomial.formula import Formula as Formula
    from .worlds.world import World as World

# Python started in a clone imports this folder, and the plug-ins are in the installed one.
__path__ = extend_path(__path__, __name__)

# Names load on first use, which keeps `sqgame --help` and worker start-up quick.
_HOMES = {
    "Adversary": "game.adversary",
    "Ask": "game.adversary",
    "BadInput": "errors",
    "Ball": "geometry",
    "Box": "geometry",
    "Estimate": "protocol",
    "Formula": "worlds.polynomial.formula",
    "Grid": "geometry",
    "Learner": "protocol",
    "Query": "protocol",
    "Result": "game.result",
    "Rules": "protocol",
    "Transcript": "game.transcript",
    "Voronoi": "geometry",
    "World": "worlds.world",
    "bound": "describe.bounds",
    "frontier": "tournaments.frontiers.search",
    "load": "matches.recordings",
    "inspect": "describe.inspection",
    "list": "describe.listing",
    "narrowest_bump": "lower_bounds.floors",
    "picture": "reporting.scene3d.pictures",
    "play": "matches.single",
    "replay": "matches.replay",
    "report": "tournaments.publishing",
    "run": "oracles.running",
    "stress": "testing.search",
    "together": "protocol",
    "tournament": "tournaments.runs",
}
_SUBPACKAGES = ("adversaries", "learners", "oracles", "scenarios", "testing")

# `from sqgame import *` must not hide Python's own list.
__all__ = [name for name in _HOMES if name != "list"]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> Iterable[str]:
    return [*_HOMES, *_SUBPACKAGES]
