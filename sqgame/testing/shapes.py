"""A family of smooth shapes, each named by a few numbers so that a failure can be written down."""

from collections.abc import Sequence

import numpy as np

from ..errors import unknown_name
from ..geometry import Floats
from ..worlds.polynomial.formula import Formula

Ripple = tuple[int, float, int, int]
"""The axis that moves, the curvature added, a frequency, and a number for direction and phase."""

BODIES = ("ball", "ring")


def blob(
    d: int = 1,
    body: str = "ball",
    neck: float = 1,
    ripples: Sequence[Ripple] = (),
    size: float = 1,
) -> Formula:
    """A d-sphere pinched to a waist of radius `neck`, or a ring (a knot, or a torus), rippled.

    Args:
        d: The dimension, from 1 to 3.
        body: `ball` or `ring`.
        neck: A ball's waist. Below about 0.4 the reach is a bottleneck.
        ripples: For each, the axis that moves, which may be a new one, the curvature added, a
            frequency, and a number for direction and phase.
        size: A factor on all lengths.
    """
    if body not in BODIES:
        raise unknown_name("body", body, BODIES)

    def shape(angles: Floats) -> Floats:
        base = _peanut(angles, neck) if body == "ball" else _ring(angles)
        n = max([base.shape[1], *(axis + 1 for axis, *_ in ripples)])
        points = np.pad(base, ((0, 0), (0, n - base.shape[1])))
        for axis, bend, frequency, turn in ripples:
            direction = np.cos(turn * np.arange(1, base.shape[1] + 1) + np.arange(base.shape[1]))
            along = base @ direction / np.linalg.norm(direction)
            points[:, axis] += bend / frequency**2 * np.sin(frequency * along + turn)
        return size * points

    latitudes = [np.pi if body == "ball" else 2 * np.pi] * (d - 1)
    return Formula(shape, charts=[(np.zeros(d), np.array([*latitudes, 2 * np.pi]))])


def _peanut(angles: Floats, neck: float) -> Floats:
    ones = np.ones((len(angles), 1))
    sphere = np.hstack([np.cos(angles), ones]) * np.hstack([ones, np.sin(angles).cumprod(axis=1)])
    axis, around = sphere[:, :1], sphere[:, 1:]
    # The lobes stay about as wide as the unpinched sphere, and as round.
    return np.hstack([(2.5 - 1.5 * neck) * axis, around * (neck + 2 * (1 - neck) * axis**2)])


def _ring(angles: Floats) -> Floats:
    # On a curve, the (2, 3) torus knot.
    around, through = (2 * angles[:, 0], 3 * angles[:, 0]) if angles.shape[1] == 1 else angles.T
    radius = 2 + np.cos(through)
    return np.column_stack([radius * np.cos(around), radius * np.sin(around), np.sin(through)])
