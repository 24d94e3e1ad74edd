"""Refusals of patches that do not tile one smooth closed manifold, each with its cause."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..errors import BadInput
from ..geometry import Floats
from .measures import Spots
from .patchwork import NO_DOORS, Patchwork, Seams
from .reach import Reach, orthonormal

# Patches meet if they come within this share of the shape's size, beside the rounding of floats.
CRACK = 1e-8
# Tangent planes that differ by more than this many radians at a seam make a corner.
CORNER = 1e-3
# Below this share of the diameter a reach is taken for zero.
NO_REACH = 1e-6


def near(point: Floats, size: float) -> str:
    """A point in a message, with the noise of a shape of this size rounded away."""
    digits = 3 - int(np.floor(np.log10(size)))
    shown = [f"{round(float(x), digits) + 0:.10g}" for x in point[:6]]
    return f"near ({', '.join(shown + ['…'] * (len(point) > 6))})"


def check_seams(patchwork: Patchwork, seams: Seams, centre: Floats, name: str) -> None:
    """Raise BadInput unless each face meets another smoothly, and all patches hang together."""
    crack = CRACK * patchwork.size + 64 * np.spacing(np.abs(centre).max())
    doors = patchwork.at(*seams.here)
    met, gaps = patchwork.best_descent(doors.points, seams.there, NO_DOORS)
    across = patchwork.at(*met)

    def refuse(faults: Floats, message: str) -> None:
        if faults.any():
            where = near(doors.points[faults.argmax()] + centre, patchwork.size)
            raise BadInput(f"{name} {message.format(where)}")

    # A face that collapses to a pole has no tangents of its own, nor a side to be on.
    sides = patchwork.first[seams.here.patch]
    regular = np.linalg.svdvals(doors.jacobians / sides[..., None])[:, -1] > 1e-4
    alone = (met.patch == seams.here.patch) & (seams.misses > 0.5)
    if alone.any():
        refuse(alone & _touches_another(patchwork, seams.here, alone, crack), _CORNERED)
    refuse(
        alone | (regular & (gaps > crack)),
        "does not close: it has an edge {}. Give whole periods, or charts that meet edge to edge.",
    )
    margins = np.minimum(met.u, 1 - met.u) * np.linalg.norm(across.jacobians, axis=2)
    refuse(regular & (margins.min(axis=1) > crack), _TWICE)
    mine, theirs = orthonormal(doors.jacobians), orthonormal(across.jacobians)
    angles = np.linalg.norm(mine - mine @ theirs.mT @ theirs, axis=(1, 2))
    refuse(np.where(regular, angles > CORNER, seams.misses > 0.01), _CORNERED)
    _check_single_cover(patchwork, centre, crack, name)
    links = coo_array((np.ones(len(gaps)), (seams.here.patch, met.patch)), (patchwork.patches,) * 2)
    pieces = connected_components(links, directed=False)[0]
    if pieces > 1:
        raise BadInput(f"{name} is in {pieces} pieces. Give one connected piece.")


_CORNERED = "has a corner or a cusp {}, so its reach is zero. Round it off."
_TWICE = "covers itself twice {}. Give each point once: shorten the periods, or trim the charts."


def _touches_another(patchwork: Patchwork, doors: Spots, asked: Floats, crack: float) -> Floats:
    """Which of the `asked` doors lie on another patch too, though nothing lies beyond them."""
    points = patchwork.at(*doors).points
    gaps = KDTree(points).query(points[asked], 2)[0]
    touches = np.zeros(len(points), bool)
    touches[asked] = gaps[:, 1] <= crack
    return touches


def _check_single_cover(patchwork: Patchwork, centre: Floats, crack: float, name: str) -> None:
    """Raise BadInput if a patch's inside lies on another patch with the same tangent plane."""
    # Off centre, where a symmetric shape would put its crossings.
    inside = Spots(np.arange(patchwork.patches), np.full((patchwork.patches, patchwork.d), 0.47))
    points = patchwork.at(*inside).points
    others = KDTree(points).query(points, min(2 + 2**patchwork.d, len(points)))[1]
    mine = np.repeat(inside.patch, others.shape[1])
    mine, others = mine[mine != others.ravel()], others.ravel()[mine != others.ravel()]
    gaps = patchwork.best_descent(points[mine], inside.take(others), NO_DOORS)[1]
    # A patch narrower than a crack lies on its neighbours whatever the shape.
    twice = (gaps < crack) & (patchwork.first[mine].min(axis=1) > 100 * crack)
    if twice.any():
        where = near(points[mine[twice.argmax()]] + centre, patchwork.size)
        raise BadInput(f"{name} {_TWICE.format(where)}")


def check_reach(reach: Reach, diameter: float, name: str) -> None:
    """Raise BadInput if the reach is zero, or too small beside the shape to be measured."""
    if reach.resolved:
        return
    where = near(reach.point, diameter)
    if reach.value < NO_REACH * diameter and reach.cause == "bottleneck":
        raise BadInput(
            f"{name} crosses itself {where}, or has a cusp there, so its reach is zero. "
            "Move its parts apart, in one more dimension if need be."
        )
    fault = (
        "has a cusp or a very sharp bend" if reach.cause == "curvature" else "nearly touches itself"
    )
    raise BadInput(
        f"{name} {fault} {where}: its reach is at most {reach.value:.2g}, too small to play "
        f"beside a diameter of {diameter:.3g}. Round it off, or move its parts apart."
    )
