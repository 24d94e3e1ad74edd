from dataclasses import replace

import numpy as np
import pytest
from small_agents import Moments, Script, constant

import sqgame
from sqgame import Estimate, Query, together
from sqgame.learners.nets.precision import sparingly
from sqgame.learners.nets.walking import counting_rounds

LIMITS = [{"budget": 20}, {"deadline": 4.5}]


class Endless(Moments):
    """Offers a poor estimate and then its polygon, which it spoils, and asks on for ever."""

    def play(self, rules, rng):
        yield Estimate(np.zeros((1, rules.n)))
        estimate = yield from super().play(rules, rng)
        assert (yield estimate) is None
        estimate.vertices += 1
        while True:
            yield constant(k=4)


@pytest.mark.parametrize("limit", LIMITS)
def test_the_latest_estimate_wins_as_it_was_when_yielded_and_is_confirmed_blind(limit):
    result = sqgame.play("circle", Endless(), "exact", **limit)
    whole = sqgame.play("circle", Moments(), "exact")
    assert (result.reason, result.queries, result.rounds) == ("within-eps", 20, 4)
    assert (result.hausdorff, result.betti) == (whole.hausdorff, [1, 1])
    assert next(iter(limit)) in result.message and "latest estimate" in result.message


@pytest.mark.parametrize("limit", LIMITS)
def test_one_that_is_too_far_loses_to_the_limit_with_its_distance(limit):
    result = sqgame.play("circle", Endless(corners=4), "exact", tau=1e-8, eps=0.01, **limit)
    assert result.reason == next(iter(limit))
    assert result.hausdorff[0] - 1e-6 <= 2 - np.sqrt(2) <= result.hausdorff[1] + 1e-6
    assert [line.split()[0] for line in repr(result).splitlines()[2:4]] == ["distance", "cause"]


def test_an_interim_estimate_from_peeking_is_a_foul():
    class Peeking(Moments):
        def play(self, rules, rng):
            seen = [np.zeros(rules.n)]
            estimate = yield from super().play(rules, rng)
            yield Query(lambda x: seen.append(x[0].copy()) or np.zeros(len(x)), smooth=True)
            estimate.vertices += 1e-4 * np.mean(seen, axis=0)
            yield estimate
            yield constant(k=99)

    result = sqgame.play("circle", Peeking(), budget=20)
    assert result.reason == "foul" and "another estimate" in result.message


def test_it_is_not_scored_after_a_resignation_and_must_be_well_formed():
    resigned = sqgame.play("circle", Script(Estimate([[0, 0, 0]])), budget=5)
    assert (resigned.reason, resigned.hausdorff, resigned.rounds) == ("resigned", None, 0)
    assert "not (V, 3)" in sqgame.play("circle", Script(Estimate([[0, 0]]))).message
    listed = sqgame.play("circle", Script([Estimate([[0, 0, 0]])]))
    assert listed.reason == "foul" and "on its own" in listed.message


def test_it_passes_through_together_and_the_wrappers_for_no_round():
    counted = []

    class Wrapped(sqgame.Learner):
        def play(self, rules, rng):
            offering = Script(constant(), Estimate([[1, 2, 3]]), constant()).play(rules, rng)
            both = together([offering, Script(constant()).play(rules, rng)])
            counted.append((yield from counting_rounds(sparingly(lambda _: both, rules)))[1])
            yield constant()

    result = sqgame.play("circle", Wrapped(), tau=1e-9, eps=0.1, budget=3)
    assert (result.reason, result.rounds, counted) == ("budget", 2, [2])
    assert result.estimate.vertices.tolist() == [[1, 2, 3]]


def test_run_returns_it_at_the_budget():
    rules = sqgame.Rules(2, 1, 0.01, 0.1, 1, 0.1, 0.2, 0, 2, None, budget=1)
    learner = Script(constant(), Estimate([[1, 2]]), constant(), estimate=Estimate([[3, 4]]))
    for budget, vertices in ((1, [[1, 2]]), (2, [[3, 4]])):
        found = sqgame.run(learner, lambda _: [0.5], replace(rules, budget=budget))
        assert found.vertices.tolist() == vertices


def test_a_learner_is_told_the_clocks_rates_and_they_are_saved():
    result = sqgame.play("circle", Script(constant(k=5)), deadline=99, service=2, channels=2)
    assert result.rules.duration(5) == result.clock == 7
    assert sqgame.Result.from_dict(result.as_dict()).rules.duration(5) == 7
