"""The report's figures that compare learners: wins, queries and errors."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import PercentFormatter

from .. import text
from ..stats.rates import Tally, share_won_within
from ..stats.rows import Row, by, decided, error_ratios, won
from .style import ALARM, INK, MUTED, WIDTH, Mark, add_legend, label, log_axis

Marks = Mapping[str, Mark]
Cases = Mapping[str, Sequence[Row]]
T = TypeVar("T", float, tuple[int, float])

# In inches, enough for the counts. Columns that do not fit go in further blocks below.
NARROWEST_CELL = 0.7
# A matrix with more cells would fill several pages, and is left to its table.
MATRIX_CELLS = 600
# A strip shows this many order statistics at most: more would only overprint.
STRIP_DOTS = 40
# A staircase is drawn through this many of its steps at most.
STEPS = 400
FLOOR_FILL = "#cfd5dd"

_RATE_COLOURS = LinearSegmentedColormap.from_list(
    "rate", ["#b02f3e", "#f0ab85", "#f8f1dc", "#a3cae2", "#2865a8"]
)


def win_matrix(rows: Sequence[Row], learners: Sequence[str], column: str) -> Figure | None:
    """Each learner's win rate under each value of `column`, unless there are too many to read."""
    groups = list(by(rows, column).items())
    if len(groups) * len(learners) > MATRIX_CELLS:
        return None
    names = [label(name) for name in learners]
    margin = 0.15 + 0.075 * max(map(len, names))
    blocks = math.ceil(len(groups) / ((WIDTH - margin) // NARROWEST_CELL))
    across = math.ceil(len(groups) / blocks)
    cell = min((WIDTH - margin) / across, 1.25)
    titles = [text.wrapped(label(name), int(cell / 0.068)) for name, _ in groups]
    head = 0.35 + 0.33 * max(title.count("\n") + 1 for title in titles)
    height = blocks * (len(learners) + head)
    figure = Figure(figsize=(WIDTH, 0.44 * height))
    axes = figure.add_axes((0, 0, 1, 1))
    left = -(WIDTH + margin - across * cell) / 2 / cell
    axes.set(xlim=(left, left + WIDTH / cell), ylim=(height, 0))
    axes.set_axis_off()
    for index, (_, group) in enumerate(groups):
        block, x = divmod(index, across)
        top = block * (len(learners) + head) + head
        axes.text(x + 0.5, top - 0.1, titles[index], ha="center", va="bottom")
        own = by(group, "learner")
        for y, learner in enumerate(learners):
            _cell(axes, x, top + y, Tally.of(own.get(learner, [])))
            if x == 0:
                axes.text(-0.1 / cell, top + y + 0.5, names[y], ha="right", va="center")
    return figure


def _cell(axes: Axes, x: float, y: float, tally: Tally) -> None:
    rate = tally.rate
    fill = "#f3f4f6" if rate is None else _RATE_COLOURS(rate)
    ink = MUTED if rate is None else "white" if abs(rate - 0.5) > 0.38 else INK
    axes.add_artist(Rectangle((x, y), 1, 1, facecolor=fill, edgecolor="white", linewidth=2))
    counts = [f"{tally.wins}/{tally.decided}"] if tally.decided else []
    counts += [f"{tally.voids} void"] if tally.voids else []
    shown = text.MISSING if rate is None else text.percent(rate)
    axes.text(x + 0.5, y + 0.47, shown, ha="center", color=ink, size=9.5, weight="bold")
    axes.text(x + 0.5, y + 0.8, ", ".join(counts) or "not played", ha="center", color=ink, size=6.5)


def queries_against_floor(cases: Cases, marks: Marks) -> Figure | None:
    """The queries of won matches in each case, beside Theorem G.3's floor."""
    spent = [
        {
            name: [max(row["queries"], 1) for row in own]
            for name, own in by(won(c), "learner").items()
        }
        for c in cases.values()
    ]
    if not any(spent):
        return None
    figure, axes = _strips(list(cases), spent, marks)
    floors = [min(row["floor"] or 0 for row in case) for case in cases.values()]
    log_axis(axes.xaxis, [1, *floors, *(max(q) for case in spent for q in case.values())])
    left = axes.get_xlim()[0]
    for y, floor in enumerate(floors):
        end = max(floor, left)
        axes.barh(y, end - left, 0.5, left, color=FLOOR_FILL)
        axes.annotate(
            f"{floor:,}", (end, y), (3, 0), textcoords="offset points", va="center", color=MUTED
        )
    axes.set_xlabel("queries in a won match")
    add_legend(figure, marks, [(Patch(color=FLOOR_FILL), "floor (Theorem G.3)")])
    return figure


def error_against_eps(cases: Cases, marks: Marks) -> Figure | None:
    """The Hausdorff distance over ε in each case."""
    ratios = [
        {name: error_ratios(own) for name, own in by(case, "learner").items()}
        for case in cases.values()
    ]
    values = [value for case in ratios for own in case.values() for value in own]
    if not values:
        return None
    # One exact or one wild estimate must not squeeze all the others into a line.
    ratios = [{name: np.clip(own, 1e-3, 1e3).tolist() for name, own in c.items()} for c in ratios]
    figure, axes = _strips(list(cases), ratios, marks)
    log_axis(axes.xaxis, [*np.clip(values, 1e-3, 1e3), 1.1])
    beyond = axes.axvspan(1, axes.get_xlim()[1], color=ALARM, alpha=0.08, linewidth=0, zorder=0)
    axes.axvline(1, color=ALARM, linewidth=0.8, zorder=1)
    axes.set_xlabel("Hausdorff distance / ε")
    add_legend(figure, marks, [(beyond, "too far")])
    return figure


def _strips(
    names: Sequence[str], values: Sequence[Mapping[str, Sequence[float]]], marks: Marks
) -> tuple[Figure, Axes]:
    """A band a case and in it a strip a learner: a dot a match, and a marker at the median."""
    band = min(0.12 + 0.075 * len(marks), 0.6)
    figure = Figure(figsize=(WIDTH, 0.55 + max(band * len(names), 0.6)), layout="constrained")
    axes = figure.add_subplot()
    for place, (learner, mark) in enumerate(marks.items()):
        offset = 0.8 * ((place + 0.5) / len(marks) - 0.5)
        strips = [(y + offset, c[learner]) for y, c in enumerate(values) if c.get(learner)]
        if not strips:
            continue
        dots = [(x, y) for y, own in strips for x in _spread(own, STRIP_DOTS)]
        axes.plot(*np.transpose(dots), "o", color=mark.colour, ms=2.6, mew=0, alpha=0.4)
        medians = [(np.median(own), y) for y, own in strips]
        axes.plot(*np.transpose(medians), mark.marker, color=mark.colour, ms=5.5, mec="w", mew=0.6)
    axes.hlines(
        np.arange(len(names) - 1) + 0.5, 0, 1, MUTED, lw=0.3, transform=axes.get_yaxis_transform()
    )
    axes.set_yticks(range(len(names)), [label(name, 44) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure, axes


def _spread(values: Sequence[T], most: int) -> list[T]:
    """At most `most` values, evenly spaced in rank, with the least and the greatest."""
    ordered = sorted(values)
    return [ordered[round(i)] for i in np.linspace(0, len(ordered) - 1, min(most, len(ordered)))]


def wins_against_queries(rows: Sequence[Row], marks: Marks) -> Figure | None:
    """The share of decided matches that each learner won within a number of queries."""
    curves = {name: share_won_within(own) for name, own in by(decided(rows), "learner").items()}
    if not any(curves.values()):
        return None
    figure = Figure(figsize=(WIDTH, 2.5), layout="constrained")
    axes = figure.add_subplot()
    log_axis(axes.xaxis, [max(q, 1) for curve in curves.values() for q, _ in curve])
    left, right = axes.get_xlim()
    for learner, curve in curves.items():
        steps = [(left, 0.0), *((max(q, 1), share) for q, share in _spread(curve, STEPS))]
        axes.plot(
            *np.transpose([*steps, (right, steps[-1][1])]),
            drawstyle="steps-post",
            color=marks[learner].colour,
            marker=marks[learner].marker,
            markevery=[len(steps) - 1] if curve else [],
        )
    axes.set(xlabel="queries allowed", ylabel="matches won", ylim=(-0.03, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    add_legend(figure, marks)
    return figure
