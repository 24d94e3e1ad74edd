"""Everything that a learner sees: the rules, queries, its estimate, and running side by side."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .geometry import Floats, Ints, Region

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Rules:
    """All that a learner knows. None of it depends on the seed.

    M is a closed connected d-manifold in B(0, radius) ⊂ R^n whose reach is at least `reach`.
    Its density lies in [f_min, f_max] and is `lipschitz`-Lipschitz. `start` is a point of M (the
    origin) in the fixed-point model and None in the bounding-ball model. `budget` counts queries
    and `deadline` is on the match's clock; None is unlimited.
    """

    n: int
    d: int
    tau: float
    eps: float
    reach: float
    f_min: float
    f_max: float
    lipschitz: float
    radius: float
    start: Floats | None
    budget: int | None = None
    deadline: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """The rules as plain data."""
        return vars(self) | {"start": None if self.start is None else self.start.tolist()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        return hash((self.n, self.d, self.tau, self.eps, self.reach))


@dataclass(slots=True, eq=False)
class Query:
    """The mean of `fn`, taken as zero outside `within`.

    `fn` maps (m, n) points to (m,) or (m, k) values in [-1, 1], each point on its own, and counts
    as 1 or k queries. The answer is a float or an array of k. `smooth=True` promises that `fn`
    has no feature much finer than its region, and lets the referee start from a coarse rule.
    """

    fn: Callable[[Floats], Any]
    within: Region | None = None
    smooth: bool = False
    label: str | None = None

    def __call__(self, points: ArrayLike) -> Floats:
        """The values at (m, n) points: `fn` inside `within`, zero outside."""
        points = np.array(points, dtype=float)
        if self.within is None:
            return np.asarray(self.fn(points), dtype=float)
        inside = self.within.contains(points)
        # With no point inside, one call at the centre still tells how many values there are.
        asked = points[inside] if inside.any() else self.within.centre[None].copy()
        found = np.asarray(self.fn(asked), dtype=float)
        values = np.zeros((len(points), *found.shape[1:]))
        values[inside] = found[: inside.sum()]
        return values


class Estimate:
    """A simplicial complex: (V, n) vertices and (S, k + 1) simplices, or None for a point set.

    `rounds`, if given, holds the round in which each vertex was found, for the report's
    picture of the walk's growth.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        simplices: ArrayLike | None = None,
        rounds: ArrayLike | None = None,
    ) -> None:
        self.vertices: Floats = np.asarray(vertices, dtype=float)
        self.simplices: Ints | None = None if simplices is None else np.asarray(simplices)
        self.rounds: Ints | None = None if rounds is None else np.asarray(rounds)

    def __repr__(self) -> str:
        simplices = None if self.simplices is None else self.simplices.shape
        return f"Estimate(vertices {self.vertices.shape}, simplices {simplices})"


Routine: TypeAlias = Generator[Query | Sequence[Query], Any, T]
"""A generator that yields a query or a list of them, receives the answers, and returns a T."""


class Learner(ABC):
    """The player who reconstructs the manifold."""

    @abstractmethod
    def play(self, rules: Rules, rng: np.random.Generator) -> Routine[Estimate | None]:
        """Yield once a round, and return the estimate, or None to resign.

        All randomness must come from `rng`, and all knowledge of M from the answers.
        """


def together(routines: Iterable[Routine[T]]) -> Routine[list[T]]:
    """Run routines side by side, merging their queries into one round. Results keep their order."""
    waiting: list[tuple[int, Routine[T], Any]] = [(i, r, None) for i, r in enumerate(routines)]
    results: list[Any] = [None] * len(waiting)
    while True:
        queries: list[Query] = []
        running: list[tuple[int, Routine[T], int | slice]] = []
        for index, routine, answer in waiting:
            try:
                asked = routine.send(answer)
            except StopIteration as finished:
                results[index] = finished.value
                continue
            first = len(queries)
            if isinstance(asked, Query) or not isinstance(asked, Sequence):
                queries.append(asked)
                running.append((index, routine, first))
            else:
                queries.extend(asked)
                running.append((index, routine, slice(first, len(queries))))
        if not running:
            return results
        answers = (yield queries) if queries else []
        waiting = [(index, routine, answers[part]) for index, routine, part in running]
