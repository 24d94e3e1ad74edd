"""Which columns of a table are the coordinates of its points."""

import re
from collections.abc import Iterable

import numpy as np

from sqgame.errors import BadInput, unknown_name
from sqgame.geometry import Floats

from .tables import Table

# Fewer points do not tell a closed curve from an open one, or settle a quintic spline.
MIN_POINTS = 6
# Above any ambient dimension that is played; a wider table has its points in columns.
MAX_COORDINATES = 1024

MAP_AXIS = re.compile(r"(?:lat|latitude|lon|lng|long|longitude)(?![a-z])")


def coordinates(table: Table, columns: str | None) -> Floats:
    """The (m, n) points in `columns`: numbers from 1, ranges or names, with commas between.

    Without `columns` all of them count, and one that cannot be a coordinate is refused.
    """
    _check_shape(table)
    chosen = list(range(table.values.shape[1])) if columns is None else _choose(table, columns)
    _check_numbers(table, chosen)
    _check_returns(table, chosen)
    if columns is None:
        _check_headings(table)
    return table.values[:, chosen]


def _check_shape(table: Table) -> None:
    rows, width = table.values.shape
    if rows < MIN_POINTS or width > MAX_COORDINATES or width < 2:
        hint = " If each column is a point, transpose the table." if width > rows else ""
        raise BadInput(
            f"it has {rows} rows of {width} columns. A curve needs {MIN_POINTS} or more points, "
            f"one a row, of 2 to {MAX_COORDINATES} coordinates.{hint}"
        )


def _choose(table: Table, columns: str) -> list[int]:
    chosen = [j for word in columns.split(",") for j in _look_up(table, word.strip())]
    if len(chosen) < 2 or len(set(chosen)) < len(chosen):
        raise BadInput(
            f"--columns {columns} must name two or more different columns, such as --columns 1,2."
        )
    return chosen


def _look_up(table: Table, word: str) -> Iterable[int]:
    """The columns, counted from 0, that one word of --columns stands for."""
    width = table.values.shape[1]
    if span := re.fullmatch(r"(-?\d{1,9})(?:-(\d{1,9}))?", word):
        first, last = int(span[1]), int(span[2] or span[1])
        if not 1 <= first <= last <= width:
            raise BadInput(f"it has no column {word}. --columns counts from 1 to {width}.")
        return range(first - 1, last)
    if not table.names:
        raise BadInput(
            f"it has no header to find column '{word}' in. "
            f"Give --columns as numbers from 1 to {width}."
        )
    if word in table.names:
        return [table.names.index(word)]
    alike = [j for j, name in enumerate(table.names) if name.casefold() == word.casefold()]
    if len(alike) != 1:
        raise BadInput(f"--columns: {unknown_name('column', word, table.names)}")
    return alike


def _remedy(kept: list[int]) -> str:
    if len(kept) < 2:
        return "Choose two or more coordinates with --columns."
    return f"Choose the coordinates with --columns {_flag(kept)}."


def _flag(columns: Iterable[int]) -> str:
    return ",".join(str(j + 1) for j in columns)


def _check_numbers(table: Table, chosen: list[int]) -> None:
    """Refuse a column of text, then a single cell without a number."""
    faulty = [j for j in chosen if j in table.faults]
    texts = [j for j in faulty if np.isnan(table.values[:, j]).mean() > 0.5]
    if texts:
        kept = [j for j in chosen if j not in texts and not _runs_one_way(table.values[:, j])]
        row, cell = table.faults[texts[0]]
        raise BadInput(
            f"{table.describe(texts[0])} does not hold numbers: row {row} has {_quoted(cell)}. "
            + _remedy(kept)
        )
    if faulty:
        column = min(faulty, key=lambda j: table.faults[j])
        row, cell = table.faults[column]
        raise BadInput(
            f"row {row} has {_quoted(cell)} in {table.describe(column)}, where a finite number "
            "belongs, written like the others. Correct the row or delete it."
        )


def _quoted(cell: str) -> str:
    if cell.lower() == "nan":
        return "NaN"
    return repr(cell[:40]) if cell else "an empty cell"


def _runs_one_way(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _check_returns(table: Table, chosen: list[int]) -> None:
    """Refuse a column that never turns back, as every coordinate of a closed curve does."""
    points = table.values[:, chosen]
    rows = slice(-1 if (points[0] == points[-1]).all() else None)
    one_way = [j for j in chosen if _runs_one_way(table.values[rows, j])]
    if not one_way:
        return
    kept = [j for j in chosen if j not in one_way]
    if len(kept) < 2:
        raise BadInput(
            f"the curve is open, or its rows were sorted: {table.describe(one_way[0])} runs one "
            "way from the first row to the last. Give points all the way round a closed curve, in "
            "order. If that is a time or an index, choose two or more coordinates with --columns."
        )
    cause = (
        f"{table.describe(one_way[0])} runs one way from the first row to the last, as a time or "
        "an index does, so it is not a coordinate of a closed curve."
    )
    raise BadInput(
        f"{cause} {_remedy(kept)} If it is a coordinate, the curve is open or its rows were "
        "sorted: give points all the way round, in order."
    )


def _check_headings(table: Table) -> None:
    """Refuse to guess where the header names axes and other quantities that vary."""
    axes = _axes(table.names)
    varying = np.flatnonzero(np.ptp(table.values, axis=0))
    others = [int(j) for j in varying if j not in axes]
    if axes and others:
        raise BadInput(
            f"its header names the axes {', '.join(table.names[j] for j in axes)}, so "
            f"{' and '.join(table.describe(j) for j in others[:4])} may not be part of the curve. "
            f"{_remedy(axes)} To keep every column, give --columns 1-{len(table.names)}."
        )


def _axes(names: list[str]) -> list[int]:
    """The columns named alike but for an x, y, z or w, such as x_m and y_m, or for a map."""
    folded = [name.casefold() for name in names]
    if len(on_map := [j for j, name in enumerate(folded) if MAP_AXIS.match(name)]) == 2:
        return on_map
    for name in folded:
        for x in re.finditer("x", name):
            family = [name[: x.start()] + axis + name[x.end() :] for axis in "xyzw"]
            if family[1] in folded:
                return [folded.index(member) for member in family if member in folded]
    return []
