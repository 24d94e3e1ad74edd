"""Undo the bias of wide balls, from the net alone and for no query."""

import numpy as np
from scipy.spatial import KDTree

from sqgame.geometry import Floats
from sqgame.geometry.axes import principal_axes
from sqgame.protocol import Rules

from .scales import unit_ball_volume
from .walking import Net

SPAN_IN_RADII = 1.5
SPAN_IN_STEPS = 2.2
"""The fit spans this much: wider than the balls, to damp their noise, and over two rings."""

SAG = 0.16
"""A simplex lies this many step²·curvature inside M on average, so vertices go as far outside."""

SKETCH = 8
"""Neighbours are sought along this many principal axes, where a k-d tree is still quick."""

RIDGE = 1e-3
"""Keeps a vertex with too few neighbours where it is."""

BLOCK = 2**20
"""Numbers handled at once, which bounds the memory."""


def polish(net: Net, rules: Rules, radius: float, step: float) -> Net:
    """Fit a quadric to each vertex's neighbours, and move the vertex out by what curvature cost.

    An affine fit in a ball of radius h lies h²·Δz/2(d + 2) off the graph z of M.
    """
    d = rules.d
    span = max(SPAN_IN_RADII * radius, SPAN_IN_STEPS * step)
    count = min(len(net.points), int(1.5 * unit_ball_volume(d) * (span / step) ** d) + 1)
    sketch = net.points @ principal_axes(net.points)[:SKETCH].T
    tree = KDTree(sketch)
    lost = radius**2 / (2 * (d + 2)) + SAG * step**2 / d
    points = net.points.copy()
    rows = 1 + BLOCK // (count * rules.n)
    for start in range(0, len(points), rows):
        block = slice(start, start + rows)
        neighbours = tree.query(sketch[block], count)[1].reshape(-1, count)
        offsets = (net.points[neighbours] - net.points[block, None]) / span
        centre, laplacian = _quadric(offsets, net.tangents[block])
        size = np.linalg.norm(laplacian, axis=1, keepdims=True)
        # No manifold of the model bends by more than 1/reach along any of its d axes.
        points[block] += span * centre - lost * laplacian / np.maximum(span, size * rules.reach / d)
    return net._replace(points=points)


def _quadric(offsets: Floats, tangents: Floats) -> tuple[Floats, Floats]:
    """The (b, n) value and Laplacian at 0 of quadrics through (b, m, n) offsets shorter than 1."""
    along = offsets @ tangents.mT
    heights = offsets - along @ tangents
    first, second = np.triu_indices(tangents.shape[1])
    products = along[..., first] * along[..., second]
    basis = np.concatenate([np.ones_like(along[..., :1]), along, products], axis=-1)
    weighted = basis.mT * np.maximum(1 - np.vecdot(offsets, offsets), 0)[:, None]
    fit = np.linalg.solve(weighted @ basis + RIDGE * np.eye(basis.shape[-1]), weighted @ heights)
    return fit[:, 0], 2 * fit[:, -len(first) :][:, first == second].sum(axis=1)
