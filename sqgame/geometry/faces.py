"""The faces of a simplicial complex, from the rows that generate it."""

from itertools import combinations

import numpy as np

from .arrays import Ints

_LARGEST_KEY = 2**62


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The distinct rows of an (m, w) array of indices, in order, and each row's place in them."""
    base = int(rows.max(initial=0)) + 1
    keys, span = np.zeros(len(rows), np.int64), 1
    for column in rows.T:
        if span * base > _LARGEST_KEY:
            keys, span = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, span = keys * base + column, span * base
    distinct, places = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[places] = np.arange(len(rows))
    return rows[examples], places


def by_dimension(simplices: Ints) -> list[Ints]:
    """(S, k + 1) rows read as sets: item j holds the distinct sets of j + 1 vertices, sorted."""
    rows = np.sort(np.asarray(simplices, np.int64), axis=1)
    fresh = np.ones(rows.shape, bool)
    fresh[:, 1:] = rows[:, 1:] != rows[:, :-1]
    sizes = fresh.sum(axis=1)
    return [
        distinct_rows(rows[fresh & (sizes == size)[:, None]].reshape(-1, size))[0]
        for size in range(1, rows.shape[1] + 1)
    ]


def facet_rows(simplices: Ints) -> Ints:
    """The (S·(k + 1), k) facets of (S, k + 1) simplices, those of one simplex together."""
    k = simplices.shape[1] - 1
    return simplices[:, list(combinations(range(k + 1), k))].reshape(-1, k)


def boundary(simplices: Ints, others: Ints | None = None) -> tuple[Ints, Ints]:
    """The distinct facets of (S, k + 1) sorted simplices, and the (S, k + 1) places of each one's.

    `others` are further sorted rows of k vertices to list among the facets.
    """
    rows = facet_rows(simplices)
    facets, places = distinct_rows(rows if others is None else np.concatenate([rows, others]))
    return facets, places[: len(rows)].reshape(simplices.shape)
