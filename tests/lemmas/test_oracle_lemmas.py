"""Appendix G: what an oracle can hide."""

import math
from fractions import Fraction

import numpy as np
import pytest
from bump_cases import dense_rule, placed
from hypothesis import given
from hypothesis import strategies as st

from sqgame import Ball
from sqgame.adversaries.rounding import round_to_grid


@given(st.fractions(Fraction(1, 500), 2, max_denominator=1000), st.floats(-1, 1))
def test_rounding_is_within_tau_and_takes_few_values(tau, mean):
    """The oracle in the proof of Theorem G.3."""
    assert abs(round_to_grid(np.array([mean]), float(tau))[0] - mean) <= tau + 1e-15
    values = np.unique(round_to_grid(np.linspace(-1, 1 - 1e-12, 20_001), float(tau)))
    assert len(values) == math.ceil(1 / tau)


@pytest.mark.parametrize(
    ("tau", "answers"),
    [(0.25, [-0.75, -0.75, -0.25, 0.25, 0.75]), (0.3, [-0.7, -0.7, -0.1, 0.5, 1])],
)
def test_rounding_by_hand(tau, answers):
    np.testing.assert_allclose(round_to_grid(np.linspace(-1, 1, 5), tau), answers)


@given(st.integers(0, 2**32), st.floats(0.1, 1.5), st.floats(0, 300))
def test_means_differ_by_at_most_twice_the_total_variation(seed, width, frequency):
    """Definition G.1, on the swapper's pair: their total variation is the bump's mass."""
    rng, base = np.random.default_rng(seed), placed("circle")
    centre = base.sample(1, rng)
    normal = base.normals(centre, rng)
    rules = [
        dense_rule(base.bumped(centre, sign * width / 10 * normal, width), 20_000)
        for sign in (1, -1)
    ]
    variation = 2 / np.pi * np.arcsin(width / 4)
    wave, phase = frequency * rng.standard_normal(base.n), rng.uniform(0, 7)

    def gap(query):
        up, down = (weights @ query(points) for points, weights in rules)
        return abs(up - down)

    def side(x):
        return np.sign((x - base.project(x)) @ normal[0]) * Ball(centre[0], width).contains(x)

    assert gap(lambda x: np.sign(np.sin(x @ wave + phase))) <= 2 * variation + 2e-4
    assert gap(side) == pytest.approx(2 * variation, abs=3e-4)
