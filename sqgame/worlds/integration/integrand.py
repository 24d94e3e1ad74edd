"""What the referee integrates, and the limit on the work that one query may take."""

from typing import NamedTuple, Protocol

import numpy as np

from ...geometry import Floats, Region
from ..world import World
from .rules import BALL_VOLUME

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


class Group(NamedTuple):
    """The integrands of a round that share a region, by their index."""

    region: Region | None
    members: dict[int, Integrand]


def spike_radius(world: World, tau: float) -> float:
    """A geodesic ball of mass tau is at least this wide."""
    flat = (tau / (world.density_range[1] * BALL_VOLUME[world.d])) ** (1 / world.d)
    # Within half the reach, curvature adds less than 5% to a ball's volume.
    return min(0.975 * flat, world.reach / 2)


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

    FIRST_CALL = 400  # points, while the width is unknown

    def __init__(self, integrand: Integrand, n: int) -> None:
        self.integrand = integrand
        self._n = n
        self._width = 0
        self._points = 0

    def values(self, points: Floats) -> Floats:
        parts = []
        while len(points):
            step = self.batch()
            parts.append(self.integrand.values(points[:step]))
            self._width = parts[-1].shape[1]
            self._points += len(parts[-1])
            points = points[step:]
        self.require(0)
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def require(self, points: float) -> None:
        """Raise `WorkLimit` unless this many more points can be afforded."""
        if (self._points + points) * (1 + (self._n + self._width) / VALUES_PER_POINT) > POINT_LIMIT:
            raise WorkLimit

    def batch(self) -> int:
        """How many points to ask for at once."""
        if not self._width:
            return self.FIRST_CALL
        return min(CHUNK // (self._n + self._width) + 1, 20_000)
