"""The smooth surface for a mesh: a ladder of ever finer fits, and the choice among them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...errors import BadInput
from ...geometry import Floats, Ints
from ...worlds.level_set.diameter import far_pair
from ...worlds.level_set.reach import level_reach
from ...worlds.level_set.surface import LevelSet, Sites, blend
from ...worlds.level_set.world import MeshWorld
from ...worlds.measures import significant
from ...worlds.polynomial.checks import near
from ...worlds.world import Fit, World
from .facets import Facets, unit
from .mesh import Mesh
from .remeshing import remesh
from .topology import betti_numbers, oriented_surface

METHOD = "quintic implicit surface by moving least squares"

# Lengths here are in diameters. A fit stays this near the mesh, which leaves 1% some room.
TOLERANCE = 0.009
# A fit this near is as good as exact.
FAITHFUL = 0.001
# Halving the distance to the mesh is worth a tenth of the reach. So a smooth shape is followed
# closely, while a crease, whose reach falls as fast as that distance, is rounded all it may be.
FIDELITY = 0.15
# Halving the grid step, at four times the cost, must gain 6% of the reach.
THRIFT = 0.08
# The ladder's grid steps, and the rungs in a row that may fail to improve on the best.
COARSEST, FINEST, RUNG = 1 / 8, 1 / 256, 2 ** (-1 / 4)
PATIENCE = 2
# The most area, in squared grid steps and in squared reaches. A match needs 31 vertices to each
# squared reach at the default ε, so this is already more than can be played.
MAX_CELLS = 60_000
MAX_AREA = 40_000
# Gaps between the vertices of the tiling, in reaches. The first nearly always closes.
GAPS = (0.5, 0.35)


class Rung(NamedTuple):
    """A fit that stays within the tolerance."""

    surface: LevelSet
    sites: Sites  # half a grid step apart
    reach: float
    distance: float  # from the farthest vertex

    @property
    def merit(self) -> float:
        return self.reach * self.surface.step**THRIFT / max(self.distance, FAITHFUL) ** FIDELITY


def fit_surface(mesh: Mesh) -> World:
    """A smooth surface with the topology of `mesh`, within 1% of its diameter of every vertex."""
    faces = oriented_surface(*mesh)
    betti = betti_numbers(len(mesh.vertices), len(faces))
    centre = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    size = math.dist(*mesh.vertices[list(far_pair(mesh.vertices - centre))])
    mesh = Mesh((mesh.vertices - centre) / size, faces)
    troubles: list[Floats] = []
    ladder = _ladder(mesh, troubles)
    while rungs := _climb(ladder):
        for rung in rungs:
            if world := _tiled(rung, betti, size, centre):
                world.fit = Fit("mesh", METHOD, rung.distance * size, betti)
                return world
    where = f", worst {near(troubles[-1] * size + centre, size)}" if troubles else ""
    raise BadInput(
        f"no smooth surface with its Betti numbers {betti} and a playable reach lies within 1% of "
        "its diameter of this mesh. It crosses or touches itself, or has creases, spikes, walls or "
        f"gaps that are too sharp or thin{where}. Round or thicken them in a mesh editor."
    )


def _ladder(mesh: Mesh, troubles: list[Floats]) -> Iterator[Rung]:
    """The fits that stay near the mesh and have a playable reach, from the smoothest on.

    Each fit that is tried adds its worst point to `troubles`.
    """
    facets = Facets(mesh)
    step = COARSEST
    while step >= FINEST and 0 < facets.area <= MAX_CELLS * step**2:
        rung, trouble = _rung(mesh, facets, step)
        troubles.append(trouble)
        if rung and facets.area <= MAX_AREA * rung.reach**2:
            yield rung
        step *= RUNG


def _rung(mesh: Mesh, facets: Facets, step: float) -> tuple[Rung | None, Floats]:
    """The fit and its tightest point, or None and the point that it misses by most."""
    cloud = facets.cloud(step / 2)
    surface = blend(cloud, step)
    landed = []
    for points in (cloud.points, mesh.vertices):
        heights, normals = surface.heights(points, rays := unit(surface.jets(points)[1]))
        misses = np.nan_to_num(np.abs(heights), nan=np.inf)
        if misses.max() > TOLERANCE:
            return None, points[misses.argmax()]
        landed.append(Sites(points + heights[:, None] * rays, normals))
    sites, feet = landed
    distance = float(np.linalg.norm(feet.points - mesh.vertices, axis=1).max())
    reach, tightest = level_reach(surface, sites, step / 2)
    return Rung(surface, sites, reach, distance), tightest


def _climb(ladder: Iterator[Rung]) -> list[Rung]:
    """The next rungs until they stop improving, the best first."""
    rungs: list[Rung] = []
    for rung in ladder:
        rungs.append(rung)
        best = int(np.argmax([rung.merit for rung in rungs]))
        if len(rungs) - best > PATIENCE:
            break
    return sorted(rungs, key=lambda rung: -rung.merit)


def _tiled(rung: Rung, betti: tuple[int, ...], size: float, centre: Floats) -> World | None:
    """The rung's world at the file's size and place, or None if its topology is another."""
    for gap in GAPS:
        tiling = remesh(rung.surface, rung.sites, rung.surface.step / 2, gap * rung.reach)
        if tiling is None or not _closes(*tiling):
            continue
        vertices, faces = tiling
        if betti_numbers(len(vertices.points), len(faces)) != betti:
            return None
        vertices = Sites(vertices.points * size, vertices.normals)
        reach = significant(rung.reach * size)
        return MeshWorld(rung.surface.scaled(size), vertices, faces, reach, centre)
    return None


def _closes(vertices: Sites, faces: Ints) -> bool:
    """Triangles that close, all wound about the normals, cover their surface once."""
    try:
        return bool((oriented_surface(vertices.points, faces) == faces).all())
    except BadInput:
        return False
