"""Painting points, curves and surfaces of R³ on flat axes, from back to front."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from ..geometry import Floats
from .meshes import Mesh

_LIGHT = np.array([-0.4, 0.55, 0.733])
_HALFWAY = (_LIGHT + np.array([0, 0, 1])) / np.linalg.norm(_LIGHT + np.array([0, 0, 1]))
# Past this many triangles their edges would only darken the surface.
EDGES_UP_TO = 12_000
# A strand clears a gap in those that pass behind it by more than this, in radii of the shape.
CROSSING_DEPTH = 0.06
# Segments are painted in pieces no longer than this, so that each piece has one depth.
PIECE_LENGTH = 0.03
MOST_PIECES = 20_000


def paint(axes: Axes, mesh: Mesh, colours: Floats, width: float, outlined: bool) -> None:
    """Paint a mesh seen from +z, with (S, 3) colours, strands `width` points wide, and, if
    `outlined`, its simplices told apart.
    """
    corners = mesh.vertices[mesh.simplices]
    colours = np.broadcast_to(colours, (len(corners), 3))
    if corners.shape[1] == 3:
        _surface(axes, corners, colours, outlined and len(corners) <= EDGES_UP_TO)
    elif corners.shape[1] == 2:
        _strands(axes, corners, colours, width)
    else:
        _dots(axes, corners[:, 0], colours)


def _surface(axes: Axes, triangles: Floats, colours: Floats, outlined: bool) -> None:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), np.finfo(float).tiny)
    # A surface need not be orientable, so light whichever side faces the viewer.
    normals *= np.where(normals[:, 2:] < 0, -1, 1)
    diffuse = 0.5 + 0.56 * ((1 + normals @ _LIGHT) / 2) ** 2.5
    gloss = 0.3 * (normals @ _HALFWAY).clip(0) ** 30
    lit = (colours * diffuse[:, None]).clip(0, 1)
    lit += (1 - lit) * gloss[:, None]
    order = triangles[:, :, 2].sum(axis=1).argsort(kind="stable")
    faces = PolyCollection(
        triangles[order, :, :2],
        facecolors=lit[order],
        # Without outlines, an edge in the face's own colour hides the seams of antialiasing.
        edgecolors=lit[order] * (0.68 if outlined else 1),
        linewidths=0.25 if outlined else 0.4,
        joinstyle="round",
        rasterized=len(order) > EDGES_UP_TO,
    )
    axes.add_collection(faces, autolim=False)


def _strands(axes: Axes, segments: Floats, colours: Floats, width: float) -> None:
    pieces, source = _in_pieces(segments)
    depth = pieces[:, :, 2].mean(axis=1)
    # Each piece is painted three times: a white gap, a dark rim, and its own colour on top.
    layers = [
        (depth - CROSSING_DEPTH, np.ones((len(source), 3)), width * 2.2),
        (depth - CROSSING_DEPTH / 2, colours[source] * 0.6, width),
        (depth, colours[source], width * 0.72),
    ]
    order = np.concatenate([at for at, _, _ in layers]).argsort(kind="stable")
    lines = LineCollection(
        list(pieces[order % len(pieces), :, :2]),
        colors=np.concatenate([colour for _, colour, _ in layers])[order],
        linewidths=np.array([wide for _, _, wide in layers])[order // len(pieces)],
        capstyle="round",
    )
    axes.add_collection(lines, autolim=False)


def _in_pieces(segments: Floats) -> tuple[Floats, Floats]:
    """(P, 2, 3) short pieces of (S, 2, 3) segments, and each one's segment."""
    steps = segments[:, 1] - segments[:, 0]
    lengths = np.linalg.norm(steps, axis=1)
    counts = 1 + (lengths / max(PIECE_LENGTH, lengths.sum() / MOST_PIECES)).astype(int)
    source = np.repeat(np.arange(len(segments)), counts)
    place = np.arange(len(source)) - (np.cumsum(counts) - counts)[source]
    shares = (place[:, None] + np.arange(2)) / counts[source, None]
    return segments[source, :1] + shares[:, :, None] * steps[source, None], source


def _dots(axes: Axes, points: Floats, colours: Floats) -> None:
    order = points[:, 2].argsort(kind="stable")
    # The far side fades, which is all the depth that a point set has.
    haze = 0.35 * (1 - points[order, 2:].clip(-1, 1))
    axes.scatter(
        points[order, 0],
        points[order, 1],
        s=float(np.clip(15_000 / len(points), 1.5, 24)),
        c=colours[order] + (1 - colours[order]) * haze,
        linewidths=0,
    )
