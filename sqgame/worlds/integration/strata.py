"""A sampled rule on the unit ball, for kinked queries whose tolerance is a good share of the mass.

No polynomial fits such a query, so its misfit stays far above the error of any fine rule.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...geometry import Floats
from ..polynomials import grid
from .rules import HIGHEST_EDGE, BallRule, harmonic_extension, sphere_rule

POINTS_PER_STRATUM = 4
DEVIATIONS = 5


@dataclass(frozen=True, eq=False)
class SampledBallRule(BallRule):
    """Two mirrored pairs of points in each stratum, and then a rim of no weight."""

    def error(self, values: Floats) -> Floats:
        *batch, _, k = values.shape
        draws = values[..., : -len(self.rim), :].reshape(*batch, POINTS_PER_STRATUM, -1, k)
        first, second, first_mirrored, second_mirrored = np.moveaxis(draws, -3, 0)
        apart = first + first_mirrored - second - second_mirrored
        return DEVIATIONS * self.weights[0] * np.sqrt(np.einsum("...mk,...mk->...k", apart, apart))


@cache
def sampled_ball_rule(d: int, strata: int, rim_order: int) -> BallRule:
    """A rule of at least so many strata, all of one volume."""
    across = math.ceil(strata ** (1 / d))
    corners = grid(np.arange(across, dtype=float), d)
    draws = np.random.default_rng(0).random((2, len(corners), d))
    inner = _into_ball(((corners + np.concatenate([draws, 1 - draws])) / across).reshape(-1, d))
    directions, rim = sphere_rule(d, rim_order)
    nodes = np.concatenate([inner, directions])
    weights = np.r_[np.full(len(inner), 1 / len(inner)), np.zeros(len(rim))]
    edge = harmonic_extension(nodes, min(rim_order, HIGHEST_EDGE[d]))
    no_fit = np.empty((len(nodes), 0))
    return SampledBallRule(nodes, weights, no_fit, no_fit.T, rim, *edge)


def _into_ball(u: Floats) -> Floats:
    """Map (m, d) points of the unit cube into the unit ball, keeping shares of volume."""
    d = u.shape[1]
    if d == 1:
        return 2 * u - 1
    around = 2 * np.pi * u[:, 1]
    directions = np.column_stack([np.cos(around), np.sin(around)])
    if d == 3:
        heights = 2 * u[:, 2:] - 1
        directions = np.hstack([directions * np.sqrt(1 - heights**2), heights])
    return directions * u[:, :1] ** (1 / d)
