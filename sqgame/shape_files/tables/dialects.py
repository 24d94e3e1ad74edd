"""From a table's lines to rows of cells, in the file's one dialect, and from cells to numbers."""

import csv
import math
import re
from collections import Counter
from functools import reduce
from statistics import mode
from typing import NamedTuple

from ...errors import BadInput

# Rows from the top of a file, and as many from the rest, settle how all of it is read.
PROBE_ROWS = 100
SPACERS = "'’ \u00a0\u202f"


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    """Numbers with the decimal `mark`. Digits may be grouped only where the mark follows."""
    grouped = rf"\d{{1,3}}(?:[{group}{SPACERS}]\d{{3}})+[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:\d+\.?|\d*[{mark}]\d+|{grouped})(?:[eEdD][-+−]?\d+)?")


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
TO_PYTHON = {
    ".": str.maketrans("dD−", "ee-", "," + SPACERS),
    ",": str.maketrans("dD−,", "ee-.", "." + SPACERS),
}


class Row(NamedTuple):
    line: int  # counted from 1
    cells: list[str]

    def numbers(self) -> list[int]:
        """The columns that hold one."""
        return [j for j, cell in enumerate(self.cells) if is_number(cell)]


class Dialect(NamedTuple):
    delimiter: str
    run: str = ""  # matches blanks that align columns, and count as one delimiter
    misfit: str = "(?!)"  # matches a line in which two numbers would share a cell

    def rows(self, lines: list[str]) -> list[Row]:
        """The rows that are not empty."""
        texts = (re.sub(self.run, self.delimiter, x.strip()) if self.run else x for x in lines)
        reader = csv.reader(
            (text + "\n" for text in texts), delimiter=self.delimiter, skipinitialspace=True
        )
        rows, line = [], 1
        try:
            for cells in reader:
                rows.append(Row(line, [cell.strip(" \t\u00a0") for cell in cells]))
                line = reader.line_num + 1
        except csv.Error:
            raise BadInput(f"row {line} opens a quote and does not close it.") from None
        return [row for row in rows if any(row.cells)]


SPACES = Dialect(" ", r"\s+")
# A separator counts only if none before it serves, since a text may hold any of the later ones.
DIALECTS = (
    [Dialect(";")],
    [Dialect("|")],
    [Dialect("\t"), Dialect("\t", r"\t[\t ]*")],
    [Dialect(",", misfit=r"^[^.]*\d,\d+\s+[-+−]?\d+,\d[^.]*$")],
    [Dialect("\t", r"\s\s+", r"\S [-+−]?\d*[.,]\d|(?<!\S)[-+−.,\d]+ [-+−]?\d"), SPACES],
)
SEPARATORS = {";": "semicolons", "|": "bars", "\t": "tabs", ",": "commas", " ": "spaces"}


class Layout(NamedTuple):
    """How a whole table is written."""

    dialect: Dialect
    width: int
    numeric: list[int]  # the columns that mostly hold numbers
    mark: str  # the decimal mark

    def rows(self, lines: list[str]) -> list[Row]:
        """The rows that are not empty. A text may hold line breaks, but must not hold a point."""
        rows = self.dialect.rows(lines)
        for line, cell in ((row.line, x) for row in rows for x in row.cells if "\n" in x):
            if _points(self.dialect.rows(cell.split("\n"))):
                raise BadInput(f"row {line} opens a quote and does not close it.")
        return rows


class _Trial:
    """What one dialect makes of some lines."""

    def __init__(self, dialect: Dialect, lines: list[str]) -> None:
        self.dialect = dialect
        # Line by line, so that no quote hides the rest.
        rows = [row for x in lines if not re.search(dialect.misfit, x) for row in dialect.rows([x])]
        self.points = _points(rows)
        self.width = mode([len(row.cells) for row in self.points] or [0])
        self.even = [row for row in rows if len(row.cells) == self.width]
        counts = Counter(j for row in self.points for j in row.numbers() if j < self.width)
        self.numeric = sorted(j for j, count in counts.items() if 2 * count > len(self.points))
        self.numbers = {row.cells[j] for row in self.points for j in row.numbers()}

    def has_fractions(self) -> bool:
        return any(re.search(r"[.,]\d", number) for number in self.numbers)

    def evidence(self) -> tuple[bool, bool]:
        """Whether it leaves every quotation whole, and whether it finds a header."""
        whole = not any(cell.count('"') % 2 for row in self.points for cell in row.cells)
        return whole, any(not row.numbers() for row in self.even)


def find_layout(lines: list[str]) -> Layout:
    """By the first separator that gives points, in the form that makes the rows most even."""
    lines = [line for line in lines if line.strip()]
    probe = lines[:PROBE_ROWS] + lines[PROBE_ROWS :: 1 + len(lines) // PROBE_ROWS]
    trials = [[_Trial(form, probe) for form in forms] for forms in DIALECTS]
    most = max(len(trial.points) for forms in trials for trial in forms)
    best = (max(forms, key=lambda trial: len(trial.even)) for forms in trials)
    serving = [trial for trial in best if trial.numeric and 2 * len(trial.points) > most]
    if not serving:
        raise BadInput(
            "no row holds two or more numbers. Give one point a row, with commas, semicolons, tabs "
            "or spaces between its coordinates."
        )
    found = reduce(_likelier, serving)
    mark = _decimal_mark(found.points, found.dialect.delimiter)
    return Layout(found.dialect, found.width, found.numeric, mark)


def _likelier(first: _Trial, later: _Trial) -> _Trial:
    """The first, unless its numbers seem to be parts of a text, as in `1.5,2.5,a;4;5;b`."""
    shared = first.numbers & later.numbers
    if not later.has_fractions() or 2 * len(shared) > len(first.numbers):
        return first
    if first.evidence() == later.evidence() and not first.has_fractions():
        one, other = (SEPARATORS[trial.dialect.delimiter] for trial in (first, later))
        raise BadInput(
            f"its rows hold numbers both between {one} and between {other}, so either may be its "
            "separator. Put its texts in quotes, or give it a header."
        )
    return max(first, later, key=_Trial.evidence)


def _points(rows: list[Row]) -> list[Row]:
    return [row for row in rows if len(row.numbers()) > 1]


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in NUMBER.values())


def to_number(cell: str, mark: str) -> float:
    """The cell's value, or NaN unless it is a number with that decimal mark."""
    return float(cell.translate(TO_PYTHON[mark])) if NUMBER[mark].fullmatch(cell) else math.nan


def _decimal_mark(rows: list[Row], delimiter: str) -> str:
    """The point or the comma, whichever more cells need. Raises `BadInput` if that is unclear."""
    numbers = [cell for row in rows for cell in row.cells if is_number(cell)]
    points, commas = ([x for x in numbers if m in x and NUMBER[m].fullmatch(x)] for m in ".,")
    # A cell such as 05 is the end of a number that was cut at its decimal comma.
    cut = [x for row in rows for x in row.cells[1:] if re.fullmatch(r"0\d+", x)]
    if cut and delimiter == "," and not points and not commas:
        raise BadInput(
            f"by '{cut[0]}', it seems to have commas both between cells and as decimal marks. "
            "Put semicolons between the cells, or use decimal points."
        )
    if len(commas) <= len(points):
        return "."
    if delimiter != ";" and all(re.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}", x) for x in commas):
        raise BadInput(
            f"the comma of '{commas[0]}' may mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    return ","
