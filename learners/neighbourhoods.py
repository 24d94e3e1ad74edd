"""Each point's neighbours in a net, and the tangent plane that fits them."""

import numpy as np
from scipy.spatial import KDTree

from sqgame.geometry import Floats, Ints
from sqgame.geometry.axes import principal_axes

# A k-d tree is quick up to about this many coordinates. Further ones are sketched in as many.
_TREE_AXES = 10
# A sketch distorts and its search is inexact, so it is asked for more, and true distances choose.
_SURPLUS, _SLACK = 2, 1.0
# Floats in one batch of neighbourhoods: small enough to stay in the cache.
_BATCH = 2**18
# The pull of the given tangent, relative to the neighbours': it decides only where they do not.
_PRIOR = 1e-3


def nearest_neighbours(
    points: Floats, count: int, radius: float, noise: float, rng: np.random.Generator
) -> Ints:
    """(V, count) other points within `radius` of each, nearest first and padded with V.

    Directions in which the points spread by less than `noise` are ignored.
    """
    coordinates = _occupied_coordinates(points, noise, rng)
    sketched = coordinates.shape[1] > 2 * _TREE_AXES
    tree = KDTree(_sketch(coordinates, rng) if sketched else coordinates, balanced_tree=False)
    wanted = 1 + count * (_SURPLUS if sketched else 1)
    # An exact search of a cloud that fills many dimensions would visit nearly every point.
    slack = _SLACK if sketched else 0.0
    neighbours = np.empty((len(points), count), np.int32)
    batches = 1 + coordinates.size * wanted // _BATCH
    for rows in np.array_split(tree.indices, min(batches, len(points))):
        lengths, found = tree.query(tree.data[rows], wanted, slack, 2, radius * (1 + slack))
        if sketched:
            chords = coordinates.take(found, axis=0, mode="clip") - coordinates[rows, None]
            lengths = np.sqrt(np.einsum("vkn,vkn->vk", chords, chords))
        found[(found == rows[:, None]) | (lengths > radius)] = len(points)
        order = np.argsort(np.where(found < len(points), lengths, np.inf), axis=1, kind="stable")
        neighbours[rows] = np.take_along_axis(found, order[:, :count], axis=1)
    return neighbours


def fitted_tangents(points: Floats, tangents: Floats, neighbours: Ints) -> tuple[Floats, Floats]:
    """(V, d, n) tangents by PCA on each point's neighbours, and (V,) distances to the nearest.

    Two steps of subspace iteration from the given tangents stand in for the eigenvectors.
    """
    fitted, closest = np.empty(tangents.shape), np.empty(len(points))
    everyone = np.arange(len(points))
    for rows in np.array_split(everyone, 1 + neighbours.size * points.shape[1] // _BATCH):
        near = np.where(neighbours[rows] < len(points), neighbours[rows], rows[:, None])
        chords = points[near] - points[rows, None]
        squares = np.einsum("vkn,vkn->vk", chords, chords)
        inverse = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)
        frame = tangents[rows]
        for _ in range(2):
            along = (frame @ chords.transpose(0, 2, 1)) * inverse[:, None]
            frame = _orthonormal(along @ chords + _PRIOR * frame)
        fitted[rows], closest[rows] = frame, np.sqrt(squares[:, 0])
    return fitted, closest


def _occupied_coordinates(points: Floats, noise: float, rng: np.random.Generator) -> Floats:
    """The points in their principal axes, without those along which they spread below `noise`."""
    if points.shape[1] <= 4:
        return points
    coordinates = (points - points[0]) @ principal_axes(points).T
    occupied = np.ptp(coordinates, axis=0) > noise
    occupied[0] = True
    return np.ascontiguousarray(coordinates[:, occupied])


def _sketch(coordinates: Floats, rng: np.random.Generator) -> Floats:
    """The main coordinates, and a random projection of the rest."""
    main, rest = np.split(coordinates, [_TREE_AXES], axis=1)
    sketch = rng.normal(size=(rest.shape[1], _TREE_AXES)) / np.sqrt(_TREE_AXES)
    return np.hstack([main, rest @ sketch])


def _orthonormal(frames: Floats) -> Floats:
    """Gram–Schmidt on (m, d, n) frames, in place. A row that depends on earlier ones may be zero."""
    for a in range(frames.shape[1]):
        row = frames[:, a]
        for b in range(a):
            row -= np.einsum("vn,vn->v", row, frames[:, b])[:, None] * frames[:, b]
        length = np.sqrt(np.einsum("vn,vn->v", row, row))[:, None]
        np.divide(row, length, out=row, where=length > 0)
    return frames
