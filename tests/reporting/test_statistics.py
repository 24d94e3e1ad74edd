import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from report_rows import record, row
from scipy.stats import binomtest

from sqgame.reporting.findings import finding
from sqgame.reporting.stats.equilibria import equilibrium, solve_game
from sqgame.reporting.stats.pairs import comparisons, holm, sign_test
from sqgame.reporting.stats.rates import Tally, ranking, share_won_within, wilson


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_wilson_and_the_sign_test_agree_with_scipy(wins, losses):
    losses += wins == 0
    peer = binomtest(wins, wins + losses)
    assert wilson(wins, wins + losses) == pytest.approx(peer.proportion_ci(method="wilson"))
    assert sign_test(wins, losses).p == pytest.approx(peer.pvalue, rel=1e-6, abs=1e-200)


def test_holm_steps_down_and_never_decreases():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_voids_are_in_no_rate():
    assert Tally.of(record("a", "wwwlvvvv")).rate == 0.75
    nothing = Tally.of(record("a", "vv"))
    assert (nothing.rate, nothing.interval, nothing.voids) == (None, None, 2)


def test_the_worst_case_skips_cells_with_nothing_decided():
    rows = [
        *record("a", "wwww", adversary="easy"),
        *record("a", "wllv", adversary="hard"),
        *record("a", "vvvv", adversary="broken"),
    ]
    (standing,) = ranking(rows)
    assert (standing.worst, standing.hardest) == (pytest.approx(1 / 3), ("hard",))


def test_ranking_goes_by_rate_then_worst_case_then_queries():
    def against_two(learner, first, second, **fields):
        return [
            *record(learner, first, **fields),
            *record(learner, second, adversary="x", **fields),
        ]

    rows = [
        *against_two("void", "vv", "vv"),
        *against_two("lost", "ll", "ll"),
        *against_two("uneven", "ww", "ll", queries=1),
        *against_two("costly", "wl", "wl", queries=900),
        *against_two("cheap", "wl", "wl", queries=30),
        *against_two("best", "ww", "wl", queries=5000),
    ]
    order = ["best", "cheap", "costly", "uneven", "lost", "void"]
    assert [standing.learner for standing in ranking(rows)] == order


def test_the_share_won_counts_losses_but_not_voids():
    rows = [row(queries=q) for q in (30, 10, 10)] + record("a", "lv", queries=1)
    assert share_won_within(rows) == [(10, 0.5), (30, 0.75)]


def test_pairs_match_by_seed_and_skip_voids_and_unplayed_matches():
    rows = record("a", "wwwlwvw", queries=10) + record("b", "llwwvw", queries=40)[::-1]
    (pair,) = comparisons(rows, ["a", "b"])
    assert (pair.shared, pair.only_first, pair.only_second) == (4, 2, 1)
    assert pair.query_ratio == pytest.approx(4)


def test_matches_at_one_seed_vote_once():
    rows = [
        row(learner, adversary, reason=reason, ambient=n, scenario=shape)
        for learner, reason in (("a", "within-eps"), ("b", "too-far"))
        for adversary in "wx"
        for shape in "yz"
        for n in (3, 8, 16)
    ]
    (pair,) = comparisons(rows, ["a", "b"])
    assert (pair.shared, pair.only_first, pair.wins.ahead, pair.wins.p) == (12, 12, 1, 1)


def coin_flips(rng, learner, seeds, chance, shared):
    """Matches on six shapes. With the chance `shared`, one flip decides all those at a seed."""
    flips = rng.random((seeds, 6)) < chance
    flips = np.where(rng.random((seeds, 1)) < shared, flips[:, :1], flips)
    return [
        row(learner, seed=seed, scenario=str(shape), reason="within-eps" if won else "too-far")
        for (seed, shape), won in np.ndenumerate(flips)
    ]


def headline_of(rows):
    ranked = ranking(rows)
    return finding(ranked, comparisons(rows, [standing.learner for standing in ranked])).headline


@pytest.mark.parametrize(("seeds", "shared"), [(1, 1), (20, 1), (20, 0.5)])
def test_twins_are_seldom_told_apart_and_intervals_cover(seeds, shared):
    rng = np.random.default_rng(0)
    named = covered = 0
    for _ in range(400):
        first, second = (coin_flips(rng, name, seeds, 0.5, shared) for name in "ab")
        named += headline_of(first + second) in ("a wins", "b wins")
        low, high = Tally.of(first).interval
        covered += low <= 0.5 <= high
    slack = 2 * np.sqrt(400 * 0.05 * 0.95)
    assert named <= 20 + slack and covered >= 380 - slack


def test_a_better_learner_is_still_found():
    rng = np.random.default_rng(0)
    rows = coin_flips(rng, "a", 20, 0.5, 0.5) + coin_flips(rng, "b", 20, 0.9, 0.5)
    assert headline_of(rows) == "b wins"


def test_repeating_a_seeds_matches_does_not_narrow_the_interval():
    rows = [one for shape in "uvwxyz" for one in record("a", "wwwlwv", scenario=shape)]
    assert Tally.of(rows).interval == pytest.approx(binomtest(4, 5).proportion_ci(method="wilson"))
    lopsided = [row(scenario=str(shape)) for shape in range(1000)] + record("a", "vwwww")
    assert Tally.of(lopsided).interval == pytest.approx(wilson(1, 1), abs=0.01)


@pytest.mark.parametrize(("rivals", "needed"), [("b", 6), ("bc", 7)])
def test_too_few_seeds_are_told_how_many_it_takes(rivals, needed):
    def season(seeds):
        return record("a", "w" * seeds) + [r for name in rivals for r in record(name, "l" * seeds)]

    rows = season(needed - 1)
    said = finding(ranking(rows), comparisons(rows, ["a", *rivals]))
    assert f"at {needed} seeds" in said.paragraphs[-1] and headline_of(season(needed)) == "a wins"


def test_a_two_by_two_game_has_its_closed_form():
    a, b, c, d = 0.9, 0.2, 0.4, 0.7
    value, rows, columns = solve_game(np.array([[a, b], [c, d]]))
    total = a - b - c + d
    assert value == pytest.approx((a * d - b * c) / total)
    assert (rows[0], columns[0]) == pytest.approx(((d - c) / total, (d - b) / total))


@given(
    arrays(
        int,
        array_shapes(min_dims=2, max_dims=2, max_side=5),
        elements=st.integers(0, 8),
        fill=st.nothing(),
    )
)
def test_neither_side_gains_by_leaving_the_equilibrium(eighths):
    payoffs = eighths / 8
    value, rows, columns = solve_game(payoffs)
    assert (rows.sum(), columns.sum()) == pytest.approx((1, 1))
    assert ((rows @ payoffs).min(), (payoffs @ columns).max()) == pytest.approx((value, value))


def test_a_missing_cell_is_left_out_of_the_game_and_not_taken_for_a_loss():
    rows = [
        *record("a", "ww"),
        *record("b", "wl"),
        *record("c", "vv"),
        *record("a", "vv", adversary="broken"),
        *record("b", "ll", adversary="broken"),
    ]
    solved = equilibrium(rows)
    assert (solved.value, solved.learners["a"], solved.left_out) == (1, 1, ("c", "broken"))
    assert equilibrium(record("a", "vv")) is None


@pytest.mark.parametrize(
    ("rows", "headline"),
    [
        ([], "No match has been played"),
        (record("a", "vv"), "No match was decided"),
        (record("a", "ll") + record("b", "lv"), "No learner won a match"),
        (record("a", "wwl"), "a won 2 of 3"),
        (record("b", "l" * 6) + record("a", "w" * 6), "a wins"),
        (record("b", "l" * 5) + record("a", "w" * 5), "a leads, but not beyond chance"),
        (record("a", "wv") + record("b", "vl"), "a leads, but not beyond chance"),
        (record("a", "w" * 9) + record("b", "w" * 9), "a and b tie on wins"),
        (
            record("a", "w" * 9) + record("b", "w" * 9, queries=5),
            "b and a tie on wins; b asks the fewest queries",
        ),
    ],
)
def test_the_headline_claims_no_more_than_the_evidence(rows, headline):
    assert headline_of(rows) == headline
