"""Well-shaped triangles on a level set: the Delaunay triangulation restricted to it."""

import numpy as np
from scipy.spatial import KDTree

from sqgame.geometry import Floats, Ints

from .facets import unit
from .level_reach import sites_around
from .level_set import LevelSet, Sites

# Candidates to a square of one gap. With as many, no point is much over a gap from a vertex.
CANDIDATES = 14
# In gaps: the widest circle that a triangle can then have.
WIDEST = 1.45
# Points one gap apart have no more neighbours than this that can share a triangle with them.
NEIGHBOURS = 14
# Vertices whose triangles are sought at once, which bounds memory.
BATCH = 4096


def remesh(surface: LevelSet, sites: Sites, spacing: float, gap: float) -> tuple[Sites, Ints]:
    """Vertices at least `gap` apart, and (F, 3) triangles wound about their normals.

    `sites` cover the surface about `spacing` apart. The triangles tile it if `gap` is well under
    its reach; callers check that they close.
    """
    rng = np.random.default_rng(0)
    copies = int(np.ceil(CANDIDATES * (spacing / gap) ** 2))
    offsets = rng.uniform(-0.75 * spacing, 0.75 * spacing, (len(sites.points), copies, 2))
    candidates = sites_around(surface, sites, offsets)
    found = np.flatnonzero(np.isfinite(candidates.points[:, 0]))
    vertices = _thinned(candidates.take(rng.permutation(found)), gap)
    tree = KDTree(vertices.points)
    batches = np.array_split(np.arange(tree.n), 1 + tree.n // BATCH)
    faces = [_empty_triangles(surface, vertices, tree, batch, gap) for batch in batches]
    return vertices, np.concatenate(faces)


def _thinned(sites: Sites, gap: float) -> Sites:
    """Each site, in order, that is at least `gap` from those kept before it."""
    tree, free = KDTree(sites.points), np.ones(len(sites.points), bool)
    kept = []
    for index, point in enumerate(sites.points):
        if free[index]:
            kept.append(index)
            free[tree.query_ball_point(point, gap)] = False
    # In the tree's order, neighbours on the surface are neighbours in memory.
    return sites.take(tree.indices[np.isin(tree.indices, kept)])


def _empty_triangles(
    surface: LevelSet, vertices: Sites, tree: KDTree, batch: Ints, gap: float
) -> Ints:
    """The triangles, first in a vertex of `batch`, on an empty sphere centred on the surface."""
    neighbours = tree.query(vertices.points[batch], min(NEIGHBOURS + 1, tree.n))[1][:, 1:]
    second, third = (neighbours[:, pick] for pick in np.triu_indices(neighbours.shape[1], 1))
    triples = np.stack(np.broadcast_arrays(batch[:, None], second, third), axis=2)
    triples = triples[np.minimum(second, third) > batch[:, None]]
    first = vertices.points[triples[:, 0]]
    radii, axes = _circles(*(vertices.points[triples[:, k]] - first for k in (1, 2)))
    small = np.linalg.norm(radii, axis=1) < WIDEST * gap
    triples, first, radii, axes = triples[small], first[small], radii[small], axes[small]
    backwards = np.einsum("mi,mi->m", axes, vertices.normals[triples[:, 0]]) < 0
    triples[backwards], axes[backwards] = triples[backwards, ::-1], -axes[backwards]
    centres = surface.land(first + radii, axes).points
    landed = np.isfinite(centres[:, 0])
    return triples[landed][(tree.query(centres[landed])[1][:, None] == triples[landed]).any(axis=1)]


def _circles(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The (m, 3) centres and unit axes of the circles through 0, `a` and `b`."""
    crossed = np.cross(a, b)
    aa, bb, cc = (np.einsum("mi,mi->m", v, v)[:, None] for v in (a, b, crossed))
    return np.cross(aa * b - bb * a, crossed) / (2 * cc), unit(crossed)
