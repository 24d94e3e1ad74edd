"""Greedy thinning of a point set."""

import numpy as np
from scipy.spatial import KDTree


def spaced_indices(tree: KDTree, gap: float) -> list[int]:
    """Each of the tree's points, in the order given, that is over `gap` from those kept before."""
    free, kept = np.ones(tree.n, dtype=bool), []
    for index, point in enumerate(tree.data):
        if free[index]:
            kept.append(index)
            free[tree.query_ball_point(point, gap)] = False
    return kept
