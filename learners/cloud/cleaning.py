"""From a summary of the data to a net: stray points go, and noise is averaged away locally."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from sqgame.compiling import compiled
from sqgame.geometry import Bools, Floats, Ints

from .charts import NEIGHBOURS, Charts, Neighbourhoods, neighbourhoods
from .survey import Summary

THICK = 0.2
"""A neighbourhood is thick past this ratio of thickness to width. A solid gives about 0.7."""

NARROW = 0.35
"""It is narrow below this ratio of its d-th width to its first. A boundary gives about 0.5."""

SPARSER, STEEP = {1: 4.0, 2: 2.0, 3: 2.0}, 0.3
"""A stray point has so many times a neighbour's spacing, and lies at this sine off its plane.

By dimension: along a curve, chance alone makes spacings differ more.
"""

SPARSEST = 4.0
"""Or it has so many times the usual spacing, in a thick neighbourhood."""

PEELS = 4
"""Stray points hide each other, so they are sought again once the first are gone."""

FRINGE = 0.2
"""A cluster with less than this share of its neighbours' mass is the tail of the noise."""

TOLERATED = 0.02
"""So much of the mass may stay rough: creases and tips are, at every scale."""

FEWEST = {1: 16, 2: 60, 3: 150}
"""By dimension, the fewest points whose neighbourhoods can still be called local."""

ABREAST = 6.0
"""In thicknesses. Points of a curve nearer than this may lie abreast, and not in line."""

CLOSEST = {1: 0.7, 2: 0.5, 3: 1.3}
"""By dimension, the least distance in a net, in spacings. Tetrahedra need an even one."""


class Level(NamedTuple):
    """A summary at one scale, and where it does not look like a d-manifold."""

    summary: Summary
    near: Neighbourhoods
    charts: Charts
    thick: Bools
    narrow: Bools

    def share(self, marked: Bools) -> float:
        return float(self.summary.masses[marked].sum() / self.summary.masses.sum())

    @property
    def rough(self) -> float:
        return self.share(self.thick | self.narrow)


def flattest(level: Level, axes: Floats, d: int) -> Level:
    """The level made coarser wherever that makes it flat."""
    best = first = level
    while level.rough > TOLERATED:
        # The margin of a rough part is merged with it, so that the scale changes by degrees.
        pull = np.minimum(3 * level.near.smoothed(1.0 * (level.thick | level.narrow)), 1)
        radii = level.near.smoothed(level.near.distances[:, NEIGHBOURS[d] // 4])
        coarser = merged(level, axes, pull * radii)
        if not FEWEST[d] <= len(coarser.points) < len(level.summary.points):
            break
        level = without_strays(examined(coarser, axes, d), axes, d)
        if level.rough < best.rough / 2:
            best = level
    return best if best is first else _smoothed(best, first, axes, d)


def _smoothed(level: Level, first: Level, axes: Floats, d: int) -> Level:
    """Where points were merged, the noise that is left goes as each moves onto its chart."""
    (points, masses), rows = level.summary, level.near.rows
    merging = level.near.smoothed(masses) / np.median(first.summary.masses)
    shadows = points @ axes.T
    heights = Charts(shadows, rows, d, masses[rows]).heights(shadows, np.arange(len(points)))
    moves = np.clip(merging - 1.5, 0, 1)[:, None] * heights @ axes
    # How rough it was stays on record: smoothing would make a solid look flat too.
    return level._replace(summary=Summary(points - moves, masses))


def net(level: Level, axes: Floats, d: int, stretch: float = 1.0) -> Floats:
    """The level's points, with those that nearly coincide merged."""
    spacings = level.near.smoothed(level.near.spacings(d))
    radii = stretch * CLOSEST[d] * spacings
    if d == 1:
        # A surface can pass by a point that noise has put beside another, but a curve cannot.
        noise = np.median(level.charts.thickness[level.near.rows], axis=1)
        radii = np.clip(ABREAST * noise, radii, 3 * radii)
    return merged(level, axes, radii).points


def merged(level: Level, axes: Floats, radii: Floats) -> Summary:
    """Clusters of the level's points, whose seeds keep their `radii` apart."""
    points, masses = level.summary
    shadows = points @ axes.T
    seeds = _spaced(np.argsort(-masses, kind="stable"), *level.near, radii)
    clusters = KDTree(shadows[seeds], balanced_tree=False).query(shadows)[1]
    members = sparse.csr_array((masses, (clusters, np.arange(len(points)))))
    totals = members.sum(axis=1)
    return Summary(members @ points / totals[:, None], totals)


def examined(summary: Summary, axes: Floats, d: int) -> Level:
    """The summary with its neighbourhoods along `axes`, and their faults."""
    shadows = summary.points @ axes.T
    near = neighbourhoods(shadows, NEIGHBOURS[d])
    charts = Charts(shadows, near.rows, d)
    thick = charts.thickness > THICK * charts.widths[:, -1]
    narrow = charts.widths[:, -1] < NARROW * charts.widths[:, 0]
    # Noise covers whole regions, so a vote among neighbours tells it from a sharp feature.
    rough = near.smoothed(1.0 * (thick | narrow), times=3) > 0.5
    narrow = rough & (near.smoothed(1.0 * narrow) > 0.5)
    return Level(summary, near, charts, rough & ~narrow, narrow)


def without_strays(level: Level, axes: Floats, d: int) -> Level:
    for _ in range(PEELS):
        kept = ~_strays(level, axes, d)
        if kept.all() or kept.sum() < FEWEST[d]:
            break
        level = examined(Summary(*(part[kept] for part in level.summary)), axes, d)
    return level


def _strays(level: Level, axes: Floats, d: int) -> Bools:
    (points, masses), rows = level.summary, level.near.rows
    usual_mass = level.near.smoothed(masses)
    # The spacing of the data, and not of the clusters that stand for them.
    spacings = level.near.spacings(d) / np.median(masses[rows], axis=1) ** (1 / d)
    densest = rows[np.arange(len(rows)), spacings[rows].argmin(axis=1)]
    chords = points @ axes.T - level.charts.origins[densest]
    along = np.einsum("vdn,vn->vd", level.charts.tangents[densest], chords)
    steep = (along**2).sum(axis=1) < (1 - STEEP**2) * (chords**2).sum(axis=1)
    usual = np.quantile(spacings, 0.5, weights=masses, method="inverted_cdf")
    return (
        (steep & (spacings > SPARSER[d] * level.near.smoothed(spacings)[densest]))
        | (level.thick & (spacings > SPARSEST * usual))
        | (level.thick & (masses < FRINGE * usual_mass))
    )


@compiled
def _spaced(order: Ints, rows: Ints, distances: Floats, radii: Floats) -> Bools:
    """Each point in turn that is not within the radius of a neighbour kept before."""
    kept, free = np.zeros(len(rows), np.bool_), np.ones(len(rows), np.bool_)
    for i in order:
        if free[i]:
            kept[i] = True
            for slot in range(rows.shape[1]):
                j = rows[i, slot]
                if distances[i, slot] <= min(radii[i], radii[j]):
                    free[j] = False
    return kept
