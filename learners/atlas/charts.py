"""A chart: a polynomial graph over a tangent plane, which stands for M within a ball."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sqgame.geometry import Ball, Floats
from sqgame.geometry.linear import outside, squares

from ..estimators.scales import unit_ball_volume
from .basis import Basis

EDGE_STEPS = 5
"""Of Newton's method for where a ray leaves the ball. A fit needs about four digits."""

LEAST_EDGE = 0.3
"""In radii. A graph that leaves its ball sooner is a failed fit, and this keeps its rule finite."""


class Rule(NamedTuple):
    """Quadrature on the part of a graph that lies in its ball."""

    t: Floats  # (m, d), in radii
    monomials: Floats  # (m, K)
    heights: Floats  # (m, k)
    volumes: Floats  # (m,)


@dataclass(frozen=True, eq=False)
class Chart:
    """The points centre + (radius·t, g(t)) @ frame, for t in the unit d-disc.

    `frame` has d tangent rows and then k normal rows, all orthonormal. It may span much less than
    R^n. g has the (K, k) `coefficients`, which are lengths.
    """

    basis: Basis
    centre: Floats
    radius: float
    frame: Floats
    coefficients: Floats

    @property
    def tangents(self) -> Floats:
        return self.frame[: self.basis.d]

    @cached_property
    def ball(self) -> Ball:
        return Ball(self.centre, self.radius)

    @cached_property
    def table(self) -> Floats:
        return self.basis.mix @ self.coefficients

    def at(self, t: Floats) -> Floats:
        """The (m, n) points above (m, d) places."""
        return (
            self.centre
            + np.hstack([self.radius * t, self.basis.values(t, self.table)]) @ self.frame
        )

    def tangents_at(self, t: Floats) -> Floats:
        """(d, n) orthonormal rows at a (d,) place."""
        d = self.basis.d
        slopes = self.basis.values(t[None], self.basis.derivative(self.table)).reshape(d, -1)
        return np.linalg.qr((np.hstack([self.radius * np.eye(d), slopes]) @ self.frame).T).Q.T

    def residuals(self, x: Floats) -> tuple[Floats, Floats]:
        """The (m, d) places of (m, n) points, and their (m, k) heights above the graph."""
        local, d = (x - self.centre) @ self.frame.T, self.basis.d
        t = local[:, :d] / self.radius
        return t, local[:, d:] - self.basis.values(t, self.table)

    def misses(self, x: Floats) -> Floats:
        """The (m,) squared distances from points to the graph, at right angles to the plane."""
        within = squares(self.residuals(x)[1])
        if len(self.frame) == len(self.centre):
            return within
        return within + squares(outside(x - self.centre, self.frame))

    @cached_property
    def edges(self) -> Floats:
        """How far along each of the basis's rays the graph stays in the ball, in radii."""
        basis = self.basis
        degrees = np.arange(basis.degree + 1)
        terms = basis.monomials(basis.rays)[:, :, None] * (self.table / self.radius)
        series = (basis.degrees == degrees[:, None]) @ terms
        edges = np.full(len(basis.rays), 0.9)
        for _ in range(EDGE_STEPS):
            powers = edges[:, None] ** degrees
            heights, rises = (np.stack([powers, degrees * powers], axis=1) @ series).swapaxes(0, 1)
            growth = edges + np.maximum(np.einsum("rk,rk->r", heights, rises), 0) / edges
            edges = (edges - (edges**2 + squares(heights) - 1) / (2 * growth)).clip(LEAST_EDGE, 1)
        return edges

    @cached_property
    def rule(self) -> Rule:
        basis, d = self.basis, self.basis.d
        edges = self.edges.repeat(len(basis.radii))
        t = basis.nodes * edges[:, None]
        monomials = basis.monomials(t)
        slopes = (monomials @ basis.derivative(self.table / self.radius)).reshape(len(t), d, -1)
        if slopes.shape[2] == 1 or d == 1:
            stretch = 1 + squares(slopes.reshape(len(t), -1))
        else:
            stretch = np.linalg.det(np.eye(d) + slopes @ slopes.mT)
        flat = unit_ball_volume(d) * basis.weights * (self.radius * edges) ** d
        return Rule(t, monomials, monomials @ self.table, flat * np.sqrt(stretch))
