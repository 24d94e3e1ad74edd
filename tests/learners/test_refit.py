import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_oracles import Round, drive, tilt
from scipy.spatial import KDTree

from sqgame.learners import project
from sqgame.learners.estimators.scales import least_mass
from sqgame.learners.nets.walking import Net, Sites
from sqgame.learners.rescaled.polishing import Quadrics
from sqgame.learners.rescaled.refitting import leverage, refit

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


def biased_ring(world, radius, count):
    """What exact fits in balls of this radius would find, at points evenly spaced on a circle."""
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    bias = radius**2 / (6 * world.radius)
    circle = np.column_stack([np.cos(turns), np.sin(turns)]) @ world.axes
    points = world.centre + (world.radius - bias) * circle
    tangents = np.array([world.tangent(point) for point in points])
    return Net(points, tangents, np.arange(count)), bias


@pytest.mark.parametrize("count", [126, 63])
def test_polishing_undoes_the_bias_of_a_wide_ball_and_fills_in_the_net(count):
    world, radius, step = Round(1, 5), 0.3, 0.1
    net, bias = biased_ring(world, radius, count)
    quadrics = Quadrics(net, world.rules(0.01), radius, stride=step * 126 / count)
    polished, rounds = drive(quadrics.polished(step), answer=None)
    assert not rounds
    assert world.distance(polished.points).max() < bias / 6
    gaps, _ = KDTree(polished.points).query(biased_ring(world, 0, 2000)[0].points)
    assert gaps.max() < 0.76 * step
    assert len(polished.points) == pytest.approx(126, abs=2)
    assert (polished.rounds == KDTree(net.points).query(polished.points)[1]).mean() > 0.8


def test_filling_in_stops_where_the_net_does():
    world = Round(1, 5)
    half = Net(*(part[:32] for part in biased_ring(world, 0.3, 63)[0]))
    polished, _ = drive(Quadrics(half, world.rules(0.01), 0.3, 0.2).polished(0.1), answer=None)
    assert KDTree(half.points).query(polished.points)[0].max() < 0.5
