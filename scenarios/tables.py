"""Tables of numbers, as people, spreadsheets and programs save them."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sqgame.errors import BadInput
from sqgame.geometry import Floats

# A million points of a curve in R³ at full precision take 75 MB; real tables are far smaller.
MAX_ROWS = 1_000_000
# Rows from the middle of a file that settle its separator and its columns of numbers.
PROBE_ROWS = 200

SEPARATORS = (";", "\t", ",", "|", " ")
COMMENT = re.compile(r'\s*"?(?:#|%|!|//)+')
TRAILING_COMMENT = re.compile(r"\s#\s.*|(?<=\d)\s*(?:#|!|//).*")


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    """Numbers with the decimal `mark`. Digits may be grouped only where the mark follows."""
    grouped = rf"\d{{1,3}}(?:[{group}'’ \u00a0\u202f]\d{{3}})+[{mark}]\d+"
    plain = rf"\d+(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:{grouped}|{plain})(?:[eEdD][-+−]?\d+)?")


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
TO_PYTHON = {
    ".": str.maketrans("dD−", "ee-", ",'’ \u00a0\u202f"),
    ",": str.maketrans("dD−,", "ee-.", ".'’ \u00a0\u202f"),
}
THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


class Row(NamedTuple):
    """The cells of one line of a file."""

    line: int
    cells: list[str]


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
    except (ValueError, SyntaxError) as error:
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
    columns = np.flatnonzero(np.isnan(values).any(axis=0))
    first = {int(j): int(np.isnan(values[:, j]).argmax()) for j in columns}
    faults = {j: (i + 1, str(array[i, j])) for j, i in first.items()}
    return Table(values, list(range(1, len(values) + 1)), [], faults)


def read_text(path: Path) -> Table:
    """The table in a text file, without its titles, comments and empty rows."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise BadInput("it is not UTF-8 text. Save it as UTF-8 CSV.")
    _check_length(text.count("\n"))
    lines, comments = _part_comments(text)
    separator = _find_separator(_middle(list(lines.values())))
    rows = [row for row in _split(lines, separator) if row.cells]
    body = _find_body(rows)
    above = [row for row in rows + _split(comments, separator) if row.line < body[0].line]
    width = _common_width(body, separator)
    names = _find_names(sorted(above, key=lambda row: (row.line in lines, row.line)), width)
    return _parse(body, width, names, _find_decimal_mark(body, separator))


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise BadInput(
            f"it has {rows:,} rows, and the limit is {MAX_ROWS:,}. "
            f"Keep one point in {rows // MAX_ROWS + 1} or fewer."
        )


def _part_comments(text: str) -> tuple[dict[int, str], dict[int, str]]:
    """The lines that hold cells and those that are comments, each by its number."""
    lines, comments = {}, {}
    for number, line in enumerate(text.split("\n"), start=1):
        # A spreadsheet's error, such as #N/A, is a missing number and not a comment.
        if (mark := COMMENT.match(line)) and not re.match(r"#[A-Z/0]+(?:[!?]|/A)", line):
            comments[number] = line[mark.end() :]
        elif line.strip():
            lines[number] = TRAILING_COMMENT.sub("", line)
    return lines, comments


def _middle(items: list) -> list:
    start = max(0, (len(items) - PROBE_ROWS) // 2)
    return items[start : start + PROBE_ROWS]


def _cells(line: str, separator: str) -> list[str]:
    """A line's cells, without the empty ones at its end."""
    if separator == " ":
        line = " ".join(line.split())
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _split(lines: dict[int, str], separator: str) -> list[Row]:
    return [Row(number, _cells(line, separator)) for number, line in lines.items()]


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in NUMBER.values())


def _find_separator(lines: list[str]) -> str:
    """The separator that leaves the most text in cells that are numbers, two or more a line."""

    def digits_read(separator: str) -> int:
        numbers = (list(filter(_is_number, _cells(line, separator))) for line in lines)
        return sum(sum(map(str.isdigit, "".join(row))) for row in numbers if len(row) > 1)

    return max(SEPARATORS, key=digits_read)


def _find_body(rows: list[Row]) -> list[Row]:
    """The rows from the first to the last that is meant as a point, even a faulty one."""
    probe = [row.cells for row in _middle(rows) if sum(map(_is_number, row.cells)) > 1]
    if not probe:
        raise BadInput(
            "no row holds two or more numbers. Give one point a row, with commas, semicolons, "
            "tabs or spaces between its coordinates."
        )
    width = Counter(map(len, probe)).most_common(1)[0][0]
    counts = Counter(j for cells in probe for j, cell in enumerate(cells) if _is_number(cell))
    numeric = [j for j, count in counts.items() if 2 * count > len(probe)]

    def is_point(cells: list[str]) -> bool:
        if all(cell.lower() == "nan" for cell in cells):
            return True
        if len(cells) == width and _is_number(cells[0]):
            return True
        found = [cells[j] for j in numeric if j < len(cells) and _is_number(cells[j])]
        if len(cells) == width:
            return 2 * len(found) >= len(numeric) and not _is_title(cells, numeric)
        # A short row of whole numbers is a count of the points.
        return len(found) == len(numeric) or (
            len(found) == len(cells) and not "".join(cells).isdigit()
        )

    first = next((i for i, row in enumerate(rows) if is_point(row.cells)), 0)
    last = next((i for i in range(len(rows), 0, -1) if is_point(rows[i - 1].cells)), len(rows))
    return rows[first:last]


def _is_title(cells: list[str], numeric: list[int]) -> bool:
    """Whether a row has a word where a number belongs, as "points 328" has."""
    words = (cells[j].lower() for j in numeric if j < len(cells))
    return any(re.fullmatch(r"[^\W\d]{3,}[:=]?", w) and w not in ("nan", "inf") for w in words)


def _common_width(body: list[Row], separator: str) -> int:
    """The number of columns. Rows may differ in it only by text or gaps at their ends."""
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    for line, cells in body:
        if any(map(_is_number, cells[width:])):
            hint = " With decimal commas, put semicolons between cells." * (separator == ",")
            raise BadInput(
                f"row {line} has {len(cells)} cells where most rows have {width}. "
                f"Give every row the same columns.{hint}"
            )
    return width


def _find_names(above: list[Row], width: int) -> list[str]:
    """The headings: the best row above the body that has a cell a column, and is not units."""
    for _, cells in reversed(above):
        units = all(re.fullmatch(r"[\[(].*[\])]|-?", cell) for cell in cells)
        if len(cells) == width and not units and len(set(cells)) == width:
            return cells
    return []


def _find_decimal_mark(body: list[Row], separator: str) -> str:
    """The point or the comma, whichever more cells need."""
    votes = {
        mark: [
            (line, cell)
            for line, cells in _middle(body)
            for cell in cells
            if mark in cell and pattern.fullmatch(cell)
        ]
        for mark, pattern in NUMBER.items()
    }
    if len(votes[","]) <= len(votes["."]):
        return "."
    if separator != ";" and all(THOUSANDS.fullmatch(cell) for _, cell in votes[","]):
        line, cell = votes[","][0]
        raise BadInput(
            f"the comma of '{cell}' in row {line} may mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    return ","


def _parse(body: list[Row], width: int, names: list[str], mark: str) -> Table:
    values = np.full((len(body), width), np.nan)
    faults: dict[int, tuple[int, str]] = {}
    for i, (line, cells) in enumerate(body):
        for j, cell in enumerate((cells + [""] * width)[:width]):
            value = float(cell.translate(TO_PYTHON[mark])) if NUMBER[mark].fullmatch(cell) else None
            if value is None or abs(value) == np.inf:
                faults.setdefault(j, (line, cell))
            else:
                values[i, j] = value
    return Table(values, [row.line for row in body], names, faults)
