"""The facts about bumps that stand in for Proposition H.1 and Lemma H.1."""

import numpy as np
import pytest
from bump_cases import around, bumpy, federer_reach, placed, steepest_density
from hypothesis import given
from hypothesis import strategies as st

shapes = st.sampled_from(["circle", "trefoil", "sphere", "torus"])
rngs = st.integers(0, 2**32).map(np.random.default_rng)
widths = st.floats(0.3, 1)
slopes = st.floats(1e-3, 0.4)


def on_first_bump(world, rng):
    return around(world.base, world.map.centres[0], world.map.width, 150, rng)


@given(shapes, widths, slopes, rngs)
def test_the_reach_is_at_least_its_bound(shape, width, slope, rng):
    world = bumpy(shape, width, slope, rng)
    points = np.vstack([world.map(on_first_bump(world, rng)), world.sample(100, rng)])
    assert federer_reach(world, points) >= world.reach * (1 - 1e-4)


@given(shapes, widths, slopes, rngs)
def test_the_density_changes_by_a_factor_within_the_slope(shape, width, slope, rng):
    world = bumpy(shape, width, slope, rng)
    points = on_first_bump(world, rng)
    factors = world.nearest(world.map(points)).density / world.base.nearest(points).density
    assert 1 / (1 + slope) <= factors.min() < factors.max() <= 1 / (1 - slope)
    assert steepest_density(world, world.map(points)) <= world.density_lipschitz


@given(shapes, widths, st.floats(1e-3, 0.15), rngs)
def test_two_members_are_as_far_apart_as_their_vectors(shape, width, slope, rng):
    first, base = bumpy(shape, width, slope, rng), placed(shape)
    centres = first.map.centres
    vectors = first.height * rng.random((len(centres), 1)) * base.normals(centres, rng)
    second = base.bumped(centres, vectors, first.map.width)
    points = np.vstack([centres, base.sample(300, rng)])
    gap = max(second.distance(first.map(points)).max(), first.distance(second.map(points)).max())
    assert gap == pytest.approx(np.linalg.norm(first.map.vectors - vectors, axis=1).max())
