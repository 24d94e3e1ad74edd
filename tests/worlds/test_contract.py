"""The World contract, on every built-in shape and through the wrappers."""

from functools import cache

import numpy as np
import pytest
from known_shapes import BUILT_IN, built_in, lengths, normals_at
from scipy.spatial import KDTree
from scipy.stats import kstest

from sqgame import World
from sqgame.worlds.density import with_density
from sqgame.worlds.measures import integral
from sqgame.worlds.placement import place

WRAPPED = {
    "sloped": lambda: with_density(built_in("torus"), 3).moved([1, 2, 3]),
    "placed": lambda: place(built_in("klein"), 9, np.random.default_rng(0), False, 30),
}


@cache
def _world(name):
    return WRAPPED[name]() if name in WRAPPED else built_in(name)


@pytest.fixture(params=[*BUILT_IN, *WRAPPED])
def world(request):
    return _world(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def random_spots(world, rng, m=300):
    return rng.integers(world.patches, size=m), rng.uniform(0.01, 0.99, (m, world.d))


def test_the_weights_sum_to_one(world):
    assert integral(world, lambda found: found.weights) == pytest.approx(1, rel=1e-9)


def test_jacobians_are_the_derivatives_of_points(world, rng):
    patch, u = random_spots(world, rng)
    jacobians = world.at(patch, u).jacobians
    for axis, step in enumerate(1e-5 * np.eye(world.d)):
        slopes = (world.at(patch, u + step).points - world.at(patch, u - step).points) / 2e-5
        assert np.abs(slopes - jacobians[:, axis]).max() < 1e-7


@pytest.mark.parametrize("size", [1, 0.01])
def test_derivative_bounds_hold_and_are_close(world, rng, size):
    patch, u = random_spots(world, rng)
    low = u * (1 - size)
    first, second = world.derivative_bounds(patch, low, low + size)
    inside = low + 0.999 * size * rng.integers(2, size=u.shape)
    jacobians = world.at(patch, inside).jacobians
    assert (lengths(jacobians) <= first + 1e-12).all()
    assert np.median(first / lengths(jacobians).clip(1e-9)) < 1 + world.d * size
    for axis, step in enumerate(1e-3 * size * np.eye(world.d)):
        bends = lengths(world.at(patch, inside + step).jacobians - jacobians) / step[axis]
        assert (bends <= second[:, axis] + 1e-8).all()


def test_nearest_undoes_a_normal_step_within_the_reach(world, rng):
    found = world.at(*random_spots(world, rng))
    feet = world.nearest(found.points)
    assert np.abs(found.jacobians - found.jacobians @ feet.tangents.mT @ feet.tangents).max() < 1e-8
    assert np.abs(feet.tangents @ feet.tangents.mT - np.eye(world.d)).max() < 1e-12
    elements = np.sqrt(np.linalg.det(found.jacobians @ found.jacobians.mT))
    assert feet.density == pytest.approx(found.weights / elements)
    steps = world.reach * rng.uniform(0, 0.97, (300, 1)) * normals_at(feet, rng)
    assert np.abs(world.project(found.points + steps) - found.points).max() < 1e-6


def test_nearest_copes_with_edges_and_poles(world, rng):
    patch, u = random_spots(world, rng)
    offsets = 10.0 ** -rng.integers(2, 20, u.shape)
    u = np.where(u < 0.35, offsets, np.where(u > 0.65, 1 - offsets, u))
    points = world.at(patch, u).points
    feet = world.nearest(points)
    assert np.abs(feet.points - points).max() < 1e-5
    above = points + 0.5 * world.reach * normals_at(feet, rng)
    assert world.distance(above) == pytest.approx(0.5 * world.reach, rel=1e-6)


@pytest.mark.parametrize("spread", [0.2, 100])
def test_far_points_get_a_foot_as_near_as_a_dense_sample(world, rng, spread):
    cloud = world.sample(5000, rng)
    points = cloud.mean(axis=0) + spread * world.diameter * rng.standard_normal((200, world.n))
    feet = world.project(points)
    assert world.distance(feet).max() < 1e-8
    assert (lengths(feet - points) <= KDTree(cloud).query(points)[0] + 0.02 * world.reach).all()


def test_the_graph_lies_on_the_world_above_its_offsets(world, rng):
    feet = world.nearest(world.sample(40, rng))
    offsets = rng.standard_normal((40, 10, world.d))
    offsets *= world.reach * rng.uniform(0, 0.9, (40, 10, 1)) / lengths(offsets)[..., None]
    points, weights = world.graph(feet, offsets)
    assert np.abs((points - feet.points[:, None]) @ feet.tangents.mT - offsets).max() < 1e-10
    assert world.distance(points.reshape(-1, world.n)).max() < 1e-10
    assert weights == pytest.approx(World.graph(world, feet, offsets)[1], rel=1e-6)


@pytest.mark.parametrize("graph", [World.graph, type(built_in("sphere")).graph])
def test_the_graph_over_a_pole_has_its_closed_form(graph, rng):
    sphere = built_in("sphere")
    feet = sphere.nearest(np.array([[0, 0, 3.0], [1e-9, 0, -2], [0.1, 0, 2], [0, 0, 0]]))
    offsets = rng.uniform(-0.7, 0.7, (4, 200, 2)) ** 3
    offsets[:, 100] = (
        (np.array([0, 0, 2]) - feet.points)[2] @ feet.tangents[2].T * [[0], [0], [1], [0]]
    )
    points, weights = graph(sphere, feet, offsets)
    assert lengths(points) == pytest.approx(2, abs=1e-10)
    assert weights * 16 * np.pi == pytest.approx((1 - lengths(offsets) ** 2 / 4) ** -0.5, rel=1e-5)


def test_no_points_give_no_feet(world):
    feet = world.nearest(np.empty((0, world.n)))
    assert world.graph(feet, np.empty((0, 5, world.d)))[0].shape == (0, 5, world.n)
    assert world.sample(0, np.random.default_rng(0)).shape == (0, world.n)


def test_samples_follow_archimedes(rng):
    points = built_in("sphere").sample(40_000, rng)
    for heights in points.T:
        assert kstest(heights, "uniform", (-2, 4)).pvalue > 0.001


def test_moving_a_world_moves_its_feet_and_leaves_the_original(world, rng):
    points, v = world.sample(20, rng), rng.standard_normal(world.n)
    for moved in (world.moved(v), World.moved(world, v)):
        feet = moved.nearest(points + v)
        assert feet.points == pytest.approx(points + v)
        assert feet.density == pytest.approx(world.nearest(points).density)


def test_a_patch_that_does_not_exist_is_an_error():
    circle = built_in("circle")
    with pytest.raises(ValueError, match="patches"):
        circle.at(np.array([circle.patches]), np.zeros((1, 1)))
