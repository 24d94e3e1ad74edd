"""The closed convex regions to which a query can be confined."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Floats


class Ball:
    """The points within `radius` of `centre`.

    Args:
        centre: Shape (n,).
        radius: Finite, and not negative.
    """

    __slots__ = ("centre", "radius")

    def __init__(self, centre: ArrayLike, radius: float) -> None:
        self.centre: Floats = np.array(centre, dtype=float)
        self.radius = float(radius)
        if self.centre.ndim != 1 or not np.isfinite(self.centre).all():
            raise ValueError(f"A ball's centre must be a finite vector, not {centre!r}.")
        if not 0 <= self.radius < math.inf:
            raise ValueError(f"A ball's radius must be finite and not negative, not {radius!r}.")

    @property
    def n(self) -> int:
        return len(self.centre)

    def signed_distance(self, points: Floats) -> Floats:
        """Distance from each of (m, n) points to the edge, negative inside."""
        return _lengths(points - self.centre) - self.radius

    def contains(self, points: Floats) -> Bools:
        return _lengths(points - self.centre) <= self.radius

    def __repr__(self) -> str:
        return f"Ball({self.centre!r}, {self.radius!r})"


class Box:
    """The points within `margin` of the axis-parallel box from `low` to `high`.

    Args:
        low: The (n,) lowest corner.
        high: The (n,) highest corner.
        margin: Finite, and not negative.
    """

    __slots__ = ("high", "low", "margin")

    def __init__(self, low: ArrayLike, high: ArrayLike, margin: float = 0) -> None:
        self.low: Floats = np.array(low, dtype=float)
        self.high: Floats = np.array(high, dtype=float)
        self.margin = float(margin)
        if self.low.ndim != 1 or self.low.shape != self.high.shape:
            raise ValueError("A box's low and high must be vectors of one length.")
        if not (np.isfinite(self.low).all() and np.isfinite(self.high).all()):
            raise ValueError("A box's corners must be finite. M lies within rules.radius of 0.")
        if (self.low > self.high).any():
            raise ValueError("A box's low must not exceed its high in any coordinate.")
        if not 0 <= self.margin < math.inf:
            raise ValueError(f"A box's margin must be finite and not negative, not {margin!r}.")

    @property
    def n(self) -> int:
        return len(self.low)

    @property
    def centre(self) -> Floats:
        return (self.low + self.high) / 2

    def signed_distance(self, points: Floats) -> Floats:
        """Distance from each of (m, n) points to the edge, negative inside."""
        beyond = np.maximum(self.low - points, points - self.high)
        outside = _lengths(np.maximum(beyond, 0))
        return outside + np.minimum(beyond.max(axis=-1), 0) - self.margin

    def contains(self, points: Floats) -> Bools:
        return _lengths(points - np.clip(points, self.low, self.high)) <= self.margin

    def __repr__(self) -> str:
        return f"Box({self.low!r}, {self.high!r}, margin={self.margin!r})"


Region: TypeAlias = Ball | Box


def _lengths(vectors: Floats) -> Floats:
    """As `numpy.linalg.norm` along the last axis, which is far slower on short rows."""
    return np.sqrt(np.einsum("...n,...n->...", vectors, vectors))
