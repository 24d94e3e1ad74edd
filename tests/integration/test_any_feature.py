"""The guarantee by mass: no shape of a feature hides it."""

import numpy as np
import pytest
from feature_cases import KINDS, REGIONS, SHAPES, feature
from hypothesis import given, settings
from hypothesis import strategies as st
from integration_cases import Asked, mean, scenario, unit, zonal_mean

from sqgame import Ball, Box
from sqgame.integration import means

TAU = 2e-4
AXIS = np.array([2, 3, 6]) / 7
features = st.tuples(*map(st.sampled_from, (SHAPES, KINDS, list(REGIONS))))
seeds = st.integers(0, 2**32)


@settings(max_examples=60)
@given(features, st.floats(0, 2.5), seeds)
def test_a_feature_of_mass_tau_or_more_is_integrated(drawn, decades, seed):
    case = feature(*drawn, TAU * 10**decades, np.random.default_rng(seed))
    found = means([scenario(drawn[0]).world], [Asked(case.fn, case.within, False)], TAU, seed)
    assert found[0][0, 0] == pytest.approx(case.truth, abs=TAU / 10)


@given(features, st.floats(-2, 0), seeds)
def test_a_lighter_feature_costs_at_most_its_own_mass(drawn, decades, seed):
    shape, kind, region = drawn
    kind = "band" if kind == "wave" else kind
    case = feature(shape, kind, region, 5 * TAU * 10**decades, np.random.default_rng(seed))
    found = means([scenario(shape).world], [Asked(case.fn, case.within, False)], 5 * TAU, seed)
    assert found[0][0, 0] == pytest.approx(case.truth, abs=max(case.truth, TAU / 2))


@settings(max_examples=40)
@given(features, st.floats(1, 3.5), seeds)
def test_a_smooth_query_may_hold_a_jump_of_one_hundredth_or_a_wave(drawn, decades, seed):
    world, whole = scenario(drawn[0]).world, feature(*drawn, 1e-9, np.random.default_rng(seed)).mass
    case, tau = feature(*drawn, whole / 100, np.random.default_rng(seed)), whole / 10**decades

    def slope(x):
        return np.cos(x[:, 0]) / 2

    found = mean(world, lambda x: case.fn(x) / 2 + slope(x), case.within, tau=tau)
    truth = case.truth / 2 + mean(world, slope, case.within, tau=tau / 100)
    assert found == pytest.approx(truth, abs=tau / 10)


@given(st.sampled_from(SHAPES), st.sampled_from(list(REGIONS)), st.integers(0, 10**6))
def test_a_disc_of_the_promised_mass_is_found(shape, region, seed):
    case = feature(shape, "disc", region, 1e-4, np.random.default_rng(seed))
    asked = Asked(lambda x: case.fn(x) / 100, case.within, smooth=1e-4)
    found = means([scenario(shape).world], [asked], 1e-7, seed)[0][0, 0]
    assert found == pytest.approx(case.truth / 100, abs=1e-8)


@pytest.mark.parametrize("seed", [82, 221, 223, 316, 438])
def test_a_hairline_that_meets_the_rules_nodes_is_not_lost_between_strata(seed):
    case = feature("flat-torus", "band", "all", 1e-3, np.random.default_rng(seed))
    asked = Asked(case.fn, None, smooth=False)
    found = means([scenario("flat-torus").world], [asked], 1e-3, seed)[0][0, 0]
    assert found == pytest.approx(case.truth, abs=1e-4)


def band(low, mass):
    return lambda x: (low <= x @ AXIS) & (x @ AXIS < low + 4 * mass)


def test_a_hairline_too_light_to_matter_is_not_followed_to_the_work_limit():
    asked = [Asked(band(low, TAU / 8), smooth=False) for low in np.linspace(-0.5, 0.5, 6)]
    found = np.ravel(means([scenario("sphere").world], asked, TAU))
    assert found == pytest.approx(TAU / 8, abs=TAU / 8)
    # Some were hit, and following one all the way round would take over 3,000/τ points.
    assert 50 / TAU < max(each.points for each in asked) < 200 / TAU


@pytest.mark.parametrize("seed", range(3))
def test_a_hairline_is_followed_across_the_edges_of_heavy_features(seed):
    axis, hairline = unit(np.random.default_rng(seed), 3), band(0.3, 1.5 * TAU)

    def both(x):
        return hairline(x) / 2 + (np.floor(x @ axis) % 2) / 2

    found = mean(scenario("sphere").world, both, tau=TAU / 2, smooth=False)
    assert found == pytest.approx(0.75 * TAU + 0.25, abs=TAU / 20)


@pytest.mark.parametrize("gap", [0.003, 0.02, 0.1])
def test_a_hairline_that_runs_beside_an_edge(gap):
    hairline = band(0.3 + gap, 1.2 * TAU)
    found = mean(
        scenario("sphere").world, lambda x: hairline(x) | (x @ AXIS < 0.3), tau=TAU, smooth=False
    )
    assert found == pytest.approx(1.2 * TAU + 2.3 / 4, abs=TAU / 10)


@pytest.mark.parametrize("seed", range(3))
def test_a_lune_is_followed_into_its_tips(seed):
    rng, angle = np.random.default_rng(seed), 2 * np.pi * 3 * TAU
    first, second, _ = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    turned = np.cos(angle) * first + np.sin(angle) * second
    found = mean(
        scenario("sphere").world,
        lambda x: (x @ first > 0) & (x @ turned < 0),
        tau=TAU,
        smooth=False,
    )
    assert found == pytest.approx(3 * TAU, abs=TAU / 10)


def test_a_sheet_in_a_solid():
    axis, tau = unit(np.random.default_rng(0), 4), 5e-3
    truth = zonal_mean(np.ones_like, 3, 0.5, 0.53)
    found = mean(
        scenario("three-sphere").world,
        lambda x: abs(x @ axis - 0.515) < 0.015,
        tau=tau,
        smooth=False,
    )
    assert truth > tau and found == pytest.approx(truth, abs=tau / 10)


@pytest.mark.parametrize("axis", [AXIS, np.eye(3)[2]], ids=["oblique", "along the cells"])
def test_a_kink_at_a_tight_tolerance(axis):
    found = mean(scenario("sphere").world, lambda x: np.maximum(x @ axis - 0.3, 0) / 2, tau=1e-8)
    assert found == pytest.approx(1.7**2 / 16, abs=1e-9)


def test_a_smooth_query_on_a_box_is_not_taken_for_constant():
    world, zone = scenario("sphere").world, Box([0.3, -3, -3], [0.7, 3, 3])
    for low in np.linspace(0.31, 0.68, 4):
        found = mean(world, lambda x, low=low: abs(x[:, 0] - low) > 0.002, zone, tau=1e-4)
        assert found == pytest.approx(0.099, abs=1e-5)


def test_one_seed_gives_one_result_and_another_draws_afresh():
    world = scenario("sphere").world
    asked = [Asked(band(0.3, 30 * TAU), Ball(2 * AXIS, 3), smooth=False)]
    first, again, other = (means([world], asked, TAU, seed)[0][0, 0] for seed in (1, 1, 2))
    assert first == again != other
