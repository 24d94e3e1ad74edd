"""The order in which a file's line segments pass its points."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import depth_first_order

from ...errors import BadInput
from ...geometry import Floats, Ints
from ..meshes.topology import place


def path_order(points: Floats, segments: Ints) -> Ints:
    """The points along (E, 2) segments, from one end if they have ends, each point once.

    The segments may come in any order and direction. Raises `BadInput` unless they form one path.
    """
    _, examples, labels = np.unique(points, axis=0, return_index=True, return_inverse=True)
    ends = examples[labels.ravel()][segments]
    ends = np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1), axis=0)
    if not len(ends):
        raise BadInput("none of its lines has two different ends. Export it again.")
    degrees = np.bincount(ends.ravel())
    if degrees.max() > 2:
        raise BadInput(
            f"its lines branch or cross at {place(points[degrees.argmax()])}, and it has no faces. "
            "Give one closed polyline, or for a surface a mesh with faces."
        )
    graph = coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(degrees),) * 2).tocsr()
    start = (degrees == 1).argmax() if (degrees == 1).any() else ends[0, 0]
    order = depth_first_order(graph, start, directed=False, return_predecessors=False)
    if (missed := np.setdiff1d(ends, order)).size:
        raise BadInput(
            f"its lines are in several pieces: none leads from {place(points[start])} to "
            f"{place(points[missed[0]])}. Give one closed polyline."
        )
    return order
