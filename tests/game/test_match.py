from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from small_agents import Answering, Moments, Script, constant

import sqgame
from sqgame import Ball, Box, Estimate, Query, together


def play(learner, adversary="exact", **keys):
    return sqgame.play("circle", learner, adversary, **keys)


def test_a_win_is_scored_like_the_inscribed_polygon():
    result = play(Moments(corners=40), tau=1e-8, eps=0.01)
    sagitta = 2 * (1 - np.cos(np.pi / 40))
    assert (result.outcome, result.reason) == ("win", "within-eps")
    assert result.hausdorff[0] - 1e-7 <= sagitta <= result.hausdorff[1] + 1e-7
    assert (result.queries, result.rounds, result.vertices) == (3 + 9, 2, 40)
    assert (result.closed, result.betti) == (True, [1, 1])
    assert len(repr(result).splitlines()) == 5


def test_a_coarse_polygon_is_too_far():
    assert play(Moments(corners=8)).reason == "too-far"


def test_answers_take_the_shape_of_what_was_asked():
    got = []

    class Shapes(sqgame.Learner):
        def play(self, rules, rng):
            got.append((yield constant()))
            got.append((yield constant(k=1)))
            got.append((yield [constant(0.25, k=2), constant(within=Ball([99, 0, 0], 1), k=3)]))
            got.append((yield []))

    result = play(Shapes())
    scalar, single, (pair, missed), nothing = got
    assert isinstance(scalar, float) and scalar == pytest.approx(0.5)
    assert single.shape == (1,) and pair == pytest.approx([0.25, 0.25])
    assert missed.tolist() == [0, 0, 0] and nothing == []
    assert (result.reason, result.queries, result.rounds) == ("resigned", 7, 4)


def test_together_merges_rounds_and_nests():
    def count(times, value):
        total = 0
        for _ in range(times):
            total += yield constant(value)
        return total

    got = []

    class Nested(sqgame.Learner):
        def play(self, rules, rng):
            inner = together([count(2, 0.2), count(0, 1)])
            got.extend((yield from together([count(3, 0.1), inner])))

    result = play(Nested())
    assert (result.rounds, result.queries) == (3, 5)
    assert got == [pytest.approx(0.3), [pytest.approx(0.4), 0]]


def test_the_clock_charges_latency_and_service_over_channels():
    learner = Script(constant(k=5), [constant(), constant()])
    assert play(learner, latency=10, service=2, channels=2).clock == (10 + 3 * 2) + (10 + 2)


@pytest.mark.parametrize(
    ("deadline", "reason", "rounds"), [(0.3, "resigned", 3), (0.25, "deadline", 2)]
)
def test_the_deadline_interrupts_only_a_late_learner(deadline, reason, rounds):
    result = play(Script(*[constant()] * 3), latency=0.1, deadline=deadline)
    assert (result.reason, result.rounds, result.clock) == (reason, rounds, deadline)


@pytest.mark.parametrize(("budget", "reason", "queries"), [(7, "resigned", 7), (6, "budget", 3)])
def test_the_budget_counts_every_value(budget, reason, queries):
    result = play(Script(constant(k=3), constant(k=4)), budget=budget)
    assert (result.reason, result.queries) == (reason, queries)


@pytest.mark.parametrize(
    ("fn", "fault"),
    [
        (lambda x: np.full(len(x), 1.001), "outside [-1, 1]"),
        (lambda x: np.full(len(x), np.nan), "NaN"),
        (lambda x: 0.5, "shape ()"),
        (lambda x: np.zeros((len(x), 2, 2)), "shape"),
        (lambda x: np.zeros(len(x) + 1), "shape"),
        (lambda x: np.full(len(x), 1j), "real numbers"),
        (lambda x: None, "real numbers"),
        (lambda x: (x - x.mean(0)) / 10, "not pointwise"),
        (lambda x: x[:, 0] / np.abs(x[:, 0]).max(), "not pointwise"),
        (lambda x: np.random.default_rng().random(len(x)), "not pointwise"),
    ],
)
def test_a_bad_function_is_a_foul_that_names_its_query(fn, fault):
    result = play(Script(constant(), [constant(), Query(fn, smooth=True, label="odd")]))
    assert (result.outcome, result.reason) == ("loss", "foul")
    assert fault in result.message and "query 2 ('odd') of round 2" in result.message


@pytest.mark.parametrize(
    "asked", [42, [None], constant(within="ball"), constant(within=Box([0, 0], [1, 1])), Query(3)]
)
def test_a_malformed_query_is_a_foul(asked):
    assert play(Script(asked)).reason == "foul"


def test_only_points_inside_the_region_are_judged_and_rounding_is_clipped():
    offset = Query(lambda x: x / 0.3, within=Ball(np.zeros(3), 0.3), smooth=True)
    result = play(Script([offset, constant(1 + 1e-10)]))
    assert result.reason == "resigned"
    assert result.transcript[1].mean == pytest.approx(1, abs=1e-11)


def test_a_function_may_overwrite_its_argument():
    def overwriting(x):
        x /= 10
        return x

    ball = Ball(np.zeros(3), 0.3)
    asked = [Query(overwriting, ball, True), Query(lambda x: x / 10, ball, True)]
    first, second = play(Script(asked)).transcript
    assert first.mean == pytest.approx(second.mean, abs=1e-12)


@pytest.mark.parametrize("place", ["play", "function"])
def test_a_crash_carries_the_learners_own_traceback(place):
    def faulty_line(*_):
        return 1 / 0

    class Crashing(sqgame.Learner):
        def play(self, rules, rng):
            yield Query(faulty_line, smooth=True) if place == "function" else faulty_line()

    result = play(Crashing())
    assert (result.outcome, result.reason) == ("loss", "crash")
    assert "faulty_line" in result.message and "ZeroDivisionError" in result.message
    assert "simpy" not in result.message and "sqgame/game" not in result.message


@pytest.mark.parametrize(
    ("estimate", "fault"),
    [
        (Estimate(np.empty((0, 3))), "no vertices"),
        (Estimate([[0, np.nan, 0]]), "NaN"),
        (Estimate([[0, 0]]), "shape"),
        (Estimate(np.eye(3), [[0, 3]]), "vertex 3"),
        (Estimate(np.eye(3), [[0, -1]]), "vertex -1"),
        (Estimate(np.eye(3), [[0, 0.5]]), "integers"),
        (np.eye(3), "not an Estimate"),
    ],
)
def test_a_malformed_estimate_is_a_foul(estimate, fault):
    result = play(Script(estimate=estimate))
    assert result.reason == "foul" and fault in result.message


def test_an_estimate_past_the_limit_is_refused():
    class Huge(sqgame.Learner):
        def play(self, rules, rng):
            return Estimate(np.broadcast_to(0.0, (10**9, 3)))

    result = play(Huge())
    assert result.reason == "foul" and "limit is 5,000,000" in result.message


def test_a_distant_estimate_loses_by_its_distance():
    result = play(Script(estimate=Estimate([[1e9, 0, 0], [1e9, 1, 0]], [[0, 1], [1, 1]])))
    assert result.reason == "too-far"
    assert result.hausdorff == pytest.approx((1e9, 1e9), rel=0.05)


def shift_the_interval(ask):
    ask.high += 1
    return ask.high


@pytest.mark.parametrize(
    "answer",
    [
        lambda ask: ask.mean + 1.01e-4,
        lambda ask: ask.mean - 0.91e-4,
        lambda ask: ask.mean * np.nan,
        lambda ask: ask.mean[:1],
        lambda ask: ask.mean[0],
        lambda ask: None,
        shift_the_interval,
    ],
)
def test_an_illegal_answer_voids_the_match(answer):
    result = play(Script(constant(k=2)), Answering(answer), tau=1e-4)
    assert (result.outcome, result.reason) == ("void", "adversary-foul")
    assert "query 1 of round 1" in result.message


@pytest.mark.parametrize(
    "truths", [lambda world: [world.moved([0, 0, 0.5])], lambda world: [], lambda world: world]
)
def test_an_illegal_truth_voids_the_match(truths):
    assert play(Moments(), Answering(lambda ask: ask.mean, truths)).reason == "adversary-foul"


def test_an_adversary_that_raises_voids_the_match():
    result = play(Moments(), Answering(lambda ask: {}["missing"]))
    assert (result.outcome, result.reason) == ("void", "adversary-crash")
    assert "KeyError" in result.message


def test_breaches_of_a_lax_adversary_are_counted_and_the_match_stands():
    lax = Answering(lambda ask: ask.mean + np.array([0, 2e-4, 2e-4]), strict=False)
    result = play(Script(constant(k=3), constant(k=3)), lax, tau=1e-4)
    assert (result.reason, result.breaches) == ("resigned", 4)


def test_mean_under_another_world_follows_its_translation():
    shifts = []

    class Comparing(sqgame.Adversary):
        def open(self, world, rules, rng):
            self.other = world.moved([0.1, 0.2, 0.3])
            return [world]

        def answer(self, ask):
            shifts.append(ask.mean_under(self.other) - ask.mean)
            return ask.mean

    play(Script([Query(lambda x: x / 10, smooth=True)] * 3), Comparing(), tau=1e-8)
    assert np.array(shifts) == pytest.approx(np.tile([0.01, 0.02, 0.03], (3, 1)), abs=2e-9)


@pytest.mark.parametrize("learner", ["propagation", "naive", "rescaled"])
def test_below_the_floor_the_verdict_says_that_no_learner_could_win(learner):
    result = play(learner, "swapper", tau=3e-2, eps=1e-3)
    assert result.outcome == "loss" and "no learner could win" in repr(result)


def test_an_adversary_gets_its_rng_however_it_keeps_attributes():
    class Slotted(sqgame.Adversary):
        __slots__ = ("rng", "rules")

        def answer(self, ask):
            return ask.mean + self.rules.tau * self.rng.uniform(0, 0.5)

    @dataclass(frozen=True)
    class Frozen(sqgame.Adversary):
        answer = Slotted.answer

    assert {play(Script(constant()), one).reason for one in (Slotted(), Frozen())} == {"resigned"}


def test_equal_rules_are_one_key_of_a_cache():
    rules = play(Script()).rules
    assert len({rules, deepcopy(rules), replace(rules, budget=1)}) == 2


@pytest.mark.parametrize("adversary", ["exact", "sample[size=1]"])
def test_a_function_may_drop_the_axis_of_a_lone_point(adversary):
    density = multivariate_normal(np.zeros(3)).pdf
    asked = [Query(density, within, smooth=True) for within in (None, Ball([99, 0, 0], 1))]
    assert play(Script(asked), adversary).reason == "resigned"


def faulty_off_the_circle(fault):
    return Query(lambda x: fault(x) if np.abs(x).max() > 50 else np.zeros(len(x)), smooth=True)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [(lambda x: 1 / 0, "crash"), (lambda x: np.full(len(x), np.nan), "resigned")],
)
def test_a_learner_cannot_void_its_match_through_an_adversary_that_calls_its_query(fault, reason):
    calling = Answering(lambda ask: ask.query(np.full((5, 3), 99.0)).mean())
    assert play(Script(faulty_off_the_circle(fault)), calling).reason == reason


def test_calling_a_query_on_points_of_the_wrong_shape_is_the_adversarys_crash():
    calling = Answering(lambda ask: ask.query(np.zeros((5, 2))).mean())
    assert play(Script(constant()), calling).reason == "adversary-crash"


def test_a_query_too_costly_under_a_decoy_is_the_learners_loss():
    class Elsewhere(sqgame.Adversary):
        def open(self, world, rules, rng):
            self.other = world.moved([99, 0, 0])
            return [world]

        def answer(self, ask):
            return np.clip(ask.mean_under(self.other), ask.low, ask.high)

    rough = Query(lambda x: np.ones(len(x)), Ball([99, 0, 0], 9), label="rough")
    result = play(Script([constant(), rough]), Elsewhere(), tau=1e-11, eps=0.1)
    assert result.reason == "work-limit" and "query 2 ('rough')" in result.message


def test_ctrl_c_inside_compiled_code_is_no_crash_of_the_learner():
    def interrupted(x):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        play(Script(Query(interrupted, smooth=True)))
