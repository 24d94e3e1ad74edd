from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from round_world import RoundSphere, RoundTorus, padded, random_net, rules_for
from scipy.spatial import ConvexHull, KDTree

from sqgame.game import hausdorff as scoring
from sqgame.game.hausdorff import hausdorff
from sqgame.learners.nets.triangulation import triangulate
from sqgame.scenarios.curves import circle
from sqgame.scenarios.surfaces import sphere

CIRCLE, SPHERE = RoundSphere(1, 3), RoundSphere(2)


def ring(angles, radius=2.0):
    return padded(radius * np.column_stack([np.cos(angles), np.sin(angles)]), 3)


def polygon(count):
    return ring(np.arange(count) * 2 * np.pi / count), loop(count)


def loop(count):
    return np.column_stack([np.arange(count), (np.arange(count) + 1) % count])


def sag(count):
    return 2 * (1 - np.cos(np.pi / count))


def assert_scores(world, vertices, simplices, distance, error=1e-12):
    """The interval holds `distance` and gives the right verdict, however near ε is."""
    for share in (0.5, 0.995, 1.005, 2):
        score = hausdorff(world, vertices, simplices, share * distance)
        assert score.low <= distance * (1 + error)
        assert distance * (1 - error) <= score.high <= 1.05 * score.low
        assert score.settled
        assert (score.high <= share * distance) == (share > 1)
    return score


def sampled(vertices, simplices, steps):
    """Points of a complex, and a distance within which they cover it."""
    size = simplices.shape[1]
    grid = np.eye(size)[list(combinations_with_replacement(range(size), steps))].mean(axis=1)
    corners = vertices[simplices]
    longest = np.linalg.norm(corners[:, None] - corners[:, :, None], axis=3).max()
    points = np.vstack([vertices, (grid @ corners).reshape(-1, vertices.shape[1])])
    return points, longest / steps * (size - 1) / 2


@pytest.mark.parametrize("count", [3, 4, 50, 20_000])
def test_polygon(count):
    assert_scores(CIRCLE, *polygon(count), sag(count), error=1e-6)


def test_point_set():
    assert_scores(CIRCLE, polygon(50)[0], None, 4 * np.sin(np.pi / 100))


def test_a_gap_is_found_on_the_manifold():
    vertices, edges = polygon(50)
    score = assert_scores(CIRCLE, vertices, edges[1:], 4 * np.sin(np.pi / 100))
    assert score.worst_point == pytest.approx(ring([np.pi / 50])[0], abs=0.01)


def test_a_chord_whose_ends_lie_on_the_circle():
    vertices, edges = polygon(51)
    assert_scores(CIRCLE, vertices, np.vstack([edges, [[0, 9]]]), 2 - 2 * np.cos(9 * np.pi / 51))
    vertices, edges = polygon(50)
    assert_scores(CIRCLE, vertices, np.vstack([edges, [[0, 25]]]), 2.0)


def test_an_unused_vertex_counts_on_both_sides():
    vertices, edges = polygon(50)
    assert_scores(CIRCLE, np.vstack([vertices, [[2, 0, 0.3]]]), edges, 0.3)
    assert_scores(CIRCLE, vertices, edges[2:], 4 * np.sin(np.pi / 100))


@pytest.mark.parametrize("arc", [1e-3, 1.0, 6.0])
def test_a_closed_loop_that_folds_back_covers_only_its_arc(arc):
    there = np.linspace(0, arc, 100)
    vertices = np.vstack([ring(there), ring(there[::-1], 2 + 1e-5)])
    assert_scores(CIRCLE, vertices, loop(200), 4 * np.cos(arc / 4), error=1e-4)


def test_double_covers():
    vertices, edges = polygon(50)
    assert_scores(CIRCLE, vertices, np.vstack([edges, edges]), sag(50))
    assert_scores(CIRCLE, np.vstack([vertices] * 2), np.vstack([edges, edges + 50]), sag(50))
    assert_scores(CIRCLE, np.vstack([vertices] * 2), loop(100), sag(50))


def test_simplices_of_other_dimensions():
    vertices, edges = polygon(50)
    assert_scores(CIRCLE, vertices, edges[:, [0, 1, 1, 0, 1]], sag(50))
    assert_scores(CIRCLE, vertices, np.column_stack([edges, (edges[:, 1] + 1) % 50]), sag(25))
    assert_scores(SPHERE, vertices, edges, np.sqrt(4 + (2 - sag(50)) ** 2))
    assert_scores(SPHERE, np.vstack([np.eye(3), -np.ones(3)]) * 2 / 3**0.5, [[0, 1, 2, 3]], 2.0)


@pytest.mark.parametrize(
    ("vertices", "simplices", "distance"),
    [
        ([[2, 0, 0]], None, 4),
        ([[0, 0, 0]], [[0, 0, 0]], 2),
        ([[0, 0, 0]] * 3, [[0, 1, 2]], 2),
        ([[0, 0, 50]], np.empty((0, 3), int), 52),
        ([[-90, 0, 0], [90, 0, 0], [0, 0, 0]], [[0, 1, 2]], 88),
        ([[1e9, 0, 0], [0, 0, 2]], [[0, 1]], 1e9),
        ([[1e200, 0, 0], [0, -1e200, 0]], [[0, 1]], 1e200),
    ],
)
def test_absurd_estimates_lose(vertices, simplices, distance):
    score = hausdorff(SPHERE, np.array(vertices, float), simplices, 0.03)
    assert score.settled
    assert score.low <= distance <= score.high <= 1.05 * score.low


def test_the_largest_floats_give_finite_bounds():
    score = hausdorff(SPHERE, np.full((1, 3), 1.7e308), None, 0.03)
    assert 1e307 < score.low <= score.high < np.inf


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scale(scale):
    vertices, edges = polygon(50)
    world = RoundSphere(1, 3, 2 * scale)
    assert_scores(world, scale * vertices, edges, scale * sag(50))
    assert_scores(world, scale * vertices, edges[1:], scale * 4 * np.sin(np.pi / 100))


@pytest.mark.parametrize(("d", "n", "spacing"), [(2, 3, 0.3), (2, 32, 0.3), (3, 4, 0.6)])
def test_an_inscribed_polytope_is_as_far_as_its_deepest_facet(d, n, spacing):
    points = random_net(RoundSphere(d), spacing, 20_000, np.random.default_rng(0))[0]
    hull = ConvexHull(points)
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(d + 1, d + 1)))[0]
    depth = 2 + hull.equations[:, -1].max()
    assert_scores(RoundSphere(d, n), padded(points @ turn, n), hull.simplices, depth)


@pytest.mark.parametrize("jitter", [0, 1e-15, 1e-8, 1e-4])
def test_triangles_that_share_no_vertices(jitter):
    rng = np.random.default_rng(0)
    hull = ConvexHull(random_net(SPHERE, 0.5, 5000, rng)[0])
    corners = hull.points[hull.simplices].reshape(-1, 3)
    corners += rng.uniform(-jitter, jitter, corners.shape)
    depth = 2 + hull.equations[:, -1].max()
    rows = np.arange(len(corners)).reshape(-1, 3)
    assert_scores(SPHERE, corners, rows, depth, error=1e-12 + 2 * jitter / depth)
    assert hausdorff(SPHERE, corners, rows[1:], 1.1 * depth).low > 1.1 * depth


def test_a_hole_of_one_triangle():
    points = random_net(SPHERE, 0.15, 20_000, np.random.default_rng(0))[0]
    triangles = ConvexHull(points).simplices
    for missing in range(0, len(triangles), 500):
        corners = points[triangles[missing]]
        under = SPHERE.project(sampled(corners, np.array([[0, 1, 2]]), 100)[0])
        rim = sampled(corners, loop(3), 200)[0]
        distance = KDTree(rim, leafsize=200).query(under)[0].max()
        score = hausdorff(SPHERE, points, np.delete(triangles, missing, axis=0), 1 / 30)
        assert score.low - 0.003 <= distance <= score.high + 1e-4
        assert score.low > 1 / 30


@settings(max_examples=16)
@given(st.sampled_from([SPHERE, RoundTorus()]), st.integers(0, 2**32))
def test_damaged_surfaces_agree_with_dense_sampling(world, seed):
    rng = np.random.default_rng(seed)
    points, tangents = random_net(world, 0.55, 1500, rng)
    triangles = triangulate(points, tangents, rules_for(world, 0.2, world.reach), rng).simplices
    points += rng.choice([0, 0.03, 0.1]) * rng.normal(size=points.shape)
    triangles = triangles[rng.random(len(triangles)) >= rng.choice([0, 0.01, 0.3])]
    extra = KDTree(points).query(points[: rng.choice([1, 20])], [1, 3, 5])[1]
    triangles = np.vstack([triangles, extra])
    score = hausdorff(world, points, triangles, 0.15)

    cloud, error = sampled(points, triangles, 20)
    on_world = np.vstack([world.sample(20_000, rng), world.project(score.worst_point[None])])
    outward = world.distance(cloud).max()
    inward = KDTree(cloud, balanced_tree=False).query(on_world)[0].max()
    assert max(outward, inward - error) <= score.high <= 1.05 * score.low
    assert score.low <= max(outward + error, inward)


@pytest.mark.parametrize(("width", "height"), [(1e-5, 1e-11), (1e-6, 1e-13)])
def test_a_tiny_bump_between_two_vertices_decides_the_verdict(width, height):
    centre = ring([np.pi / 200])
    world = circle().bumped(centre, height * centre / 2, width)
    eps = sag(200) + height / 2
    assert hausdorff(circle(), *polygon(200), eps).high <= eps
    score = hausdorff(world, *polygon(200), eps)
    assert eps < score.low <= sag(200) + height
    assert np.linalg.norm(score.worst_point - centre) < 2 * sag(200)


@pytest.mark.parametrize("shape", [circle, sphere])
def test_a_bump_decides_the_verdict(shape):
    base = shape()
    points = random_net(RoundSphere(base.d, base.n), 0.06, 60_000, np.random.default_rng(0))[0]
    simplices = ConvexHull(points[:, : base.d + 1]).simplices
    centre = base.project(np.ones((1, base.n)))
    world = base.bumped(centre, 0.002 * centre, 0.25)
    assert hausdorff(base, points, simplices, 0.003).high <= 0.003
    for rows in (simplices, simplices[:, [*range(base.d + 1), 0]]):
        score = hausdorff(world, points, rows, 0.003)
        assert 0.003 < score.low <= 0.004 + 0.002
        assert np.linalg.norm(score.worst_point - centre) < 0.25


def test_a_foot_that_misses_beyond_the_reach_does_not_raise_the_lower_bound():
    class Careless(RoundSphere):
        def nearest(self, points):
            far = np.linalg.norm(points, axis=1, keepdims=True) > 4
            return super().nearest(points + far * np.array([0, 0, 2.0]))

    vertices, edges = polygon(50)
    score = hausdorff(Careless(1, 3), np.vstack([vertices, [[5, 0, 0]]]), edges, 0.1)
    assert 2.9 < score.low <= 3 <= score.high


def test_a_world_that_gives_nan_gets_no_verdict():
    class Broken(RoundSphere):
        def project(self, points):
            return np.full(points.shape, np.nan)

    with pytest.raises(FloatingPointError):
        hausdorff(Broken(1, 3), *polygon(50), 0.1)


def test_a_distance_of_exactly_eps_is_unsettled_but_valid(monkeypatch):
    monkeypatch.setattr(scoring, "_WORK", 0.05)
    score = hausdorff(CIRCLE, *polygon(50), sag(50))
    assert not score.settled
    assert score.low <= sag(50) <= score.high <= 1.05 * score.low
