"""From exact means to a summary of the data: the centroid and the mass of many small cells."""

from typing import NamedTuple

import numpy as np

from sqgame.geometry import Floats, Ints
from sqgame.protocol import Query, Routine, Rules

from .cells import MOST_AXES, Cells, main_axes, split

MOST_ROUNDS = 40
"""Enough for a billion cells along a curve. Only points spread over many scales need them all."""

STRAGGLERS = 0.02, 0.25
"""The survey ends once no more of the mass is in cells that are too heavy. The first share is for
cells of one point, where detail is scarce, and the second for larger ones."""

WIDE, LIGHTEST = 2.0, 1 / 8
"""A cell this many times as wide as most is split down to this share of the usual mass.

That gives sparse parts their detail, and stray points cells of their own.
"""


class Summary(NamedTuple):
    """Weighted points that stand for the data."""

    points: Floats  # (V, n)
    masses: Floats  # (V,)


def survey(rules: Rules, heaviest: float, rng: np.random.Generator) -> Routine[Summary]:
    """Split cells until each holds a mass of at most `heaviest`, or a single point.

    Each round moves every centre to its cell's centroid, so it is also a step of Lloyd's method.
    """
    centres: Floats = np.zeros((1, rules.n))
    axes: Floats = np.eye(1, rules.n)
    stragglers = STRAGGLERS[1] if heaviest >= 2 * rules.tau else STRAGGLERS[0]
    for _ in range(MOST_ROUNDS):
        centroids, masses, radii = yield from _moments(Cells(centres, axes), rules)
        cuts = _cuts(masses, radii, heaviest, rules)
        if (heavy := masses[cuts > 0]).sum() <= stragglers and (heavy < 4 * heaviest).all():
            break
        # Few centroids do not yet span the data, so the first cuts may take any direction.
        axes = np.eye(rules.n) if len(centroids) <= MOST_AXES else main_axes(centroids)
        centres = split(centroids, radii, cuts, axes, rng)[0]
    return Summary(centroids, masses)


def _moments(cells: Cells, rules: Rules) -> Routine[tuple[Floats, Floats, Floats]]:
    """The centroid, mass and root-mean-square radius of each cell that is not empty."""
    # Offsets from a near centre keep their digits, however far the data lie from the origin.
    unit = rules.radius + np.linalg.norm(cells.centres, axis=1).max() or 1.0

    def moments(points: Floats) -> Floats:
        values = np.ones((len(points), rules.n + 2))
        offsets = (points - cells.centres.take(cells.cells_of(points), axis=0)) / unit
        values[:, 1], values[:, 2:] = np.einsum("mn,mn->m", offsets, offsets), offsets
        return values

    sums = yield Query(moments, cells, smooth="continuous", label="survey")
    held = sums[:, 0] > rules.tau / 2
    masses = sums[held, 0]
    squares, shifts = sums[held, 1] / masses, sums[held, 2:] / masses[:, None]
    variances = squares - np.einsum("vn,vn->v", shifts, shifts)
    # Rounding hides a spread far below the shift, which the next round will show if it is there.
    variances = np.maximum(variances, 1e-14 * squares)
    variances[variances < 1e-30] = 0  # one point, perhaps repeated
    return cells.centres[held] + unit * shifts, masses, unit * np.sqrt(variances)


def _cuts(masses: Floats, radii: Floats, heaviest: float, rules: Rules) -> Ints:
    """How many cuts each cell gets: none, or up to d."""
    slack = rules.tau / 2
    wide = (radii > WIDE * np.median(radii)) & (masses > LIGHTEST * heaviest + slack)
    wanted = (radii > 0) & (wide | (masses > heaviest + slack))
    return wanted * np.clip(np.round(masses / (1.5 * heaviest)), 1, rules.d).astype(int)
