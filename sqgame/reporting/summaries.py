"""The report's tables beyond the standings."""

from collections.abc import Sequence
from statistics import median

from . import text
from .stats.equilibria import Equilibrium
from .stats.pairs import Comparison
from .stats.rates import Tally, typical_queries
from .stats.rows import SYMBOLS, Row, by, error_ratios, grouped, setting_text
from .tables import ADVERSARY, LEARNER, QUERIES, TALLY, Column, Table, tally_values


def win_table(rows: Sequence[Row], learners: Sequence[str], name: str) -> Table:
    """Every cell of the win matrix, with its interval."""
    cells = grouped(rows, lambda row: (row["learner"], row["adversary"]))
    adversaries = list(by(rows, "adversary"))
    return Table(
        name,
        "Each learner against each adversary, over all scenarios and seeds. Breaches counts the "
        "answers that left the legal interval.",
        (LEARNER, ADVERSARY, *TALLY, Column("Breaches", ("breaches",), text.whole)),
        [
            (learner, adversary, *tally_values(Tally.of(own)), sum(r["breaches"] or 0 for r in own))
            for learner in learners
            for adversary in adversaries
            for own in [cells.get((learner, adversary), [])]
        ],
    )


def case_table(rows: Sequence[Row], swept: Sequence[str]) -> Table:
    """Each learner in each scenario at each swept setting."""
    keys = list(dict.fromkeys([*swept, "ambient", "eps", "tau"]))
    cases = grouped(rows, lambda row: (row["scenario"], *(row[key] for key in keys)))
    return Table(
        "cases",
        "Each learner in each case, over all adversaries and seeds. Error is the median of the "
        "Hausdorff distance over ε.",
        (
            Column("Scenario", ("scenario",)),
            *(Column(SYMBOLS.get(key, key), (key,), _setting) for key in keys),
            LEARNER,
            *TALLY,
            QUERIES,
            Column("Floor", ("floor",), text.whole),
            Column("Error", ("error_over_eps",), text.significant),
        ),
        [
            (
                *case,
                learner,
                *tally_values(Tally.of(own)),
                typical_queries(own),
                own[0]["floor"],
                median(ratios) if (ratios := error_ratios(own)) else None,
            )
            for case, played in cases.items()
            for learner, own in by(played, "learner").items()
        ],
    )


def _setting(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else setting_text(value)


def pair_table(compared: Sequence[Comparison]) -> Table:
    versus = "{:,} : {:,}".format
    return Table(
        "pairs",
        "Learners A and B on the matches decided for both. Matches at one seed share their "
        "random numbers, so each seed votes once: for the learner that won more of them, and for "
        "the one that more often asked fewer queries where both won. Each p is an exact two-sided "
        "sign test on those votes, with Holm's adjustment over the pairs.",
        (
            Column("A", ("first",)),
            Column("B", ("second",)),
            Column("Shared", ("shared",), text.whole),
            Column("Won alone", ("only_first_won", "only_second_won"), versus),
            Column("Seeds", ("seeds_first_won_more", "seeds_second_won_more"), versus),
            Column("p", ("wins_p",), text.p_value),
            Column("Queries B/A", ("query_ratio",), text.significant),
            Column("Seeds", ("seeds_first_cheaper", "seeds_second_cheaper"), versus),
            Column("p", ("queries_p",), text.p_value),
        ),
        [
            (
                *(c.first, c.second, c.shared, (c.only_first, c.only_second)),
                *((c.wins.ahead, c.wins.behind), c.wins.p if c.shared else None),
                *(c.query_ratio, (c.queries.ahead, c.queries.behind)),
                c.queries.p if c.query_ratio else None,
            )
            for c in compared
        ],
    )


def equilibrium_table(solved: Equilibrium) -> Table:
    caption = (
        "Let one side pick a learner and the other an adversary, with the observed win rate as "
        f"the payoff. The game's value is {text.percent(solved.value)}: these learners, drawn with "
        "these weights, win at least that against any adversary, and these adversaries hold any "
        "learner to it. Other weights may do as well."
    )
    if solved.left_out:
        caption += f" Left out for want of decided matches: {', '.join(solved.left_out)}."
    sides = {"learner": solved.learners, "adversary": solved.adversaries}
    return Table(
        "equilibrium",
        caption,
        (
            Column("Side", ("side",)),
            Column("Agent", ("agent",)),
            Column("Share", ("share",), text.percent),
        ),
        [
            *(
                (side, name, w)
                for side, mix in sides.items()
                for name, w in mix.items()
                if w > 1e-9
            ),
            ("value", None, solved.value),
        ],
    )


def reason_table(rows: Sequence[Row]) -> Table:
    """How many matches each learner did not win, by reason."""
    unwon = (row for row in rows if row["outcome"] != "win")
    groups = grouped(unwon, lambda r: (r["learner"], r["outcome"], r["reason"], r["strict"]))
    return Table(
        "reasons",
        "Matches not won, by reason.",
        (
            LEARNER,
            Column("Outcome", ("outcome",)),
            Column("Reason", ("reason",)),
            Column("Adversaries", ("adversaries",)),
            Column("Matches", ("matches",), text.whole),
        ),
        [
            (*key, "strict" if strict else "non-strict", len(own))
            for (*key, strict), own in groups.items()
        ],
    )
