"""The topology of a simplicial complex, mod 2.

A row of `simplices` stands for the set of its vertices, so repeated rows and repeated vertices
change nothing. Every vertex belongs to the complex, whether or not a row names it.
"""

import numpy as np

from .arrays import Bools, Ints
from .elimination import independent_equations
from .faces import boundary, by_dimension, distinct_rows, facet_rows


def betti(simplices: Ints | None, vertex_count: int) -> list[int] | None:
    """The k + 1 Betti numbers of (S, k + 1) simplices, or of a point set for None.

    Returns None for a complex so tangled that elimination passes its work limit.
    """
    if simplices is None or simplices.shape[1] == 1:
        return [vertex_count]
    given = by_dimension(simplices)
    faces, boundaries = given.pop(), []
    while len(given) > 1:
        faces, places = boundary(faces, given.pop())
        boundaries.append(places)
    boundaries.append(faces)

    numbers = []
    # A cycle is fixed by its faces outside an independent set, so the next rank can ignore those.
    independent = np.zeros(vertex_count, bool)
    for places in reversed(boundaries):
        starts = np.arange(len(places) + 1) * places.shape[1]
        above = independent_equations(starts, places.ravel(), independent)
        if above is None:
            return None
        numbers.append(int((~independent).sum() - above.sum()))
        independent = above
    return [*numbers, int((~independent).sum())]


def is_closed(simplices: Ints | None, vertex_count: int) -> bool:
    """Whether the complex is a manifold of dimension k ≥ 1 with no boundary.

    Each vertex's link must be a closed manifold with the Betti numbers of a sphere. Up to k = 3
    that makes it a sphere.
    """
    if simplices is None or simplices.shape[1] == 1 or not len(simplices):
        return False
    *lower, top = by_dimension(simplices)
    return _is_manifold(top, vertex_count) and _are_faces(lower, top)


def has_odd_cycle(simplices: Ints, marked: Bools) -> bool:
    """Whether some cycle made of the (S, k + 1) distinct sorted simplices has oddly many marked.

    False also where elimination passes its work limit, so True is always proved.
    """
    places = boundary(simplices)[1].ravel()
    cofaces = np.bincount(places)
    if marked.sum() % 2 and not (cofaces % 2).any():
        return True
    # A cycle has evenly many simplices on each facet. Does "evenly many marked" follow from that?
    starts = np.concatenate([[0], np.cumsum(cofaces), [len(places) + marked.sum()]])
    terms = np.concatenate([np.argsort(places) // simplices.shape[1], np.flatnonzero(marked)])
    zero = np.zeros(len(simplices), bool)
    cycles = independent_equations(starts[:-1], terms, zero)
    even_cycles = None if cycles is None else independent_equations(starts, terms, zero)
    return cycles is not None and even_cycles is not None and even_cycles.sum() > cycles.sum()


def _is_manifold(simplices: Ints, vertex_count: int) -> bool:
    """`is_closed` for distinct sorted simplices."""
    k = simplices.shape[1] - 1
    degrees = np.bincount(simplices.ravel(), minlength=vertex_count)
    if k == 1:
        return bool((degrees == 2).all())
    if not degrees.all() or (np.bincount(boundary(simplices)[1].ravel()) != 2).any():
        return False
    links, link_vertices = _links(simplices)
    spheres = [vertex_count, *[0] * (k - 2), vertex_count]
    return _is_manifold(links, link_vertices) and betti(links, link_vertices) == spheres


def _links(simplices: Ints) -> tuple[Ints, int]:
    """The disjoint union of all vertex links, and its number of vertices."""
    opposite = facet_rows(simplices)
    centres = np.repeat(simplices[:, ::-1].ravel(), opposite.shape[1])
    pairs, places = distinct_rows(np.column_stack([centres, opposite.ravel()]))
    return places.reshape(opposite.shape), len(pairs)


def _are_faces(lower: list[Ints], top: Ints) -> bool:
    """Whether the simplices of each lower dimension are faces of the top ones."""
    faces = top
    while any(len(rows) for rows in lower):
        faces, places = boundary(faces, lower[-1])
        if len(np.unique(places)) < len(faces):
            return False
        lower = lower[:-1]
    return True
