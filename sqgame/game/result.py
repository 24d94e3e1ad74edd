"""What a match comes to, and its verdict in five lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from ..geometry import Floats
from ..protocol import Estimate, Rules
from ..worlds.world import World

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..worlds.placement import Placed
    from .transcript import Transcript

FORMAT_VERSION = 1

Outcome = Literal["win", "loss", "void"]

OUTCOMES: dict[str, Outcome] = {
    "within-eps": "win",
    "too-far": "loss",
    "resigned": "loss",
    "budget": "loss",
    "deadline": "loss",
    "timeout": "loss",
    "foul": "loss",
    "crash": "loss",
    "work-limit": "loss",
    "adversary-foul": "void",
    "adversary-crash": "void",
    "undecided": "void",
}

SCALARS = (
    "outcome",
    "reason",
    "queries",
    "rounds",
    "clock",
    "floor",
    "eps_floor",
    "breaches",
    "vertices",
    "closed",
    "true_reach",
    "seconds",
    "message",
)


@dataclass(repr=False)
class Result:
    """The verdict on one match. Fields that a match never reached are None.

    `message` explains a foul or a limit, and holds the agent's own traceback after a crash.
    `fit_distance` is how far a file's farthest point lies from the smooth shape that was played.
    `columns` names the columns of a table that were its coordinates.
    `world` is the truth that was scored: with several, the worst for the learner.
    `placement.unplace(points)` gives points in the shape's own coordinates.
    """

    reason: str
    rules: Rules
    true_reach: float
    floor: int
    eps_floor: float
    hausdorff: tuple[float, float] | None = None
    queries: int = 0
    rounds: int = 0
    clock: float = 0.0
    breaches: int = 0
    vertices: int | None = None
    closed: bool | None = None
    betti: list[int] | None = None
    fit_distance: float | None = None
    columns: list[str] | None = None
    message: str = ""
    scenario: str = ""
    learner: str = ""
    adversary: str = ""
    seed: int = 0
    seconds: float = field(default=0.0, compare=False)
    estimate: Estimate | None = field(default=None, compare=False)
    world: World | None = field(default=None, compare=False)
    placement: Placed | None = field(default=None, compare=False)
    worst_point: Floats | None = field(default=None, compare=False)
    transcript: Transcript | None = field(default=None, compare=False)

    @property
    def outcome(self) -> Outcome:
        return OUTCOMES[self.reason]

    def as_dict(self) -> dict[str, Any]:
        """The result as plain data: what `--json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            **{name: getattr(self, name) for name in ("scenario", "learner", "adversary", "seed")},
            **{name: getattr(self, name) for name in SCALARS},
            "hausdorff": None if self.hausdorff is None else list(self.hausdorff),
            "betti": self.betti,
            "fit_distance": self.fit_distance,
            **({"columns": self.columns} if self.columns else {}),
            "rules": self.rules.as_dict(),
        }

    def plot(self) -> Figure:
        """A picture of the truth and the estimate."""
        import sqgame

        return sqgame.picture(self)

    def __repr__(self) -> str:

        return verdict(self)


_MOST_LISTED = 12

_HEADLINES = {
    "within-eps": "the estimate is within ε",
    "too-far": "the estimate is farther than ε",
    "resigned": "the learner resigned",
    "budget": "the learner ran out of queries",
    "deadline": "the learner missed the deadline",
    "timeout": "the learner ran out of time",
    "foul": "the learner broke a rule",
    "crash": "the learner crashed",
    "work-limit": "a query was too costly to answer",
    "adversary-foul": "the adversary broke a rule",
    "adversary-crash": "the adversary crashed",
    "undecided": "the referee could not decide",
}


def verdict(result: Result) -> str:
    """Five lines. Where an agent raised, its traceback follows."""
    rules = result.rules
    traceback = result.message if "\n" in result.message else ""
    lines = [
        f"{result.outcome.upper()} ({result.reason}): {_HEADLINES[result.reason]}",
        f"match     {result.learner} against {result.adversary} on {_shape(result)},"
        f" d = {rules.d} in R^{rules.n}, τ = {rules.tau:.3g}, ε = {rules.eps:.3g},"
        f" seed {result.seed}",
        _finding(result),
        f"cost      {_count(result.queries, 'query', 'queries')} in"
        f" {_count(result.rounds, 'round', 'rounds')}, {result.seconds:.1f} s"
        f"{_breaches(result)}; {_query_floor(result)}",
        f"ε floor   {_eps_floor(result)}",
    ]
    return "\n".join([*lines, "", traceback] if traceback else lines)


def _shape(result: Result) -> str:
    if result.fit_distance is None:
        return result.scenario
    columns = f"columns {listed(result.columns)}; " if result.columns else ""
    return f"{result.scenario} ({columns}fitted within {result.fit_distance:.3g})"


def listed(columns: Sequence[str]) -> str:
    """The names of columns on one line. The result's `columns` holds them all."""
    if len(columns) > _MOST_LISTED:
        columns = [*columns[: _MOST_LISTED - 1], "…", f"{columns[-1]}, {len(columns):,} in all"]
    return ", ".join(columns)


def _finding(result: Result) -> str:
    if result.message or result.hausdorff is None:
        return f"cause     {(result.message or 'No estimate was returned.').splitlines()[-1]}"
    low, high = result.hausdorff
    betti = result.betti or []
    if len(betti) == 1:
        shape = "a point set"
    elif result.closed and betti == [1, 1]:
        shape = "one closed loop"
    else:
        numbers = ",".join(map(str, betti)) or "not determined"
        shape = f"{'closed' if result.closed else 'not closed'}, Betti {numbers}"
    return (
        f"distance  {low:.4g} to {high:.4g} ({high / result.rules.eps:.3g} ε);"
        f" {_count(result.vertices or 0, 'vertex', 'vertices')}, {shape}"
    )


def _breaches(result: Result) -> str:
    return f", {result.breaches:,} answers out of tolerance" if result.breaches else ""


def _query_floor(result: Result) -> str:
    if result.floor == 0:
        return "floor 0 (the model has no room for Theorem G.3's packing at this ε)"
    if result.outcome == "win" and result.queries < result.floor:
        return (
            f"below the floor of {result.floor:,}, which is a worst case over the model:"
            " one win contradicts nothing"
        )
    return f"floor {result.floor:,} (Theorem G.3, a worst case over the model)"


def _eps_floor(result: Result) -> str:
    if result.rules.eps >= result.eps_floor:
        return f"{result.eps_floor:.3g}: at this τ the swapper beats every learner below it"
    cause = f"two worlds {2 * result.eps_floor:.3g} apart fit the same answers"
    if result.outcome == "win":
        return f"{result.eps_floor:.3g} > ε: the swapper would have won, since {cause}"
    return f"{result.eps_floor:.3g} > ε: no learner could win against the swapper, since {cause}"


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
