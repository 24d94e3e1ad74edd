"""Learners, adversaries and scenarios by name, through entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points, version
from typing import Any, Literal, TypeAlias

from ..errors import BadInput, unknown_name

__version__ = version("sqgame")

Kind: TypeAlias = Literal["learner", "adversary", "scenario"]

GROUPS: dict[Kind, str] = {
    "learner": "sqgame.learners",
    "adversary": "sqgame.adversaries",
    "scenario": "sqgame.scenarios",
}


@cache
def registered(kind: Kind) -> dict[str, EntryPoint]:
    """Every installed name of a kind, in order. Nothing is imported."""
    # Ours go last, so that a plug-in cannot silently stand in for a built-in.
    points = sorted(entry_points(group=GROUPS[kind]), key=lambda p: p.module.startswith("sqgame."))
    return dict(sorted({point.name.lower(): point for point in points}.items()))


def canonical(name: str) -> str:
    return name.strip().lower()


def load(kind: Kind, name: str) -> Any:
    point = registered(kind).get(canonical(name))
    if point is None:
        raise unknown_name(kind, name, registered(kind))
    try:
        return point.load()
    except Exception as error:
        raise BadInput(f"The {kind} '{name}' ({point.value}) failed to load: {error!r}.") from None
