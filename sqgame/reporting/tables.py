"""One table in four forms (terminal, page, CSV and LaTeX), and the standings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len

from . import text
from .stats.rates import Tally, ranking
from .stats.rows import Row, split_by_strictness


@dataclass(frozen=True)
class Column:
    """A title for people, and the CSV fields that hold the unrounded value.

    A value is None where it is missing, and a tuple in a column of several fields. A column
    without `show` holds text.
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


@dataclass(frozen=True)
class Table:
    """Lines of values under columns. `name` is the stem of its files."""

    name: str
    caption: str
    columns: Sequence[Column]
    lines: Sequence[Sequence[Any]]

    def cells(self) -> list[list[str]]:
        """The lines as people read them."""
        return [
            [c.shown(v) for c, v in zip(self.columns, line, strict=True)] for line in self.lines
        ]

    def csv(self) -> str:
        header = [field for column in self.columns for field in column.fields]
        lines = (
            [part for c, v in zip(self.columns, line, strict=True) for part in c.parts(v)]
            for line in self.lines
        )
        return text.csv_text(header, lines)

    def latex(self) -> str:
        """A booktabs tabular, to be input inside the paper's own float."""
        header, *body = (" & ".join(map(text.latex, line)) + r" \\" for line in self._headed())
        alignment = "".join("r" if column.show else "l" for column in self.columns)
        opening = [r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{{alignment}}}"]
        ruled = [r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([*opening, *ruled, r"\end{tabular}", ""])

    def plain(self) -> str:
        """Aligned columns for a terminal."""
        lines = self._headed()
        widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]

        def padded(cell: str, column: Column, width: int) -> str:
            room = " " * (width - cell_len(cell))
            return room + cell if column.show else cell + room

        lines.insert(1, ["-" * width for width in widths])
        return "\n".join("  ".join(map(padded, ln, self.columns, widths)).rstrip() for ln in lines)

    def _headed(self) -> list[list[str]]:
        return [[column.title for column in self.columns], *self.cells()]


LEARNER = Column("Learner", ("learner",))
ADVERSARY = Column("Adversary", ("adversary",))
QUERIES = Column("Queries", ("queries",), text.whole)
TALLY = (
    Column("Won", ("wins", "decided"), "{:,}/{:,}".format),
    Column("Void", ("voids",), text.whole),
    Column("Rate", ("win_rate",), text.percent),
    Column("95% interval", ("win_rate_low", "win_rate_high"), text.percent_range),
)


def tally_values(tally: Tally) -> tuple[Any, ...]:
    """The values under the columns `TALLY`."""
    return (tally.wins, tally.decided), tally.voids, tally.rate, tally.interval


def standings_table(rows: Sequence[Row], name: str = "standings") -> Table:
    """The learners, best first."""
    worst = Column("Worst", ("worst_case",), text.percent)
    hardest = Column("Against", ("hardest_adversaries",))
    return Table(
        name,
        "Learners by win rate over decided matches, with Wilson intervals that count each seed as "
        "one trial. Worst is the lowest rate against any one adversary, named where one stands "
        "out. Queries is the geometric mean over the learner's own wins.",
        (LEARNER, *TALLY, QUERIES, worst, hardest),
        [
            (s.learner, *tally_values(s.tally), s.queries, s.worst, ", ".join(s.hardest) or None)
            for s in ranking(rows)
        ],
    )


def standings(rows: Sequence[Row]) -> str:
    """The standings as plain text, with those against non-strict adversaries apart."""
    strict, loose = split_by_strictness(rows)
    parts = [standings_table(strict).plain()] if strict else []
    if loose:
        heading = "Against non-strict adversaries, whose answers may be more than τ off:"
        parts.append(f"{heading}\n{standings_table(loose).plain()}")
    return "\n\n".join(parts) or "No match has been played."
