import pickle

import numpy as np
import pytest
from bump_cases import around, bumpy, placed
from scipy.integrate import quad
from scipy.spatial import KDTree

from sqgame.worlds.bumps.world import IllegalBumps

SHAPES = ["circle", "trefoil", "sphere", "torus", "three-sphere"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=SHAPES)
def world(request, rng):
    return bumpy(request.param, 0.6, 0.15, rng, ambient=6)


def parameters(world, m, rng):
    return rng.integers(world.patches, size=m), rng.uniform(0.05, 0.95, (m, world.d))


def test_points_follow_the_formula(world, rng):
    patch, u = parameters(world, 200, rng)
    x = world.base.at(patch, u).points
    apart = np.linalg.norm(x[:, None] - world.map.centres, axis=2) / world.map.width
    expected = x + np.maximum(1 - apart**2, 0) ** 3 @ world.map.vectors
    assert np.abs(expected - x).max() > 0.01 * world.height
    np.testing.assert_allclose(world.at(patch, u).points, expected, atol=1e-13)
    np.testing.assert_allclose(world.map.inverse(expected), x, atol=1e-13)


def test_derivatives_match_differences_and_keep_their_bounds(world, rng):
    patch, u = parameters(world, 300, rng)
    first, second = world.derivative_bounds(patch, u - 0.01, u + 0.01)
    u = u + rng.uniform(-0.009, 0.009, u.shape)
    jacobians = world.at(patch, u).jacobians
    assert (np.linalg.norm(jacobians, axis=2) <= first * (1 + 1e-9)).all()
    for axis, step in enumerate(1e-5 * np.eye(world.d)):
        after, before = world.at(patch, u + step), world.at(patch, u - step)
        slope = (after.points - before.points) / 2e-5
        np.testing.assert_allclose(slope, jacobians[:, axis], atol=1e-5 * first.max())
        bend = np.linalg.norm(after.jacobians - before.jacobians, axis=2) / 2e-5
        assert (bend <= second[:, axis] + 1e-4 * second.max()).all()


def test_density_is_probability_over_volume(world, rng):
    points, jacobians, weights = world.at(*parameters(world, 200, rng))
    volumes = np.sqrt(np.linalg.det(jacobians @ jacobians.mT))
    feet = world.nearest(points)
    np.testing.assert_allclose(feet.density, weights / volumes, rtol=1e-6)
    np.testing.assert_allclose(jacobians @ feet.tangents.mT @ feet.tangents, jacobians, atol=1e-5)


@pytest.mark.parametrize("share", [0, 0.1, 0.95])
def test_nearest_undoes_a_normal_step(world, rng, share):
    points = world.sample(200, rng)
    off = points + share * world.reach * world.normals(points, rng)
    np.testing.assert_allclose(world.project(off), points, atol=1e-6 * world.reach)


def test_a_far_point_gets_a_foot_that_is_nearly_the_nearest(rng):
    world = bumpy("trefoil", 0.6, 0.15, rng)
    far = world.sample(300, rng) + rng.normal(size=(300, world.n)) * world.diameter / 4
    least, _ = KDTree(world.sample(20_000, rng)).query(far)
    assert (world.distance(far) <= least + 0.02 * world.reach).all()
    assert world.distance(world.project(far)).max() < 1e-9


def check_graph(world, points, rng):
    feet = world.nearest(points)
    offsets = rng.uniform(-1, 1, (30, 7, world.d)) * 0.9 * world.reach / np.sqrt(world.d)
    points, weights = world.graph(feet, offsets)
    above = (points - feet.points[:, None]) @ feet.tangents.mT
    np.testing.assert_allclose(above, offsets, atol=1e-9)
    found = world.nearest(points.reshape(-1, world.n))
    np.testing.assert_allclose(found.points, points.reshape(-1, world.n), atol=1e-9)
    cosines = np.abs(np.linalg.det(found.tangents @ feet.tangents.repeat(7, axis=0).mT))
    np.testing.assert_allclose(weights.ravel(), found.density / cosines, rtol=1e-6)


def test_graph_lies_on_m_above_its_offsets_with_the_density_of_its_shadow(world, rng):
    check_graph(world, world.sample(30, rng), rng)


@pytest.mark.parametrize(("width", "height"), [(60, 3), (60, -5), (20, 2)])
def test_a_bump_as_high_as_the_reach_has_its_feet_and_its_graph(width, height, rng):
    base = placed("circle")
    centre = base.sample(1, rng)
    outward = outward_normal(base, centre[0], base.sample(1, rng)[0])
    world = base.bumped(centre, height * outward, width)
    points = world.sample(30, rng)
    assert world.distance(points).max() < 1e-9
    check_graph(world, points, rng)


def test_so_does_the_graph_of_bumps_on_bumps(rng):
    base = bumpy("sphere", 0.6, 0.1, rng, ambient=5)
    centre = base.project(base.map.centres[:1] + 0.2)
    world = base.bumped(centre, 0.01 * base.normals(centre, rng), 0.5)
    check_graph(world, around(world, centre[0], 0.3, 30, rng), rng)


@pytest.mark.parametrize(("shape", "d"), [("circle", 1), ("sphere", 2)])
def test_volume_of_a_round_shape_with_one_bump(shape, d, rng):
    base, height, width = placed(shape), 0.1, 1.2
    centre = base.sample(1, rng)
    antipode = max(base.sample(4000, rng), key=lambda x: np.linalg.norm(x - centre))
    outward = outward_normal(base, centre[0], antipode)

    def element(angle):
        """The profile is (2 sin θ, 2 cos θ + height·depth³), turned about its second axis."""
        depth = max(1 - 8 * (1 - np.cos(angle)) / width**2, 0)
        fall = 2 * np.sin(angle) + height * 3 * depth**2 * 8 * np.sin(angle) / width**2
        return np.hypot(2 * np.cos(angle), fall) * (2 if d == 1 else 4 * np.pi * np.sin(angle))

    exact = quad(element, 0, np.pi, points=[2 * np.arcsin(width / 4)])[0]
    added = base.bumped(centre, height * outward, width).volume - base.volume
    assert added == pytest.approx(exact - base.volume, rel=0.01)


def outward_normal(world, point, far):
    tangents = world.nearest(point[None]).tangents[0]
    normal = point - far - tangents.T @ tangents @ (point - far)
    return normal[None] / np.linalg.norm(normal)


@pytest.mark.parametrize("shape", ["circle", "sphere"])
def test_the_lowest_bump_is_resolved(shape, rng):
    base, height = placed(shape, 16), 5e-13
    width = np.sqrt(12 * height)
    centre = base.project(base.sample(1, rng))
    vector = height * base.normals(centre, rng)
    up, down = base.bumped(centre, vector, width), base.bumped(centre, -vector, width)
    assert down.distance(centre + vector)[0] == pytest.approx(2 * height, rel=0.02, abs=0)
    assert up.distance(around(up, centre[0], width, 50, rng)).max() < 0.02 * height
    top, _ = up.graph(up.nearest(centre), np.zeros((1, 1, base.d)))
    assert np.linalg.norm(top - centre - vector) < 0.02 * height


def test_away_from_its_features_it_is_its_background(rng):
    base = placed("torus")
    centre = base.sample(1, rng)
    world = base.bumped(centre, 1e-3 * base.normals(centre, rng), 0.2)
    (feature,) = world.features
    points = base.sample(500, rng)
    points = points[~feature.contains(points)]
    assert world.background is base.background
    np.testing.assert_array_equal(world.project(points), base.project(points))


def test_bumps_on_bumps_moved_and_pickled(rng):
    under = bumpy("sphere", 0.8, 0.1, rng)
    centre = under.project(under.map.centres[:1])
    over = under.bumped(centre, 0.005 * under.normals(centre, rng), 0.4)
    assert over.reach < under.reach
    assert len(over.features) == len(under.features) + 1
    shift = np.arange(4.0)
    moved = pickle.loads(pickle.dumps(over.moved(shift)))
    assert moved.distance(around(over, centre[0], 0.4, 100, rng) + shift).max() < 1e-9
    np.testing.assert_allclose(moved.features[-1].centre, centre[0] + shift)


def test_thousands_of_bumps_in_a_high_dimension(rng):
    world = bumpy("circle", 1e-3, 1e-3, rng, ambient=128)
    assert len(world.features) > 2000
    assert world.distance(world.map.centres + world.map.vectors).max() < 1e-5 * world.height


def test_careless_bumps_are_refused(rng):
    base = placed("sphere")
    centre = base.sample(1, rng)
    normal, tangent = base.normals(centre, rng), base.nearest(centre).tangents[:, 0]
    pair = np.vstack([centre, base.project(centre + 0.5 * tangent)])
    for cause, arguments in {
        "overlap": (pair, 0.01 * base.normals(pair, rng), 0.5),
        "not normal": (centre, 0.01 * tangent, 0.5),
        "from M": (centre + 0.1 * normal, 0.01 * normal, 0.5),
        "fold": (centre, normal, 0.5),
        "shape": (centre[:, :3], normal[:, :3], 0.5),
        "finite": (centre, np.nan * normal, 0.5),
        "width": (centre, normal, 0),
    }.items():
        with pytest.raises(IllegalBumps, match=cause):
            base.bumped(*arguments)
