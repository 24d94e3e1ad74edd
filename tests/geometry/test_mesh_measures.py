import numpy as np
import pytest
from scipy.spatial import ConvexHull

from sqgame.geometry.complexes import betti, is_closed
from sqgame.geometry.meshes import components, free_facets, subdivided, volumes


@pytest.mark.parametrize("d", [1, 2, 3])
def test_subdivision_keeps_a_spheres_volume_and_topology(d):
    points = np.random.default_rng(d).normal(size=(d + 6, d + 1))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    hull = ConvexHull(points)
    parents, simplices = subdivided(hull.simplices, 3)
    assert len(simplices) == 3**d * len(hull.simplices)
    assert volumes(points[parents].mean(axis=1), simplices).sum() == pytest.approx(hull.area)
    assert is_closed(simplices, len(parents))
    assert betti(simplices, len(parents)) == [1, *[0] * (d - 1), 1]


def test_two_paths_have_four_ends():
    edges = np.array([[0, 1], [2, 1], [3, 4]])
    assert free_facets(edges).ravel().tolist() == [0, 2, 3, 4]
    assert components(edges, 6).tolist() == [0, 0, 0, 1, 1, 2]
