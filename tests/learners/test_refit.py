import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_oracles import Round, drive, tilt

from sqgame.learners import project
from sqgame.learners.polishing import polish
from sqgame.learners.refitting import leverage, refit
from sqgame.learners.scales import least_mass
from sqgame.learners.walking import Net, Sites

RADIUS = 0.05


def stepped(world):
    """A candidate one radius from the origin, with the origin's tangent."""
    plane = world.tangent(np.zeros(world.n))
    return Sites(RADIUS * plane[:1], plane[None])


def refitted(sites, rules, height, oracle):
    """The point and the tangent of one sound fit."""
    (found, sound), _ = drive(refit(sites, rules, RADIUS, np.array([height])), oracle)
    assert sound.tolist() == [True]
    return found.points[0], found.tangents[0]


@pytest.mark.parametrize("d", [1, 2, 3])
def test_the_leverage_is_the_weights_moment_on_the_disc(d):
    cube = np.random.default_rng(0).uniform(-1, 1, (400_000, d))
    t = cube[np.linalg.norm(cube, axis=1) < 1, 0]
    assert np.mean((2 * t - 32 / 27 * t**3) * t) == pytest.approx(leverage(d), rel=0.01)


@given(st.integers(0, 10**6), st.integers(1, 2), st.integers(3, 40), st.floats(1e-6, 0.02))
def test_one_fit_errs_by_no_more_than_the_analysis_says(seed, d, n, share):
    world = Round(d, n, seed)
    mass = least_mass(world.rules(0.01), RADIUS)
    rules, height = world.rules(0.01, tau=share * mass), 2.5 * RADIUS**2 / world.radius
    point, plane = refitted(stepped(world), rules, height, world.corners(rules.tau))
    bias = d * RADIUS**2 / (2 * (d + 2) * world.radius)
    noise = 1.1 * min((n - d) ** 0.5, 4.5) * share * height
    assert np.allclose(plane @ plane.T, np.eye(d))
    assert world.distance(point) <= 1.05 * bias + noise + 3 * share * height
    slope = (noise * d**0.5 / leverage(d) + 3 * share * height) / RADIUS
    assert tilt(plane, world.tangent(point)) <= slope + 1e-4


def test_a_fit_is_far_less_noisy_than_a_projection_in_the_same_ball():
    world = Round(1, 3)
    rules = world.rules(0.01, tau=least_mass(world.rules(0.01), RADIUS) / 10)
    site, oracle = stepped(world), world.corners(rules.tau)
    fitted, _ = refitted(site, rules, 2 * RADIUS**2, oracle)
    projected, _ = drive(project(site.points[0], rules, RADIUS), oracle)
    assert world.distance(fitted) < world.distance(projected) / 4


def test_polishing_undoes_the_bias_of_a_wide_ball():
    world, radius, step = Round(1, 5), 0.3, 0.1
    turns = np.linspace(0, 2 * np.pi, 126, endpoint=False)
    bias = radius**2 / (6 * world.radius)
    circle = np.column_stack([np.cos(turns), np.sin(turns)]) @ world.axes
    points = world.centre + (world.radius - bias) * circle
    net = Net(points, np.array([world.tangent(point) for point in points]), np.zeros(126, int))
    polished = polish(net, world.rules(0.01), radius, step)
    assert world.distance(polished.points).max() < bias / 6
