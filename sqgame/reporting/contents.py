"""What a report holds: its finding, tables and figures, all worked out from rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from matplotlib.figure import Figure

from . import summaries, text
from .figures import charts
from .figures.style import exported, marks_of, styled
from .figures.sweeps import sweep
from .findings import Finding, finding
from .stats.equilibria import equilibrium
from .stats.pairs import comparisons
from .stats.rates import Standing, ranking
from .stats.rows import SYMBOLS, Row, by, case_name, grouped, split_by_strictness
from .tables import Table, standings_table

# With more cases than this, the figures pool each scenario's swept settings.
MOST_CASES = 24


class Plate(NamedTuple):
    """A figure, drawn: its caption and its bytes by format."""

    caption: str
    files: dict[str, bytes]


@dataclass(frozen=True)
class Contents:
    """Tables and figures are keyed by the stem of their files.

    All but those named non-strict are about the strict adversaries, or, if none played, about
    the non-strict ones.
    """

    finding: Finding
    ranked: list[Standing]
    only_non_strict: bool
    tables: dict[str, Table]
    figures: dict[str, Plate]

    def exports(self) -> dict[str, bytes]:
        """The tables and figures as files, by relative path."""
        files = {
            f"figures/{name}.{suffix}": content
            for name, plate in self.figures.items()
            for suffix, content in plate.files.items()
        }
        for name, table in self.tables.items():
            files[f"tables/{name}.csv"] = text.encoded(table.csv())
            files[f"tables/{name}.tex"] = text.encoded(table.latex())
        return files


def contents_of(rows: Sequence[Row], swept: Sequence[str]) -> Contents:
    strict, loose = split_by_strictness(rows)
    main, apart = (strict, loose) if strict else (loose, [])
    ranked = ranking(main)
    learners = [standing.learner for standing in ranked]
    compared = comparisons(main, learners)
    solved = equilibrium(main)
    tables = [
        standings_table(main),
        summaries.win_table(main, learners, "win-matrix"),
        summaries.pair_table(compared),
        *([summaries.equilibrium_table(solved)] if solved else []),
        summaries.case_table(main, swept),
        standings_table(apart, "non-strict-standings"),
        summaries.win_table(apart, _ranked_names(apart), "non-strict-win-matrix"),
        summaries.reason_table(rows),
    ]
    with styled():
        figures = {
            name: Plate(caption, exported(figure))
            for name, figure, caption in _figures(main, apart, swept)
            if figure is not None
        }
    tables_by_name = {table.name: table for table in tables if table.lines}
    return Contents(
        finding(ranked, compared), ranked, bool(loose) and not strict, tables_by_name, figures
    )


def _ranked_names(rows: Sequence[Row]) -> list[str]:
    return [standing.learner for standing in ranking(rows)]


def _figures(
    rows: Sequence[Row], apart: Sequence[Row], swept: Sequence[str]
) -> Iterator[tuple[str, Figure | None, str]]:
    """Each figure's name, the figure or None if it would be empty, and its caption."""
    if not rows:
        return
    learners = _ranked_names(rows)
    # Colours follow the tournament's file, so they stay put as the ranking changes.
    marks = marks_of(by(rows, "learner"))
    yield (
        "win-matrix",
        charts.win_matrix(rows, learners, "adversary"),
        "Win rate of each learner against each adversary, with wins over decided matches. Void "
        "matches are in no rate, and a cell with nothing decided is blank.",
    )
    if len(by(rows, "scenario")) > 1:
        figure = charts.win_matrix(rows, learners, "scenario")
        yield "wins-by-scenario", figure, "Win rate of each learner in each scenario."
    cases, pooled = _cases(rows, swept)
    yield (
        "queries-against-floor",
        charts.queries_against_floor(cases, marks),
        "Queries in won matches (dots) and their median (marker), beside the floor of Theorem "
        "G.3 (bar). The floor is a worst case over the model, so one win below it contradicts "
        "nothing. It is 0 where ε is too large for the packing that proves it." + pooled,
    )
    yield (
        "wins-against-queries",
        charts.wins_against_queries(rows, marks),
        "The share of its decided matches that each learner won within a number of queries. "
        "Higher and farther left is better.",
    )
    yield (
        "error-against-eps",
        charts.error_against_eps(cases, marks),
        "The referee's upper bound on the Hausdorff distance, over ε, in each match that ended "
        "with an estimate (dots), and its median (marker). Values beyond a factor of 1,000 from "
        "ε are drawn at that factor." + pooled,
    )
    for key in swept:
        yield (
            f"sweep-{key}",
            sweep(rows, key, marks),
            f"As {SYMBOLS.get(key, key)} varies: the win rate with its 95% interval, then the "
            "median and range of the queries in a win and of the Hausdorff distance over ε. "
            f"Adversaries{' and the other swept settings' if len(swept) > 1 else ''} are pooled.",
        )
    if apart:
        figure = charts.win_matrix(apart, _ranked_names(apart), "adversary")
        yield "non-strict-win-matrix", figure, "Win rate against each non-strict adversary."


def _cases(rows: Sequence[Row], swept: Sequence[str]) -> tuple[charts.Cases, str]:
    """The rows by case, pooled as far as a figure needs, and a sentence that says how far."""
    if len(by(rows, "scenario")) > 2 * MOST_CASES:
        return {"all scenarios": rows}, " The scenarios are pooled."
    cases = grouped(rows, lambda row: case_name(row, swept))
    if swept and len(cases) > MOST_CASES:
        return by(rows, "scenario"), " Each scenario's swept settings are pooled."
    return cases, ""
