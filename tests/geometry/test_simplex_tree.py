import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls

from sqgame.geometry.simplex_tree import SimplexTree


def exact_distance(point, corners):
    """Non-negative least squares: the least-norm point of a hull, scaled, solves this problem."""
    rays = corners - point
    weights = nnls(np.vstack([rays.T, np.ones(len(rays))]), np.eye(len(point) + 1)[-1])[0]
    return np.linalg.norm(weights @ rays) / weights.sum()


def random_complex(k, n, rng):
    """Rows with repeated vertices among them, and a run of vertices on one line."""
    vertices = rng.normal(size=(12, n))
    vertices[:5] = rng.normal(size=(5, 1)) * vertices[0]
    return vertices, rng.integers(12, size=(rng.integers(1, 20), k + 1))


@settings(max_examples=60)
@given(st.integers(0, 4), st.integers(2, 6), st.integers(0, 2**32))
def test_distances_agree_with_least_squares(k, n, seed):
    rng = np.random.default_rng(seed)
    vertices, simplices = random_complex(k, n, rng)
    points = rng.normal(size=(8, n))
    found = SimplexTree(vertices, simplices, np.eye(n)[:3]).distances(points, np.zeros(8))
    exact = [min(exact_distance(point, vertices[row]) for row in simplices) for point in points]
    assert found.low == pytest.approx(exact, abs=1e-7)
    assert found.high == pytest.approx(exact, abs=1e-7)


@settings(max_examples=60)
@given(st.integers(0, 3), st.integers(1, 3), st.floats(0.1, 3), st.integers(0, 2**32))
def test_a_bound_holds_over_the_whole_parallelepiped(k, d, enough, seed):
    rng = np.random.default_rng(seed)
    vertices, simplices = random_complex(k, 4, rng)
    tree = SimplexTree(vertices, simplices, np.eye(4))
    centres, spans = rng.normal(size=(30, 4)), 0.4 * rng.normal(size=(30, d, 4))
    moves = np.clip(rng.normal(scale=2, size=(200, d)), -1, 1) @ spans
    radii = np.linalg.norm(moves, axis=2).max(axis=1)
    found = tree.search(centres, spans, radii, np.zeros(30, int), np.full(30, enough))
    inside = tree.distances((centres[:, None] + moves).reshape(-1, 4), np.zeros(6000))
    assert (inside.low.reshape(30, 200).max(axis=1) <= found.high + 1e-12).all()
