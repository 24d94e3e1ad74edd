"""Appendices A, B and D, and Lemma H.6, on the project's own worlds."""

import itertools

import numpy as np
import pytest
from bump_cases import around, placed, scenario
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from sqgame import Ball
from sqgame.game.hausdorff import hausdorff
from sqgame.integration import means
from sqgame.learners.estimators.scales import unit_ball_volume
from sqgame.learners.estimators.tangents import EntrySensor
from sqgame.lower_bounds.packings import packed_centres

worlds = st.sampled_from(["circle", "trefoil", "sphere", "torus", "klein"]).map(placed)
rngs = st.integers(0, 2**32).map(np.random.default_rng)
shares = st.floats(0, 1)
positive_shares = st.floats(0.05, 1)


class Mass:
    smooth = True

    def __init__(self, ball):
        self.within = ball

    def values(self, points):
        return np.ones((len(points), 1))

    def width(self):
        return 1


def mass(world, centre, radius):
    return means([world], [Mass(Ball(centre, radius))], 1e-9)[0].item()


def off_manifold(world, distance, rng):
    """A point of M, and a point this far along one of its normals."""
    foot = world.sample(1, rng)
    return foot[0], (foot + distance * world.normals(foot, rng))[0]


def sine(first, second):
    return np.linalg.norm(first.T @ first - second.T @ second, 2)


@given(worlds, rngs, shares, shares, positive_shares)
def test_a_tangent_step_stays_near_m(world, rng, offset, tilt, length):
    """Lemma A.1."""
    eta, step = 0.5 * offset**3 * world.reach, length * world.reach / 4
    foot, x = off_manifold(world, eta, rng)
    true = world.nearest(foot[None]).tangents[0]
    plane = np.linalg.qr((true + tilt**3 * rng.standard_normal(true.shape)).T).Q.T
    directions = rng.standard_normal((20, world.d)) @ plane
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    bound = 5 / 8 * step**2 / world.reach + eta + step * sine(true, plane)
    assert world.distance(x + step * directions).max() <= bound


@given(worlds, rngs, positive_shares, st.floats(0, 0.99))
def test_a_ball_meets_m_between_two_balls_about_its_foot(world, rng, size, offset):
    """Proposition B.1, which needs h ≥ d(x, M)."""
    h = size * world.reach / 8
    foot, x = off_manifold(world, offset * h, rng)
    flat, depth = h**2 * (1 - offset**2), offset * h / world.reach
    points = around(world, foot, 1.3 * np.sqrt(flat), 400, rng)
    inside, squares = Ball(x, h).contains(points), ((points - foot) ** 2).sum(axis=1)
    assert squares[~inside].min() >= (1 - depth) * flat
    assert squares[inside].max() <= (1 + 2 * depth) * flat


@given(worlds, rngs, positive_shares, st.floats(0, 1.2))
def test_the_mass_of_a_ball(world, rng, size, offset):
    """Both parts of Lemma B.1."""
    (f_min, f_max), d, h = world.density_range, world.d, size * world.reach / 8
    lower, upper = unit_ball_volume(d) * f_min / 2**d, unit_ball_volume(d) * f_max * 2**d
    foot, x = off_manifold(world, offset * h, rng)
    assert lower * (2 * h) ** d <= mass(world, foot, 2 * h) <= upper * (2 * h) ** d
    flat = max(h**2 * (1 - offset**2), 0)
    found = mass(world, x, h)
    assert lower * (7 / 8 * flat) ** (d / 2) - 1e-9 <= found
    assert found <= upper * (5 / 4 * flat) ** (d / 2) + 1e-9


@given(worlds, rngs, st.floats(0.02, 0.5))
def test_packing_and_covering_numbers_interlace(world, rng, size):
    """Proposition B.2, with both numbers found by trying every subset of nine points."""
    points, r = world.sample(9, rng), size * world.diameter / 2
    apart = cdist(points, points)
    subsets = [list(s) for k in range(1, 10) for s in itertools.combinations(range(9), k)]

    def packing(r):
        return max(len(s) for s in subsets if (apart[np.ix_(s, s)] <= 2 * r).sum() == len(s))

    covering = min(len(s) for s in subsets if apart[s].min(axis=0).max() <= 2 * r)
    assert packing(2 * r) <= covering <= packing(r)


@given(st.sampled_from(["circle", "trefoil", "sphere"]), rngs, st.floats(0.6, 1))
def test_a_packing_of_m_grows_with_its_volume(shape, rng, size):
    """Proposition B.3, met by the packing that the adversary draws."""
    world = placed(shape)
    r = size * world.reach / 8
    centres = packed_centres(world, scenario(shape, ambient=world.n).rules, r, rng)
    assert len(centres) >= world.volume / (unit_ball_volume(world.d) * (4 * r) ** world.d)


@given(rngs, st.integers(1, 3), st.integers(4, 12), st.floats(1e-6, 0.5))
def test_davis_kahan(rng, d, n, noise):
    """Lemma D.2, for the directions that a learner reads from a noisy covariance."""
    plane, sensor = np.linalg.qr(rng.standard_normal((n, d))).Q.T, EntrySensor(n, d)
    offsets = rng.uniform(-0.5, 0.5, (30, d)) @ plane
    covariance = offsets.T @ offsets / len(offsets)
    answers = sensor.measure(offsets).mean(axis=0)
    answers += noise / 100 * rng.choice([-1, 1], len(answers))
    error = np.linalg.norm(sensor.frame.decode(answers[None]).reshape(n, n) - covariance)
    bound = 2 * error / np.linalg.eigvalsh(covariance)[-d]
    assert sine(sensor.directions(answers, noise), plane) <= bound


@given(st.sampled_from(["circle", "trefoil"]).map(placed), rngs, st.floats(0.1, 3))
def test_a_translate_lies_as_far_away_as_it_was_moved(world, rng, length):
    """Lemma H.6, by the referee's own score of a dense sample of the translate."""
    v = rng.standard_normal(world.n)
    v *= length * world.reach / np.linalg.norm(v)
    score = hausdorff(world, world.moved(v).sample(20_000, rng), None, world.reach)
    assert score.high >= 0.999 * length * world.reach
    assert score.low == pytest.approx(length * world.reach, rel=0.06)
