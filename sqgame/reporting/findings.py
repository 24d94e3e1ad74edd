"""The report's opening: who won, and how sure that is."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from . import text
from .stats.pairs import Comparison, SignTest, sign_test
from .stats.rates import CONFIDENCE, Standing

LEVEL = round(1 - CONFIDENCE, 6)


class Finding(NamedTuple):
    headline: str
    paragraphs: list[str]


def finding(ranked: Sequence[Standing], compared: Sequence[Comparison]) -> Finding:
    """The verdict on learners in ranking order. A lead is called sure only if it holds over
    every rival.
    """
    if not ranked:
        return Finding("No match has been played", [])
    best, *rest = ranked
    if not best.tally.decided:
        return Finding("No match was decided", ["Every match was void. The reasons are below."])
    if not best.tally.wins:
        return Finding("No learner won a match", ["The reasons are below."])
    record = _record(best)
    rivals = [rival for rival in rest if rival.tally.decided]
    if not rivals:
        headline = f"{best.learner} won {best.tally.wins:,} of {best.tally.decided:,}"
        return Finding(headline, [record, "No other learner has a decided match to compare."])

    against = {c.second: c for c in compared if c.first == best.learner}
    level = [rival.learner for rival in rivals if rival.tally.rate == best.tally.rate]
    if not level:
        closest = min((against[r.learner] for r in rivals), key=lambda c: _strength(c.wins))
        headline = "wins" if _sure(closest.wins) else "leads, but not beyond chance"
        paragraphs = [record, _on_wins(closest), *_on_seeds(closest.wins, len(compared))]
        return Finding(f"{best.learner} {headline}", paragraphs)

    closest = min((against[name] for name in level), key=lambda c: _strength(c.queries))
    tied = _listed([best.learner, *level])
    paragraphs = [record, f"The rate is the same for {_listed(level)}.{_on_queries(closest)}"]
    if _sure(closest.queries):
        return Finding(f"{tied} tie on wins; {best.learner} asks the fewest queries", paragraphs)
    return Finding(f"{tied} tie on wins", paragraphs + _on_seeds(closest.queries, len(compared)))


def _sure(test: SignTest) -> bool:
    return test.ahead > test.behind and test.p < LEVEL


def _strength(test: SignTest) -> tuple[bool, float]:
    return _sure(test), -test.p


def _listed(names: Sequence[str]) -> str:
    if len(names) > 3:
        names = [*names[:2], f"{len(names) - 2} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _record(best: Standing) -> str:
    tally = best.tally
    assert tally.rate is not None and tally.interval is not None and best.worst is not None
    record = (
        f"{best.learner} won {tally.wins:,} of "
        f"{text.counted(tally.decided, 'decided match', 'decided matches')}: "
        f"{text.percent(tally.rate)}, with a 95% interval of {text.percent_range(*tally.interval)}."
    )
    if best.hardest:
        record += f" Its worst case is {text.percent(best.worst)}, against {_listed(best.hardest)}."
    return record


def _on_wins(pair: Comparison) -> str:
    if not pair.shared:
        return f"It shares no decided match with {pair.second}, so the two cannot be compared."
    return (
        f"Of the {text.counted(pair.shared, 'match', 'matches')} shared with {pair.second}, it "
        f"alone won {pair.only_first:,} and {pair.second} alone won {pair.only_second:,}. "
        f"It was ahead {_evidence(pair.wins)}"
    )


def _on_queries(pair: Comparison) -> str:
    if pair.query_ratio is None:
        return ""
    return (
        f" Where both won, {pair.second} asked {text.significant(pair.query_ratio)} times the "
        f"queries of {pair.first}, which was ahead {_evidence(pair.queries)}"
    )


def _on_seeds(test: SignTest, pairs: int) -> list[str]:
    """What it would take, where a learner was never behind and that was still too little."""
    needed = next(seeds for seeds in count(1) if pairs * sign_test(seeds, 0).p < LEVEL)
    if _sure(test) or test.behind or not test.ahead:
        return []
    return [
        "Matches at one seed share their random numbers, so only more seeds add evidence. "
        f"A lead at {needed} seeds, with none against it, would be beyond chance."
    ]


def _evidence(test: SignTest) -> str:
    chance = "too clear to be chance" if test.p < LEVEL else "this could be chance"
    p = text.p_value(test.p)
    return (
        f"at {text.counted(test.ahead, 'seed', 'seeds')} and behind at {test.behind:,}: "
        f"{chance} (p {p if p.startswith('<') else '= ' + p})."
    )
