"""One table in four forms (terminal, page, CSV and LaTeX), and the standings."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from rich.cells import cell_len

from ..game.endings import Role
from . import latex, text
from .stats.pairs import Comparison, comparisons
from .stats.rates import Tally
from .stats.rows import Row, split_by_strictness
from .stats.scores import RULE, Standing, ranking


@dataclass(frozen=True)
class Column:
    """A title for people, and the CSV fields that hold the unrounded value.

    A value is None where it is missing, and a tuple in a column of several fields. A column
    without `show` holds text, and one without a title is in the CSV alone.
    """

    title: str
    fields: tuple[str, ...]
    show: Callable[..., str] | None = None

    def parts(self, value: Any) -> tuple[Any, ...]:
        if value is None:
            return (None,) * len(self.fields)
        return value if len(self.fields) > 1 else (value,)

    def shown(self, value: Any) -> str:
        if value is None:
            return text.MISSING
        return self.show(*self.parts(value)) if self.show else text.printable(value)

    def only_if(self, worth_showing: object) -> "Column":
        """This column, or one for the CSV alone."""
        return self if worth_showing else Column("", self.fields)


@dataclass(frozen=True)
class Table:
    """Lines of values under columns. `name` is the stem of its files.

    The first `keys` titled columns say which line is which.
    """

    name: str
    caption: str
    columns: Sequence[Column]
    lines: Sequence[Sequence[Any]]
    keys: int = 1

    @property
    def titled(self) -> list[Column]:
        return [column for column in self.columns if column.title]

    def cells(self) -> list[list[str]]:
        """The lines as people read them."""
        return [
            [c.shown(v) for c, v in zip(self.columns, line, strict=True) if c.title]
            for line in self.lines
        ]

    def csv(self) -> str:
        header = [field for column in self.columns for field in column.fields]
        lines = (
            [part for c, v in zip(self.columns, line, strict=True) for part in c.parts(v)]
            for line in self.lines
        )
        return text.csv_text(header, lines)

    def latex(self) -> str:
        numeric = [column.show is not None for column in self.titled]
        return latex.table(self.name, self.caption, self._headed(), numeric, self.keys)

    def plain(self) -> str:
        """Aligned columns for a terminal."""
        lines = self._headed()
        widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]

        def padded(cell: str, column: Column, width: int) -> str:
            room = " " * (width - cell_len(cell))
            return room + cell if column.show else cell + room

        lines.insert(1, ["-" * width for width in widths])
        return "\n".join("  ".join(map(padded, ln, self.titled, widths)).rstrip() for ln in lines)

    def _headed(self) -> list[list[str]]:
        return [[column.title for column in self.titled], *self.cells()]


LEARNER = Column("Learner", ("learner",))
ADVERSARY = Column("Adversary", ("adversary",))
SCORE = Column("Score", ("score",), "{:.1f}".format)
QUERIES = Column("Queries", ("queries",), text.whole)


def tally_columns(voids: object, rates: bool = False) -> tuple[Column, ...]:
    """The columns of `tally_values`. People see voids if there are any, and rates if asked."""
    return (
        Column("Won", ("wins", "decided"), "{:,}/{:,}".format),
        Column("Void", ("voids",), text.whole).only_if(voids),
        Column("Rate", ("win_rate",), text.percent).only_if(rates),
        Column("95% interval", ("win_rate_low", "win_rate_high"), text.percent_range).only_if(
            rates
        ),
    )


def tally_values(tally: Tally) -> tuple[Any, ...]:
    return (tally.wins, tally.decided), tally.voids, tally.rate, tally.interval


@dataclass(frozen=True)
class League:
    """One side's agents in ranking order, and every pair of them compared."""

    side: Role
    ranked: list[Standing]
    compared: list[Comparison]

    @classmethod
    def of(cls, rows: Sequence[Row], side: Role = "learner") -> "League":
        ranked = ranking(rows, side)
        return cls(side, ranked, comparisons(rows, [s.name for s in ranked], side))

    @property
    def names(self) -> list[str]:
        return [standing.name for standing in self.ranked]

    def score_text(self, score: float) -> str:
        """A score to one decimal, or to more if that tells the agents' scores apart."""
        known = {round(s.score, 3) for s in self.ranked if s.score is not None}
        places = next(n for n in (1, 2, 3) if len({round(s, n) for s in known}) == len(known))
        return f"{score:.{places}f}"


def standings_table(league: League, name: str = "standings") -> Table:
    """The agents, best first."""
    ranked, learners = league.ranked, league.side == "learner"
    leads = {(pair.first, pair.second): pair.score for pair in league.compared}
    over_next = {first: leads[first, second] for first, second in pairwise(league.names)}
    voids, misses = any(s.tally.voids for s in ranked), any(s.miss for s in ranked)
    caption = [
        f"Learners by mean score, from 0 to 100. {RULE}"
        if learners
        else "Adversaries, hardest first: by the mean score that the learners made against each. "
        "The other columns are the learners' too.",
        "Queries is the geometric mean over wins alone.",
        "Miss is the median distance of the losing estimates, in units of ε." if misses else "",
        "A void match had no result, and counts for neither side." if voids else "",
        "The last column tests the gap to the next line seed by seed, which can be clear even if "
        "their 95% intervals overlap."
        if over_next
        else "",
    ]
    columns = (
        LEARNER if learners else ADVERSARY,
        Column("Score", ("score",), league.score_text),
        Column("95% interval", ("score_low", "score_high"), "{:.1f}–{:.1f}".format).only_if(
            any(s.interval for s in ranked)
        ),
        *tally_columns(voids),
        QUERIES,
        Column("Miss", ("miss_over_eps",), text.significant).only_if(misses),
        Column("Clear of next", ("clear_of_next", "p_over_next"), _clearance).only_if(over_next),
        Column("", ("worst_case", "hardest_adversaries")),
    )
    lines = [
        (
            *(s.name, s.score, s.interval, *tally_values(s.tally), s.queries, s.miss),
            (lead.sure, lead.p) if lead and lead.p is not None else None,
            (s.worst, ", ".join(s.hardest) or None),
        )
        for s in ranked
        for lead in [over_next.get(s.name)]
    ]
    if not learners:
        columns, lines = columns[:-1], [line[:-1] for line in lines]
    return Table(name, " ".join(filter(None, caption)), columns, lines)


def _clearance(sure: bool, p: float) -> str:
    return f"{'yes' if sure else 'no'}, {text.p_equals(p)}"


def standings(rows: Sequence[Row]) -> str:
    """The standings as plain text, with those against non-strict adversaries apart."""
    if not rows:
        return "No match has been played."
    strict, loose = split_by_strictness(rows)
    parts = [standings_table(League.of(strict)).plain()] if strict else []
    if loose:
        heading = "Against non-strict adversaries, whose answers may be more than τ off:"
        parts.append(f"{heading}\n{standings_table(League.of(loose)).plain()}")
    return "\n\n".join([*parts, textwrap.fill(RULE, 80)])
