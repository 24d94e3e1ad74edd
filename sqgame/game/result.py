"""What a match comes to."""

from __future__ import annotations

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
        from .verdict import verdict

        return verdict(self)
