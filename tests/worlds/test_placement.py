"""Placement is a uniformly random isometry, and `unplace` undoes it."""

import numpy as np
import pytest
from known_shapes import TURN, built_in, doughnut, lengths
from scipy.spatial.distance import pdist
from scipy.stats import kstest

from sqgame import BadInput, Formula
from sqgame.worlds.placement import place


def placed(name, n, seed=0, fixed_point=True, radius=16):
    return place(built_in(name), n, np.random.default_rng(seed), fixed_point, radius)


@pytest.mark.parametrize("n", [3, 16, 1024])
def test_unplace_is_an_isometry_back_to_the_shapes_own_coordinates(n):
    world, rng = placed("sphere", n), np.random.default_rng(1)
    own = world.unplace(world.sample(20, rng))
    assert lengths(own[:, :3]) == pytest.approx(2)
    assert np.abs(own[:, 3:]).max(initial=0) < 1e-13
    anywhere = rng.standard_normal((20, n))
    assert pdist(world.unplace(anywhere)) == pytest.approx(pdist(anywhere))


def test_the_origin_is_a_uniform_point_of_the_shape_and_the_turn_is_uniform():
    worlds = [placed("sphere", 3, seed) for seed in range(400)]
    origins = np.array([world.unplace(np.zeros((1, 3)))[0] for world in worlds])
    assert lengths(origins) == pytest.approx(2)
    assert kstest(origins[:, 2], "uniform", (-2, 4)).pvalue > 0.001
    for entry in np.array([world.frame.ravel() for world in worlds]).T:
        assert kstest(entry, "uniform", (-1, 2)).pvalue > 0.001


@pytest.mark.parametrize("n", [3, 64])
def test_the_bounding_ball_holds_the_shape_with_room_to_spare(n):
    worlds = [placed("sphere", n, seed, fixed_point=False) for seed in range(50)]
    farthest = [lengths(world.sample(200, np.random.default_rng(0))).max() for world in worlds]
    assert 10 < max(farthest) <= 16 - 1


def test_a_shape_far_from_its_origin_is_smooth_to_rounding_once_placed():
    far = Formula(lambda t: doughnut(t) + 5e6, periods=(TURN, TURN))
    world = place(far, 5, np.random.default_rng(0), True, 7.5)
    points = np.vstack([world.sample(100, np.random.default_rng(1)), np.zeros(5)])
    assert world.distance(points).max() < 1e-13
    x, y, z = (world.unplace(points)[:, :3] - 5e6).T
    assert np.hypot(np.hypot(x, y) - 2, z) == pytest.approx(1, abs=1e-7)


def test_moving_a_bumped_world_moves_its_features():
    bumped = built_in("circle").bumped([[2, 0, 0]], [[0, 0, 0.01]], 0.5)
    moved = place(bumped, 4, np.random.default_rng(0), True, 5).moved([1, 2, 3, 4])
    (feature,) = moved.features
    assert moved.unplace([feature.centre])[0] == pytest.approx([2, 0, 0, 0])
    assert moved.background.distance([feature.centre]) == pytest.approx(0, abs=1e-10)
    assert moved.distance([feature.centre]) == pytest.approx(0.01)


def test_too_few_dimensions_are_refused():
    with pytest.raises(BadInput, match="--ambient 4"):
        placed("klein", 3)
