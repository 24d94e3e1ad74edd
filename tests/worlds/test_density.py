"""`with_density` gives any world the ratio that was asked for."""

import numpy as np
import pytest
from known_shapes import TURN, built_in, ring
from scipy.spatial.distance import pdist

from sqgame import BadInput, Formula
from sqgame.worlds.density import with_density
from sqgame.worlds.measures import integral


def uneven_ellipse():
    return Formula(lambda t: ring(t) * [2, 1], periods=TURN, density=lambda x: 2 + x[:, 1])


@pytest.mark.parametrize("name", ["trefoil", "torus", "snake", "uneven"])
def test_the_range_and_the_lipschitz_constant_are_true_and_tight(name):
    world = with_density(uneven_ellipse() if name == "uneven" else built_in(name), 3)
    feet = world.nearest(world.sample(1500, np.random.default_rng(0)))
    low, high = world.density_range
    assert high == pytest.approx(3 * low)
    assert low * (1 - 1e-4) <= feet.density.min() < 1.05 * low
    assert 0.98 * high < feet.density.max() <= high * (1 + 1e-4)
    steepest = (pdist(feet.density[:, None]) / pdist(feet.points)).max()
    assert 0.95 < steepest / world.density_lipschitz < 1 + 1e-6
    assert integral(world, lambda found: found.weights) == pytest.approx(1)


def test_samples_lean_towards_the_dense_end():
    # The density is proportional to 2 + cos θ, under which cos θ has mean 1/4.
    points = with_density(built_in("circle"), 3).sample(40_000, np.random.default_rng(0))
    assert np.linalg.norm(points.mean(axis=0)) == pytest.approx(2 / 4, abs=0.025)


@pytest.mark.parametrize("ratio", [0.5, -1, np.inf, np.nan])
def test_a_ratio_that_is_none_is_refused(ratio):
    with pytest.raises(BadInput, match="--density"):
        with_density(built_in("circle"), ratio)
