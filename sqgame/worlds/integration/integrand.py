"""What the referee integrates, and the limit on the work that one query may take."""

from typing import Protocol

from ...geometry import Floats, Region

# One query may take this many points, each counting once more per VALUES_PER_POINT coordinates
# and values. That is about half a minute.
POINT_LIMIT = 60_000_000
VALUES_PER_POINT = 64
# Floats in one working array: 16 MB.
CHUNK = 2_000_000


class Integrand(Protocol):
    """A function into [-1, 1]^k, taken as zero outside `within`."""

    @property
    def within(self) -> Region | None: ...

    @property
    def smooth(self) -> bool:
        """Whether the function has no feature much finer than its region."""

    def values(self, points: Floats) -> Floats:
        """The (m, k) values at (m, n) points of M inside the region."""

    def width(self) -> int:
        """k."""


class WorkLimit(Exception):
    """The integrand at `index` cannot be integrated to its tolerance within the limit."""

    def __init__(self, index: int = 0) -> None:
        super().__init__(index)
        self.index = index

    def __str__(self) -> str:
        return (
            f"Its mean to within tau/10 would take the referee more than {POINT_LIMIT:,} points. "
            "Narrow `within`, or declare `smooth=True` if the function has no fine features."
        )


class Meter:
    """Counts the work spent on one integrand, and sizes its calls to bound memory."""

    def __init__(self, integrand: Integrand, n: int) -> None:
        self.integrand = integrand
        self._n = n
        self._width = 0
        self._spent = 0.0

    def values(self, points: Floats) -> Floats:
        values = self.integrand.values(points)
        self._width = values.shape[1]
        self.require(len(points))
        self._spent += self._cost(len(points))
        return values

    def require(self, points: float) -> None:
        """Raise `WorkLimit` unless this many more points can be afforded."""
        if self._spent + self._cost(points) > POINT_LIMIT:
            raise WorkLimit

    def batch(self) -> int:
        """How many points to ask for at once: few, until the width is known."""
        return min(CHUNK // (self._n + self._width), 50_000) if self._width else 64

    def _cost(self, points: float) -> float:
        return points * (1 + (self._n + self._width) / VALUES_PER_POINT)
