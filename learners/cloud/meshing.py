"""Joining a net of uneven spacing into a manifold, which may have boundaries and several parts."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from sqgame.geometry import Floats, Ints
from sqgame.geometry.meshes import adjacency, components, free_facets, volumes

from .charts import NEIGHBOURS, Neighbourhoods, neighbourhoods
from .curves import curves
from .fronts import grow
from .solids import solids

CANDIDATES = 24
"""The neighbours of a point that may share a simplex with it."""

WIDEST_BALL = 2.5
"""In spacings. At random, a disc so wide is empty once in 10⁸ times, so a wider one is a hole."""

WIDEST_CRACK = 6.0
"""In spacings. A hole that can be closed by edges no longer than this is closed."""

SHORTEST_SEAM = 12
"""A surface is made one-sided only if that rids its boundary of so many edges."""

SMALLEST_PART = {1: 8, 2: 24, 3: 40}
"""By dimension, the fewest vertices of a component. Stray points make smaller ones by chance."""


def mesh(points: Floats, d: int, rng: np.random.Generator) -> Ints:
    """The (S, d + 1) simplices through (V, n) points. Points that fit nowhere are left out."""
    if len(points) < SMALLEST_PART[d]:
        return np.empty((0, d + 1), np.int64)
    near = neighbourhoods(points, max(CANDIDATES, NEIGHBOURS[d]))
    spacings = near.smoothed(near.spacings(d))
    if d == 1:
        simplices = curves(points, near, spacings)
    elif d == 2:
        simplices = _surfaces(points, near, spacings)
    else:
        simplices = solids(points, near, spacings, rng)
    parts = components(simplices, len(points))
    return simplices[np.bincount(parts)[parts[simplices[:, 0]]] >= SMALLEST_PART[d]]


def _surfaces(points: Floats, near: Neighbourhoods, spacings: Floats) -> Ints:
    # A seed's neighbours surround it evenly, as they do not at a boundary, a crease or a tip.
    lopsided = np.linalg.norm(near.smoothed(points) - points, axis=1) / spacings
    seeds = np.argsort(near.smoothed(lopsided))

    def grown(twist: bool) -> Ints:
        triangles = grow(points, near.rows, WIDEST_BALL * spacings, seeds, twist)
        return _without_cracks(triangles, points, spacings)

    plain = grown(twist=False)
    if (rim := len(free_facets(plain))) < SHORTEST_SEAM:
        return plain
    twisted = grown(twist=True)
    return twisted if len(free_facets(twisted)) <= rim - SHORTEST_SEAM else plain


def _without_cracks(triangles: Ints, points: Floats, spacings: Floats) -> Ints:
    parts = components(triangles, len(points))
    areas = np.bincount(parts[triangles[:, 0]], volumes(points, triangles))
    patches, joined = [triangles], adjacency(triangles, len(points))
    longest = WIDEST_CRACK * spacings
    for loop in _boundary_loops(triangles):
        patch = _closing(loop, points, longest, joined)
        # The rim of a narrow strip can be closed too, but only by a second copy of the strip.
        if patch is not None and volumes(points, patch).sum() < areas[parts[loop[0]]] / 4:
            patches.append(patch)
    return np.concatenate(patches)


def _boundary_loops(triangles: Ints) -> Iterator[list[int]]:
    beside = defaultdict(list)
    for a, b in free_facets(triangles).tolist():
        beside[a].append(b)
        beside[b].append(a)
    while beside:
        loop = [next(iter(beside))]
        while onward := [vertex for vertex in beside.pop(loop[-1]) if vertex in beside]:
            loop.append(onward[0])
        yield loop


def _closing(
    loop: list[int], points: Floats, longest: Floats, joined: sparse.csr_array
) -> Ints | None:
    """A disc that closes the loop by clipping its shortest ears, or None if it is too wide."""
    after = dict(zip(loop, loop[1:] + loop[:1], strict=True))
    before = {b: a for a, b in after.items()}

    def ear(tip: int) -> tuple[float, int, int, int]:
        a, b = before[tip], after[tip]
        return math.dist(points[a], points[b]) / max(longest[a], longest[b]), a, tip, b

    ears, triangles = sorted(map(ear, loop)), []
    while len(after) > 3:
        if not ears or ears[0][0] > 1:
            return None
        _, a, tip, b = heapq.heappop(ears)
        if after.get(a) == tip and after.get(tip) == b and not joined[a, b]:
            triangles.append((a, tip, b))
            after[a], before[b] = after.pop(tip), before.pop(tip)
            heapq.heappush(ears, ear(a))
            heapq.heappush(ears, ear(b))
    return np.array([*triangles, tuple(after)])
