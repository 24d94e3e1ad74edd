"""`BallQueries` and `by_round` give what the forms for one query give, and are held to as much."""

import numpy as np
import pytest

import sqgame
from sqgame import BallQueries, Query
from sqgame.adversaries.decoy import Decoy
from sqgame.adversaries.noise import Noise

RADII = np.array([0.3, 0.5, 2.5, 0.2])


def centres(rules):
    """Three balls that meet M, one of them wide, and one that misses it."""
    return np.outer([0, 0.05, 0, 50], np.ones(rules.n))


def waves(x, rows):
    return np.cos(x * (1 + rows[:, None, None]))


class Asking(sqgame.Learner):
    def __init__(self, fn=waves, form=lambda queries: queries, smooth="continuous"):
        self.fn, self.form, self.smooth = fn, form, smooth

    def play(self, rules, rng):
        yield self.form(BallQueries(self.fn, centres(rules), RADII, self.smooth, "mine"))


def answers(result):
    assert result.reason == "resigned", result.message
    return np.array([entry.answer for entry in result.transcript])


@pytest.mark.parametrize("smooth", ["continuous", True, 1e-3])
@pytest.mark.parametrize("adversary", ["noise", "swapper", "sample[size=1000]"])
def test_a_batch_is_answered_as_its_queries_are(smooth, adversary):
    batch, listed = (
        sqgame.play("sphere", Asking(form=form, smooth=smooth), adversary, tau=1e-4)
        for form in (lambda queries: queries, list)
    )
    assert (batch.queries, batch.rounds) == (listed.queries, listed.rounds) == (12, 1)
    assert answers(batch) == pytest.approx(answers(listed), abs=1e-13)
    (one,), (other,) = batch.transcript.rounds(), listed.transcript.rounds()
    assert (one.labels, one.widths) == (other.labels, other.widths)
    assert one.regions == pytest.approx(other.regions)


def test_masses_match_archimedes_and_come_back_as_one_array_everywhere():
    class Weighing(sqgame.Learner):
        def play(self, rules, rng):
            def weigh():
                return (
                    yield BallQueries(lambda x, _: np.ones(x.shape[:2]), [rules.start] * 3, radii)
                )

            radii = np.array([0.1, 0.4, 3.0])
            for masses in [(yield from weigh()), *(yield from sqgame.together([weigh(), weigh()]))]:
                assert masses.shape == (3,)
                assert masses == pytest.approx(radii**2 / 16, abs=rules.tau)
            return sqgame.Estimate([rules.start])

    def oracle(queries):
        assert type(queries) is list
        return [query.within.radius**2 / 16 for query in queries]

    result = sqgame.play("sphere", Weighing(), tau=1e-3)
    assert result.reason == "too-far", result.message
    assert sqgame.run(Weighing(), oracle, result.rules) is not None


@pytest.mark.parametrize(
    ("fn", "words"),
    [
        (
            lambda x, rows: waves(x, rows) + (rows == 1)[:, None, None],
            "query 2 ('mine') of round 1",
        ),
        (lambda x, rows: waves(x, rows) * np.nan, "returned NaN"),
        (lambda x, rows: waves(x, rows)[0], "returned shape"),
        (lambda x, rows: "text", "no real numbers"),
        (lambda x, rows: np.tanh(x - x.mean(axis=1, keepdims=True)), "not pointwise"),
        (lambda x, rows: np.tanh(x - x.mean(axis=0)), "not pointwise"),
        (None, "cannot be called"),
    ],
)
def test_a_batch_fouls_as_a_query_does(fn, words):
    def form(queries):
        return BallQueries(fn, queries.centres[:2], 0.4, "continuous", "mine")

    result = sqgame.play("circle", Asking(form=form))
    assert result.reason == "foul" and words in result.message


@pytest.mark.parametrize(
    ("balls", "words"),
    [(([0, 0], 1), "shape"), (([[0, np.nan]], 1), "finite"), (([[0, 0]], [1, 2]), "one radius"),
     (([[0, 0]], -1), "negative")],
)  # fmt: skip
def test_malformed_balls_are_refused(balls, words):
    with pytest.raises(ValueError, match=words):
        BallQueries(waves, *balls)


def test_a_part_of_a_batch_keeps_its_balls_numbers():
    queries, x = BallQueries(waves, np.zeros((4, 2)), RADII), np.full((1, 2), 0.1)
    assert queries[1:][np.array([2])][0](x) == pytest.approx(queries[-1](x))
    assert queries[-1](x) == pytest.approx(np.cos(4 * x))


class Counting(Noise):
    def answer(self, ask):
        assert len(ask.mean) == 3 and isinstance(ask.query.within, sqgame.Ball)
        return super().answer(ask)


def test_a_method_that_overrides_a_marked_one_is_asked_one_query_at_a_time():
    whole, each = (sqgame.play("sphere", Asking(), who) for who in (Noise(), Counting()))
    assert answers(each) == pytest.approx(answers(whole), abs=2 * whole.rules.tau)


def test_a_whole_round_is_one_query_with_its_parts():
    class Whole(sqgame.Adversary):
        @sqgame.by_round
        def answer(self, ask):
            parts, x = ask.parts(), np.full((2, 3), 0.1)
            assert np.array_equal(np.concatenate([part.low for part in parts]), ask.low)
            assert np.array_equal(ask.query(x), np.hstack([part.query(x) for part in parts]))
            return ask.high[1:]

    result = sqgame.play("sphere", Asking(), Whole())
    assert result.reason == "adversary-foul"
    assert result.message == "The answer to round 1 has shape (11,), not (12,)."


@pytest.mark.parametrize(
    ("shape", "learner", "kind"),
    [
        ("sphere", "rescaled", "shift"),
        ("circle", "rescaled", "ripple"),
        ("circle", "atlas", "tilt"),
    ],
)
def test_towards_is_the_clipped_mean(shape, learner, kind):
    class Checking(Decoy):
        @sqgame.by_round
        def answer(self, ask):
            slow = np.clip(ask.mean_under(self.decoy), ask.low, ask.high)
            assert ask.towards(self.decoy) == pytest.approx(slow, abs=self.rules.tau / 5)
            return slow

    result = sqgame.play(shape, learner, Checking(kind, gap=1), eps=0.15, tau=1e-4)
    assert result.outcome == "win", result.message


def test_an_empty_batch_is_an_empty_round():
    result = sqgame.play("circle", Asking(form=lambda queries: queries[:0]))
    assert (result.reason, result.rounds, result.queries) == ("resigned", 1, 0)
    assert isinstance(BallQueries(waves, [[0.0]], 1)[0], Query)


def test_a_function_is_tested_at_its_first_use_also_in_a_part_of_a_batch():
    class Slicing(sqgame.Learner):
        def play(self, rules, rng):
            for fn in waves, lambda x, _: np.tanh(x - x.mean(axis=1, keepdims=True)):
                yield BallQueries(fn, centres(rules), 0.3, "continuous")[:2]

    result = sqgame.play("circle", Slicing())
    assert result.reason == "foul" and "round 2 is not pointwise" in result.message
