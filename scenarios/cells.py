"""From a table's text to rows of cells, and from a cell to a number."""

import csv
import math
import re
from typing import NamedTuple, TypeVar

from sqgame.errors import BadInput

Item = TypeVar("Item")

# Rows from the middle of a file that settle its separator, decimal mark and columns of numbers.
PROBE_ROWS = 200
# In order of preference, where several read as much.
SEPARATORS = (";", "\t", ",", "|", " ")

# A spreadsheet's error, such as #N/A or #DIV/0!, is a missing number and not a comment.
HASH = r"#(?![A-Z]+(?:/0)?[!?]|N/?[AVD]\b)"
COMMENT = re.compile(rf'\s*"?(?:{HASH}|%|!|//)+')
TRAILING_COMMENT = re.compile(rf"(?<=\d)(?:\s*{HASH}|\s+(?:!|//)).*|\s#\s.*")

SPACERS = "'’ \u00a0\u202f"
THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    """Numbers with the decimal `mark`. Digits may be grouped only where the mark follows."""
    grouped = rf"\d{{1,3}}(?:[{group}{SPACERS}]\d{{3}})+[{mark}]\d+"
    plain = rf"\d+(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:{plain}|{grouped})(?:[eEdD][-+−]?\d+)?")


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
TO_PYTHON = {
    ".": str.maketrans("dD−", "ee-", "," + SPACERS),
    ",": str.maketrans("dD−,", "ee-.", "." + SPACERS),
}


class Row(NamedTuple):
    """The cells of one line of a file, without the empty ones at its end."""

    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in NUMBER.values())


def to_number(cell: str, mark: str) -> float:
    """The cell's value, or NaN unless it is a finite number with that decimal mark."""
    value = float(cell.translate(TO_PYTHON[mark])) if NUMBER[mark].fullmatch(cell) else math.nan
    return value if math.isfinite(value) else math.nan


def middle(items: list[Item]) -> list[Item]:
    """The items that stand for a whole file: those clear of its titles and totals."""
    start = max(0, (len(items) - PROBE_ROWS) // 2)
    return items[start : start + PROBE_ROWS]


def part_comments(lines: list[str]) -> tuple[dict[int, str], dict[int, str]]:
    """The lines that hold cells and those that are comments, each by its number."""
    content, comments = {}, {}
    for number, line in enumerate(lines, start=1):
        if mark := COMMENT.match(line):
            comments[number] = line[mark.end() :]
        elif line.strip():
            content[number] = TRAILING_COMMENT.sub("", line)
    return content, comments


def split(lines: dict[int, str], separator: str) -> list[Row]:
    """The numbered lines that have a cell, as rows."""
    rows = (Row(number, _cells(line, separator)) for number, line in lines.items())
    return [row for row in rows if row.cells]


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader, [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(lines: list[str]) -> str:
    """The separator that leaves the most digits in cells that are numbers, two or more a line."""

    def digits_read(separator: str) -> int:
        numbers = (list(filter(is_number, _cells(line, separator))) for line in middle(lines))
        return sum(sum(map(str.isdigit, "".join(row))) for row in numbers if len(row) > 1)

    return max(SEPARATORS, key=digits_read)


def find_decimal_mark(body: list[Row], separator: str) -> str:
    """The point or the comma, whichever more cells need. Raises `BadInput` if that is unclear."""
    probe = [(line, cell) for line, cells in middle(body) for cell in cells]
    points, commas = (
        [(line, cell) for line, cell in probe if mark in cell and NUMBER[mark].fullmatch(cell)]
        for mark in ".,"
    )
    if separator == "," and not points and not commas:
        _check_whole_numbers(middle(body))
    if len(commas) <= len(points):
        return "."
    if separator != ";" and all(THOUSANDS.fullmatch(cell) for _, cell in commas):
        line, cell = commas[0]
        raise BadInput(
            f"the comma of '{cell}' in row {line} may mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    return ","


def _check_whole_numbers(rows: list[Row]) -> None:
    """Refuse cells such as 05, which are the ends of numbers cut at their decimal comma."""
    for line, cells in rows:
        if any(re.fullmatch(r"0\d+", cell) for cell in cells[1:]):
            raise BadInput(
                f"row {line} seems to have commas both between cells and as decimal marks. "
                "Put semicolons between the cells, or use decimal points."
            )
