"""The built-in shapes are what they say they are."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_shapes import BUILT_IN, built_in, federer

from sqgame import BadInput
from sqgame.scenarios.curves import wave
from sqgame.scenarios.snakes import grid_path, snake
from sqgame.worlds.reach import least_radius

PI = np.pi


@pytest.mark.parametrize(
    ("name", "reach", "volume", "diameter"),
    [
        ("circle", 2, 4 * PI, 4),
        ("sphere", 2, 16 * PI, 4),
        ("torus", 1, 8 * PI**2, 6),
        ("flat-torus", 2, 16 * PI**2, 32**0.5),
        ("three-sphere", 2, 16 * PI**2, 4),
    ],
)
def test_closed_forms(name, reach, volume, diameter):
    world = built_in(name)
    assert world.reach == reach
    assert world.volume == pytest.approx(volume, rel=1e-11)
    assert world.diameter == pytest.approx(diameter, rel=1e-4)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_reach_agrees_with_federers_formula_on_a_sample(name):
    world = pickle.loads(pickle.dumps(built_in(name)))
    sampled = federer(world.nearest(world.sample(1000, np.random.default_rng(0))))
    assert 0.9999 * world.reach <= sampled < 1.06 * world.reach


def test_the_dumbbells_reach_is_its_neck_and_not_a_curvature():
    dumbbell = built_in("dumbbell")
    assert (dumbbell.reach, dumbbell.limit.cause) == (1, "bottleneck")
    assert np.abs(dumbbell.limit.point) == pytest.approx([0, 0, 1], abs=0.02)
    assert least_radius(dumbbell).value > 1.09


@pytest.mark.parametrize("n", [2, 5, 32])
def test_the_wave_spans_every_dimension(n):
    world = wave(n)
    points = world.sample(20 * n, np.random.default_rng(0))
    assert np.linalg.matrix_rank(points - points.mean(axis=0), tol=1e-4) == world.n == n
    assert world.volume / world.reach < 25


def test_a_wave_on_a_line_is_refused():
    with pytest.raises(BadInput, match="--ambient 2"):
        wave(1)


@given(side=st.integers(1, 5), dimensions=st.integers(1, 4), share=st.floats(0.01, 1))
def test_lemma_h4_the_path_visits_every_vertex_once_by_unit_steps(side, dimensions, share):
    path = grid_path(side, dimensions)
    assert len(np.unique(path, axis=0)) == len(path) == side**dimensions
    assert (path.min(), path.max()) == (1, side)
    assert (np.abs(np.diff(path, axis=0)).sum(axis=1) == 1).all()
    length = int(np.ceil(share * len(path)))
    assert np.array_equal(grid_path(side, dimensions, length), path[:length])


@pytest.mark.parametrize(("side", "length"), [(2, 1), (2, 2), (2, 8), (3, 14)])
def test_lemma_h3_the_snake_keeps_its_reach_and_grows_with_its_path(side, length):
    world = snake(side, length)
    assert world.reach >= 1
    # For d = 1 the lemma's constant is 9 · 2 · 2.
    assert 36 / 3 <= world.volume / length <= 36


def test_the_snake_surface_is_a_tube_with_two_bends_and_two_ends():
    world = built_in("snake-surface")
    axis = 3 * 12 - 2 * (6 - 3 * PI / 2)
    assert (world.reach, world.volume) == pytest.approx((1, 4 * PI * axis + 16 * PI))
