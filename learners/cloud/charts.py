"""Each point's neighbours, their spacing, and the quadric that fits them."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sqgame.geometry import Floats, Ints

from ..estimators.scales import unit_ball_volume

NEIGHBOURS = {1: 8, 2: 16, 3: 30}
"""By dimension, the points of one neighbourhood: about three for each term of a quadric."""

RIDGE = 1e-6
"""Added to a fit's Gram matrix, which is singular where the neighbours lie on a conic."""


class Neighbourhoods(NamedTuple):
    """The k points nearest to each of V points, itself first."""

    rows: Ints  # (V, k)
    distances: Floats  # (V, k)

    def spacings(self, d: int) -> Floats:
        """The side of the d-cube that holds one point, at the density about each."""
        k = min(NEIGHBOURS[d], self.rows.shape[1]) - 1
        return self.distances[:, k] * (unit_ball_volume(d) / k) ** (1 / d)

    def smoothed(self, values: Floats, times: int = 1) -> Floats:
        for _ in range(times):
            values = np.einsum("vk...->v...", values.take(self.rows, axis=0)) / self.rows.shape[1]
        return values


def neighbourhoods(points: Floats, count: int) -> Neighbourhoods:
    tree = KDTree(points, balanced_tree=False)
    # In the tree's own order, one search finds in the cache what the last one read.
    distances, rows = tree.query(points[tree.indices], min(count, len(points)))
    places = np.argsort(tree.indices)
    return Neighbourhoods(rows[places], distances[places])


class Charts:
    """About each of V points, a quadratic graph over the plane that fits its neighbours.

    Attributes:
        tangents: (V, d, n) orthonormal rows.
        widths: (V, d) standard deviations of the neighbours along them, widest first.
        thickness: (V,) their standard deviation about the graph, where that is greatest.
    """

    def __init__(self, points: Floats, rows: Ints, d: int, weights: Floats | None = None) -> None:
        """Fit to the (V, k) `rows` of `points`, with (V, k) `weights` or equal ones."""
        weights = np.ones(rows.shape) if weights is None else weights
        roots = np.sqrt(weights / weights.sum(axis=1, keepdims=True))[..., None]
        chords = points.take(rows, axis=0)
        self.origins = (roots.mT**2 @ chords)[:, 0]
        chords -= self.origins[:, None]
        weighted = roots * chords
        variances, axes = np.linalg.eigh(weighted.mT @ weighted)
        self.tangents = axes.mT[:, : -d - 1 : -1].copy()
        self.widths = np.sqrt(np.maximum(variances[:, : -d - 1 : -1], np.finfo(float).tiny))
        along = chords @ self.tangents.mT
        heights = roots * (chords - along @ self.tangents)
        terms = roots * _monomials(along / self.widths[:, None, :1])
        gram = terms.mT @ terms + RIDGE * np.eye(terms.shape[2])
        self.coefficients = np.linalg.solve(gram, terms.mT @ heights)
        residuals = heights - terms @ self.coefficients
        freedom = max(1 - terms.shape[2] / rows.shape[1], 0.1)
        worst = np.linalg.eigvalsh(residuals.mT @ residuals)[:, -1]
        self.thickness = np.sqrt(np.maximum(worst, 0) / freedom)

    def heights(self, points: Floats, charts: Ints) -> Floats:
        """The (m, n) normal vectors to m points from the graph of the chart given for each."""
        chords, tangents = points - self.origins[charts], self.tangents[charts]
        along = np.einsum("mdn,mn->md", tangents, chords)
        terms = _monomials(along / self.widths[charts, :1])
        graph = np.einsum("mt,mtn->mn", terms, self.coefficients[charts])
        return chords - np.einsum("md,mdn->mn", along, tangents) - graph


def _monomials(along: Floats) -> Floats:
    """Those of degree up to 2, along the last axis."""
    factors = [np.ones(along.shape[:-1]), *np.moveaxis(along, -1, 0)]
    return np.stack([a * b for a, b in combinations_with_replacement(factors, 2)], axis=-1)
