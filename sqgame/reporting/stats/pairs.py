"""Paired comparison of learners on the matches that both played."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import geometric_mean

from scipy.special import bdtr

from ...loading.settings import Settings
from .rows import Row, by, decided

_SAME_MATCH = ("scenario", "adversary", "seed", *Settings.model_fields)


@dataclass(frozen=True)
class SignTest:
    """At how many seeds the first learner did better and worse, and the two-sided p-value."""

    ahead: int
    behind: int
    p: float


@dataclass(frozen=True)
class Comparison:
    """Two learners over the `shared` matches that were decided for both.

    `query_ratio` is the geometric mean of second over first, where both won.
    """

    first: str
    second: str
    shared: int
    only_first: int
    only_second: int
    wins: SignTest
    query_ratio: float | None
    queries: SignTest


def sign_test(ahead: int, behind: int) -> SignTest:
    """The exact test that each is as likely as the other to be ahead."""
    p = 1.0 if ahead == behind else 2 * float(bdtr(min(ahead, behind), ahead + behind, 0.5))
    return SignTest(ahead, behind, min(p, 1.0))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment for making all these tests at once."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(highest, 1.0)
    return adjusted


def comparisons(rows: Sequence[Row], learners: Sequence[str]) -> list[Comparison]:
    """Every pair of `learners`, in their order, with p-values adjusted over the pairs."""
    played = by(decided(rows), "learner")
    matches = {name: {_match(row): row for row in played.get(name, [])} for name in learners}
    found = [
        _compare(a, b, [(row, matches[b][m]) for m, row in matches[a].items() if m in matches[b]])
        for a, b in combinations(learners, 2)
    ]
    adjusted = zip(holm([c.wins.p for c in found]), holm([c.queries.p for c in found]), strict=True)
    return [
        replace(c, wins=replace(c.wins, p=wins), queries=replace(c.queries, p=queries))
        for c, (wins, queries) in zip(found, adjusted, strict=True)
    ]


def _match(row: Row) -> tuple[object, ...]:
    return tuple(row.get(column) for column in _SAME_MATCH)


def _compare(first: str, second: str, pairs: Sequence[tuple[Row, Row]]) -> Comparison:
    leads = [(a, (a["outcome"] == "win") - (b["outcome"] == "win")) for a, b in pairs]
    both_won = [(a, b) for a, b in pairs if a["outcome"] == b["outcome"] == "win"]
    ratios = [max(b["queries"], 1) / max(a["queries"], 1) for a, b in both_won]
    savings = [(a, (r > 1) - (r < 1)) for (a, _), r in zip(both_won, ratios, strict=True)]
    return Comparison(
        first,
        second,
        shared=len(pairs),
        only_first=sum(lead > 0 for _, lead in leads),
        only_second=sum(lead < 0 for _, lead in leads),
        wins=_test_over_seeds(leads),
        query_ratio=geometric_mean(ratios) if ratios else None,
        queries=_test_over_seeds(savings),
    )


def _test_over_seeds(leads: Iterable[tuple[Row, int]]) -> SignTest:
    """An agent draws the same numbers in all its matches at one seed, so each seed votes once."""
    net: Counter[int] = Counter()
    for row, lead in leads:
        net[row["seed"]] += lead
    return sign_test(sum(v > 0 for v in net.values()), sum(v < 0 for v in net.values()))
