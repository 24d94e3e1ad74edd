"""Signs in an estimate's own shape that its data are no d-manifold, or too few."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..geometry import Floats, Ints
from ..geometry.complexes import boundary
from ..geometry.linear import orthonormal
from ..geometry.meshes import adjacency, place_in_words, volumes
from ..learners.cloud.cells import main_axes
from ..learners.cloud.charts import neighbourhoods

SHARP, MOST_SHARP = np.radians(40), 0.15
"""A mesh is crumpled if its tangent turns by so much along such a share of its edges."""

HOPS = 4
"""Neighbours in space that are more edges apart than this are on different sheets."""

CROSSING = np.radians(30)
"""Sheets that meet at such an angle cross. The two sides of a thin plate meet at a smaller one."""

SHORTEST_CROSSING = 0.9
"""Sheets cross along a set of d − 1 dimensions, with over this many times V^(1 − 1/d) vertices."""


class Doubt(NamedTuple):
    """One reason not to believe an estimate, and the (n,) place that it is about."""

    why: str
    where: Floats


def flaws(vertices: Floats, simplices: Ints, d: int) -> list[Doubt]:
    """What is wrong with the shape of a complex that should be a d-manifold."""

    def doubt(what: str, vertex: int | np.integer, cause: str) -> Doubt:
        return Doubt(f"{what}, as at {place_in_words(vertices[vertex])}. {cause}", vertices[vertex])

    if simplices.shape[1] != d + 1:
        what = f"The estimate's pieces have dimension {simplices.shape[1] - 1} and not {d}"
        return [doubt(what, simplices[0, 0], "Its Betti numbers say nothing of the data.")]
    doubts, no_manifold = [], f"The data may be no {d}-manifold, or too few there."
    facets, places = boundary(np.sort(simplices, axis=1))
    if (sharing := np.bincount(places.ravel())).max() > 2:
        doubts.append(doubt("The estimate branches", facets[sharing.argmax(), 0], no_manifold))
    shadows = vertices @ main_axes(vertices).T
    planes, joined = _planes(shadows, simplices), adjacency(simplices, len(vertices))
    first, second = sparse.triu(joined, 1).nonzero()
    sharp = _angles(planes, first, second) > SHARP
    if sharp.mean() > MOST_SHARP:
        what = f"The estimate is crumpled along {sharp.mean():.0%} of its edges"
        doubts.append(doubt(what, np.bincount(first[sharp]).argmax(), no_manifold))
    crossing = _crossing(shadows, planes, joined, facets[sharing == 1])
    if len(crossing) > SHORTEST_CROSSING * len(vertices) ** (1 - 1 / d):
        what = f"Sheets of the estimate cross or meet at {len(crossing):,} of its vertices"
        doubts.append(doubt(what, crossing[0], no_manifold))
    return doubts


def _planes(vertices: Floats, simplices: Ints) -> Floats:
    """The (V, d, n) tangent planes that lie nearest to each vertex's simplices."""
    n, d = vertices.shape[1], simplices.shape[1] - 1
    frames = orthonormal(vertices[simplices[:, 1:]] - vertices[simplices[:, :1]])
    corners = simplices.ravel(), np.arange(len(simplices)).repeat(d + 1)
    weights = volumes(vertices, simplices).repeat(d + 1)
    incidence = sparse.csr_array((weights, corners), (len(vertices), len(simplices)))
    projectors = (incidence @ (frames.mT @ frames).reshape(-1, n * n)).reshape(-1, n, n)
    return np.linalg.eigh(projectors)[1].mT[:, -d:]


def _angles(planes: Floats, first: Ints, second: Ints) -> Floats:
    """For pairs of vertices' planes: their principal angles, averaged by their sines."""
    d, n = planes.shape[1:]
    overlaps = planes[first] @ planes[second].mT
    squares = (d - (overlaps**2).sum(axis=(1, 2))) / max(min(d, n - d), 1)
    return np.arcsin(np.sqrt(squares.clip(0, 1)))


def _crossing(vertices: Floats, planes: Floats, joined: sparse.csr_array, rim: Ints) -> Ints:
    """The vertices that have a near neighbour on another sheet, where theirs is tilted or ends."""
    rows = neighbourhoods(vertices, 2 * planes.shape[1] + 3).rows[:, 1:]
    first, second = np.arange(len(rows)).repeat(rows.shape[1]), rows.ravel()
    suspect = _angles(planes, first, second) > CROSSING
    suspect |= np.isin(first, rim)
    if not suspect.any():
        return first[suspect]
    first, second = first[suspect], second[suspect]
    # Paths from the two ends meet halfway.
    ends = [joined[first], joined[second]]
    for _ in range(HOPS // 2 - 1):
        ends = [reached @ joined for reached in ends]
    return np.unique(first[ends[0].multiply(ends[1]).sum(axis=1) == 0])
