"""Tables of numbers, as people, spreadsheets and programs save them."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sqgame.errors import BadInput
from sqgame.geometry import Floats

from .cells import (
    Row,
    find_decimal_mark,
    find_separator,
    is_number,
    middle,
    part_comments,
    split,
    to_number,
)

# A million points of a curve in R³ at full precision take 75 MB; real tables are far smaller.
MAX_ROWS = 1_000_000
# Characters in a row: room for a thousand coordinates, and within the csv module's own limit.
MAX_LINE = 100_000

MISSING = re.compile(r"[-+]?(?:nan|inf)|n/?a|null|none|#[a-z]+(?:/.)?[!?]|#n/a", re.IGNORECASE)
TITLE = re.compile(r"(?!Inf|Err)[A-Z][a-z]{2}")


@dataclass(frozen=True)
class Table:
    """The body of a table: m rows of k columns."""

    values: Floats  # (m, k), NaN where a cell holds no finite number
    rows: list[int]  # each row's place in the file, counted from 1
    names: list[str]  # k headings, or none
    faults: dict[int, tuple[int, str]]  # a column's first row without a number, and its text

    def describe(self, column: int) -> str:
        """A column, counted from 0, as a message names it."""
        name = self.names[column] if self.names else ""
        return f"column {column + 1}" + (f" ({name})" if name else "")


def read_array(path: Path) -> Table:
    """The table in a NumPy file."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, SyntaxError, EOFError) as error:
        raise BadInput(
            f"it is not a NumPy array of numbers ({error}). Save the points with numpy.save."
        ) from error
    if array.ndim != 2 or array.dtype.kind not in "fiu":
        raise BadInput(
            f"it holds an array of shape {array.shape} and type {array.dtype}. "
            "Save real numbers of shape (points, coordinates)."
        )
    _check_length(len(array))
    values = np.where(np.isfinite(array), array, np.nan).astype(float)
    faults = {j: (i + 1, str(array[i, j])) for j, i in _first_gaps(values).items()}
    return Table(values, list(range(1, len(values) + 1)), [], faults)


def read_text(path: Path) -> Table:
    """The table in a text file, without its titles, comments and empty rows."""
    content, comments = part_comments(_read_lines(path))
    separator = find_separator(list(content.values()))
    rows = split(content, separator)
    body = _find_body(rows)
    width, mark = _common_width(body, separator), find_decimal_mark(body, separator)
    if _is_numeric_header(body, width, mark):
        body = body[1:]
    # A header proper is preferred to one in a comment.
    above = [row for row in split(comments, separator) + rows if row.line < body[0].line]
    return _parse(body, width, _find_names(above, width), mark)


def _read_lines(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise BadInput("it is not UTF-8 text. Save it as UTF-8 CSV.")
    _check_length(text.count("\n"))
    lines = text.split("\n")
    if max(map(len, lines)) > MAX_LINE:
        raise BadInput(
            f"it has a row of over {MAX_LINE:,} characters. Give one point a row: if each column "
            "is a point, transpose the table."
        )
    return lines


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise BadInput(
            f"it has {rows:,} rows, and the limit is {MAX_ROWS:,}. "
            f"Keep one point in {rows // MAX_ROWS + 1} or fewer."
        )


def _find_body(rows: list[Row]) -> list[Row]:
    """The rows from the first to the last that is meant as a point, even a faulty one."""
    probe = [row.cells for row in middle(rows) if sum(map(is_number, row.cells)) > 1]
    if not probe:
        raise BadInput(
            "no row holds two or more numbers. Give one point a row, with commas, semicolons, "
            "tabs or spaces between its coordinates."
        )
    width = Counter(map(len, probe)).most_common(1)[0][0]
    counts = Counter(j for cells in probe for j, cell in enumerate(cells) if is_number(cell))
    numeric = sorted(j for j, count in counts.items() if 2 * count > len(probe))
    clean = [i for i, row in enumerate(rows) if _numbers_at(row.cells, numeric) == len(numeric)]
    first, last = (clean[0], clean[-1]) if clean else (0, len(rows) - 1)
    while first > 0 and _is_faulty_point(rows[first - 1].cells, width, numeric):
        first -= 1
    while last + 1 < len(rows) and _is_faulty_point(rows[last + 1].cells, width, numeric):
        last += 1
    return rows[first : last + 1]


def _numbers_at(cells: list[str], columns: list[int]) -> int:
    return sum(j < len(cells) and is_number(cells[j]) for j in columns)


def _is_faulty_point(cells: list[str], width: int, numeric: list[int]) -> bool:
    """Whether a row beside the points is one of them, to be refused, and not a title to skip.

    A title may hold whole numbers, such as a count. It may hold a fraction where a coordinate
    belongs only if it begins with a capitalised word, as "Version 1.2" does.
    """
    expected = [cells[j] for j in numeric if j < len(cells)]
    if expected and TITLE.match(expected[0]) and not MISSING.fullmatch(expected[0]):
        return False
    found = [cell for cell in expected if is_number(cell) or MISSING.fullmatch(cell)]
    fraction = not all(map(str.isdigit, found))
    if len(cells) != width:
        return fraction and len(found) == len(cells)
    worded = any(re.fullmatch(r"[^\W\d]+[:=]?", cell) for cell in expected)
    return fraction or (2 * len(found) >= len(numeric) and not worded)


def _is_numeric_header(body: list[Row], width: int, mark: str) -> bool:
    """Whether the first row lies off the curve, and is the table's size or pandas' 0, 1, 2, …."""
    labels = [cell for cell in body[0].cells if cell]
    headers = [(len(body) - 1, width), range(len(labels)), range(1, len(labels) + 1)]
    if len(body) < 3 or labels not in (list(map(str, header)) for header in headers):
        return False
    start = _parse(body[:3], width, [], mark).values
    jump, step = np.linalg.norm(np.diff(start, axis=0), axis=1)
    return not jump <= 3 * step


def _common_width(body: list[Row], separator: str) -> int:
    """The number of columns. Rows may differ in it only by text or gaps at their ends."""
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    for line, cells in body:
        if any(map(is_number, cells[width:])):
            hint = " With decimal commas, put semicolons between cells." * (separator == ",")
            raise BadInput(
                f"row {line} has {len(cells)} cells where most rows have {width}. "
                f"Give every row the same columns.{hint}"
            )
    return width


def _find_names(above: list[Row], width: int) -> list[str]:
    """The headings: the last row above the body that has one for each column, and is not units."""
    for _, cells in reversed(above):
        units = all(re.fullmatch(r"[\[(].*[\])]|-?", cell) for cell in cells)
        if len(cells) == len(set(cells)) == width and not units:
            return cells
    return []


def _parse(body: list[Row], width: int, names: list[str], mark: str) -> Table:
    def padded(row: Row) -> list[str]:
        return (row.cells + [""] * width)[:width]

    numbers = (to_number(cell, mark) for row in body for cell in padded(row))
    values = np.fromiter(numbers, float).reshape(len(body), width)
    faults = {j: (body[i].line, padded(body[i])[j]) for j, i in _first_gaps(values).items()}
    return Table(values, [row.line for row in body], names, faults)


def _first_gaps(values: Floats) -> dict[int, int]:
    """For each column with a NaN, the first row that has one."""
    gaps = np.isnan(values)
    return {int(j): int(gaps[:, j].argmax()) for j in np.flatnonzero(gaps.any(axis=0))}
