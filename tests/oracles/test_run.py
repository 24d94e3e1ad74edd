from dataclasses import replace

import numpy as np
import pytest

import sqgame
from sqgame import BadInput, Grid, Query
from sqgame.learners import Propagation

RULES = sqgame.Rules(2, 1, 0.01, 0.1, 1, 0.1, 0.2, 0, 2, None)
POINTS = np.array([[0.5, 0.5], [-0.5, 0.5], [0.5, 1.0], [0.5, -1.0]])


def averages(queries):
    return [query.total(POINTS) / len(POINTS) for query in queries]


class Asking(sqgame.Learner):
    def play(self, rules, rng):
        first = yield Query(lambda x: x[:, 0])
        halves = Grid([[-1, 0, 1], [-1, 1]])
        self.answers = [first, *(yield [Query(lambda x: x), Query(lambda x: x, halves, label="h")])]
        return sqgame.Estimate([self.answers[1]])


@pytest.mark.parametrize("learner", ["propagation", Propagation, Propagation()])
def test_a_matchs_answers_give_that_matchs_estimate(learner):
    result = sqgame.play("circle", "propagation", seed=2, ambient=20, eps=0.1)
    entries = iter(result.transcript)
    found = sqgame.run(
        learner, lambda asked: [next(entries).answer for _ in asked], result.rules, 2
    )
    assert np.array_equal(found.vertices, result.estimate.vertices)
    assert np.array_equal(found.simplices, result.estimate.simplices)


def test_answers_are_shaped_as_in_a_match():
    learner = Asking()
    assert sqgame.run(learner, averages, RULES).vertices.tolist() == [[0.25, 0.25]]
    first, _, cells = learner.answers
    assert type(first) is float and first == 0.25
    assert cells.tolist() == [[[-0.125, 0.125]], [[0.375, 0.125]]]


@pytest.mark.parametrize(
    ("oracle", "message"),
    [
        ("exact", "An oracle is a callable"),
        (lambda asked: None, "round 1 the oracle returned a NoneType, not a list of 1"),
        (lambda asked: [0.0], "round 2 the oracle returned 1 answers, not a list of 2"),
        (lambda asked: ["a"], "query 1 of round 1 is a str of no real numbers"),
        (lambda asked: [np.nan], "query 1 of round 1 holds NaN"),
        (lambda asked: [0.0] * len(asked), r"query 1 of round 2 has shape \(\), not \(2,\)"),
    ],
)
def test_a_bad_oracle_is_told_which_answer_is_wrong(oracle, message):
    with pytest.raises(BadInput, match=message):
        sqgame.run(Asking, oracle, RULES)


def test_the_oracle_is_never_asked_past_the_budget():
    rounds = []
    with pytest.raises(BadInput, match="Round 2 would bring the queries to 7"):
        sqgame.run(Asking, lambda q: rounds.append(q) or averages(q), replace(RULES, budget=6))
    assert len(rounds) == 1
    assert sqgame.run(Asking, averages, replace(RULES, budget=7)) is not None


def test_a_learner_may_resign_but_not_yield_anything_else():
    class Resigning(sqgame.Learner):
        def play(self, rules, rng):
            return None

    class Confused(sqgame.Learner):
        def play(self, rules, rng):
            yield 3

    assert sqgame.run(Resigning, averages, RULES) is None
    with pytest.raises(BadInput, match="yielded a int"):
        sqgame.run(Confused, averages, RULES)
