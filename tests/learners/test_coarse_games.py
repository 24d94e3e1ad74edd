import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_oracles import Round

import sqgame
from sqgame.learners.estimators.scales import step_length
from sqgame.learners.rescaled import FEEDBACK, STRIDE, clip_heights, fitting_radius

WALKERS = ["propagation", "naive", "rescaled"]


@pytest.mark.parametrize("learner", WALKERS)
@pytest.mark.parametrize(
    ("shape", "keys"),
    [
        ("circle", {"ambient": 32, "model": "bounding-ball"}),
        ("sphere", {"ambient": 16, "density": 3}),
    ],
)
def test_the_walkers_win_just_below_the_true_reach(learner, shape, keys):
    result = sqgame.play(shape, learner, "bias", reach=2, eps=1.99, **keys)
    assert (result.outcome, result.closed) == ("win", True)
    assert result.hausdorff[1] < 0.2


@pytest.mark.parametrize("learner", WALKERS)
def test_a_coarser_eps_costs_no_more_queries(learner):
    sweep = [0.033, 0.045, 0.06, 0.08, 0.1, 0.3, 0.99]
    results = [sqgame.play("circle", learner, "bias", eps=eps, ambient=24) for eps in sweep]
    assert {result.outcome for result in results} == {"win"}
    assert (np.diff([result.queries for result in results]) <= 0).all()


def test_the_default_tau_follows_the_papers_rate_up_to_a_tenth_of_the_reach():
    taus = [sqgame.play("circle", "sphere-fit", eps=eps).rules.tau for eps in (0.01, 0.1, 0.9)]
    f_min = 0.8 / (4 * np.pi)
    assert taus == pytest.approx([0.001 * f_min, 0.01 * f_min, 0.01 * f_min])


def fits(rules):
    radius = fitting_radius(rules, FEEDBACK)
    stride = max(step_length(rules), STRIDE * radius)
    return len(clip_heights(rules, radius, stride, FEEDBACK))


@given(st.integers(1, 3), st.integers(4, 100), st.floats(1e-4, 0.1))
def test_one_fit_a_vertex_does_at_every_default_tau(d, n, eps):
    assert fits(Round(d, n).rules(eps)) == 1


@given(st.integers(1, 3), st.integers(4, 40), st.floats(1, 40))
def test_at_one_tau_a_coarser_eps_needs_no_more_fits(d, n, times):
    world = Round(d, n)
    tau = times * world.rules(eps=0.01).tau
    counts = [fits(world.rules(eps, tau)) for eps in np.geomspace(0.01, 0.99, 25)]
    assert (np.diff(counts) <= 0).all()
