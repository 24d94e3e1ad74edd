import numpy as np
import pytest
from scipy import stats
from small_agents import Script, constant

import sqgame
from sqgame import Ball, Query

TAU = 1e-3


def errors(adversary):
    """The errors of 2,000 answers, in units of τ."""
    result = sqgame.play("circle", Script(constant(0.3, k=2000)), adversary, tau=TAU)
    assert result.reason == "resigned"
    return (result.transcript[0].answer - result.transcript[0].mean) / TAU, result


@pytest.mark.parametrize(
    ("adversary", "law"),
    [
        ("noise", stats.uniform(-0.9, 1.8)),
        ("gaussian[sigma=2]", stats.norm(scale=2)),
        ("laplace[scale=0.5]", stats.laplace(scale=0.5)),
    ],
)
def test_noise_follows_its_law_and_breaches_are_counted(adversary, law):
    found, result = errors(adversary)
    assert stats.kstest(found, law.cdf).pvalue > 1e-3
    assert result.breaches == (np.abs(found) > 0.9).sum()


@pytest.mark.parametrize(
    ("adversary", "values"),
    [
        ("exact", {0}),
        ("bias", {0.9}),
        ("bias[side=low]", {-0.9}),
        ("noise[kind=corners]", {-0.9, 0.9}),
    ],
)
def test_answers_sit_where_promised(adversary, values):
    assert set(errors(adversary)[0].round(9)) == values


def test_rounding_answers_on_its_grid():
    spread = Query(lambda x: np.tile(np.linspace(-1, 1, 999), (len(x), 1)), smooth=True)
    answers = sqgame.play("circle", Script(spread), "rounding", tau=1 / 3).transcript[0].answer
    assert set(answers.round(9)) == {-0.7, -0.1, 0.5, 1}


def test_a_sample_is_fixed_and_counts_its_points():
    mass = constant(1, within=Ball(np.zeros(3), 1))
    first, second = sqgame.play("circle", Script(mass, mass), "sample[size=4000]").transcript
    count = first.answer * 4000
    assert first.answer == second.answer and count == pytest.approx(round(count))
    assert stats.binomtest(round(count), 4000, first.mean).pvalue > 1e-3


def test_private_answers_are_seeded_and_stop_when_the_budget_is_spent():
    script = Script(constant(1), constant(1), constant(1), constant(0, k=2000))
    first, again = (
        sqgame.play("circle", script, "private[size=20000,epsilon=1,delta=1e-6,budget=2.5]")
        for _ in range(2)
    )
    *ones, noise = (entry.answer for entry in first.transcript)
    assert ones == pytest.approx([1, 1, 0], abs=0.02)
    assert noise.std() == pytest.approx(np.sqrt(2.5 / (2 * 0.02436)) / 20_000, rel=0.06)
    assert (noise == again.transcript[3].answer).all()
