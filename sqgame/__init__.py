"""sqgame: reconstruct a hidden manifold from statistical queries that an adversary answers."""

from importlib import import_module
from typing import Any

# Names load on first use, which keeps `sqgame --help` and worker start-up quick.
_HOMES = {
    "Adversary": "game.adversary",
    "Ask": "game.adversary",
    "BadInput": "errors",
    "Ball": "geometry",
    "Box": "geometry",
    "Estimate": "protocol",
    "Formula": "worlds.formula",
    "Learner": "protocol",
    "Query": "protocol",
    "Result": "game.result",
    "Rules": "protocol",
    "Transcript": "game.transcript",
    "World": "worlds.world",
    "bound": "running.bounds",
    "frontier": "tournaments.frontiers",
    "load": "running.recordings",
    "inspect": "running.inspection",
    "list": "running.listing",
    "picture": "reporting.pictures",
    "play": "running.single",
    "replay": "running.replaying",
    "report": "tournaments.publishing",
    "stress": "testing.search",
    "together": "protocol",
    "tournament": "tournaments.runs",
}
_SUBPACKAGES = ("adversaries", "learners", "scenarios", "testing")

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


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES]
