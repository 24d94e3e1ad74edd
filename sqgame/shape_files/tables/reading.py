"""Tables of numbers, as people, spreadsheets and programs save them."""

import re
from itertools import pairwise
from math import dist
from pathlib import Path

import numpy as np

from ...errors import BadInput
from .columns import MISSING, Table, axes_among, is_caption
from .dialects import SPACES, Layout, Row, find_layout, is_number, to_number

# A million points of a curve in R³ at full precision take 75 MB; real tables are far smaller.
MAX_ROWS = 1_000_000
# Characters in a row: room for a thousand coordinates, and within the csv module's own limit.
MAX_LINE = 100_000

# A spreadsheet's error, such as #N/A or #DIV/0!, is a missing number and not a comment.
HASH = r"#(?![A-Z]+(?:/0)?[!?]|N/?[AVD]\b)"
COMMENT = re.compile(rf'\s*"?(?:{HASH}|%|!|//)+')
TRAILING_COMMENT = re.compile(rf'(?<=\d)(?: *{HASH}(?!\d)|\s+(?:#\s|!|//))[^"]*$')
# In a first column of text, such a cell is a name or a colour, and not a comment.
HASHED_NAME = re.compile(r'"?#(?:\d+|[\da-fA-F]{6})"?[,;|\t]')
UNIT = re.compile(r"[\[(].*[\])]|-*")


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
    return Table(np.array(array, float), np.arange(1, len(array) + 1))


def read_text(path: Path) -> Table:
    """The table in a text file, without its titles, comments and empty rows."""
    lines = _read_lines(path)
    content = ["" if COMMENT.match(line) else TRAILING_COMMENT.sub("", line) for line in lines]
    named = [line if HASHED_NAME.match(line) else x for line, x in zip(lines, content, strict=True)]
    layout = find_layout(named)
    content = content if 0 in layout.numeric else named
    content = [_keep_point(line, x, layout) for line, x in zip(lines, content, strict=True)]
    above, body = _part_titles(layout.rows(content), layout)
    # A header proper is preferred to one in a comment.
    comments = [line[m.end() :] for line in lines[: body[0].line] if (m := COMMENT.match(line))]
    above = [row for line in comments for row in layout.dialect.rows([line])] + above
    names, doubts = _find_names(above, layout)
    cells = [(row.cells + [""] * layout.width)[: layout.width] for row in body]
    values = np.array([[to_number(cell, layout.mark) for cell in row] for row in cells])
    rows, padded = np.array([row.line for row in body]), layout.dialect.delimiter in "\t|"
    return Table(values, rows, names, cells, _shifted(body, layout) | doubts, padded)


def text_of(path: Path) -> str:
    """A file's text. Bytes that are not UTF-8 do no harm in names and comments."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if 10 * text.count("\0") > len(text):
        raise BadInput("it is not UTF-8 text. Save it as UTF-8.")
    return text


def _read_lines(path: Path) -> list[str]:
    text = text_of(path)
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


def _keep_point(line: str, cut: str, layout: Layout) -> str:
    """The line without its comment, unless that began in a text, as in `Gate 3 #b,1.5,2.5`."""

    def is_point(text: str) -> bool:
        return any({*row.numbers()} >= {*layout.numeric} for row in layout.dialect.rows([text]))

    return line if cut and cut != line and not is_point(cut) and is_point(line) else cut


def _part_titles(rows: list[Row], layout: Layout) -> tuple[list[Row], list[Row]]:
    """The rows above the points, and the points: the sound ones, and faulty ones beside them."""
    whole = {j for j, cell in enumerate(rows[len(rows) // 2].cells) if cell.isdigit()}

    def is_point(row: Row) -> bool:
        """A title may hold whole numbers, such as a count, or begin as a caption does."""
        held = [row.cells[j] for j in layout.numeric if j < len(row.cells)]
        found = [cell for cell in held if is_number(cell) or MISSING.fullmatch(cell)]
        if len(found) > 1 and len(row.cells) == layout.width:
            return True
        # Where the points are whole numbers too, a row that lacks only one is among them.
        full = max(layout.width - 1, 2) <= sum(map(bool, row.cells)) <= layout.width
        alike = full and len(found) >= max(len(layout.numeric) - 1, 1) and {*row.numbers()} <= whole
        return (alike or not all(map(str.isdigit, found))) and not is_caption(held)

    def first_sound(order: range) -> int:
        """The first row with all its numbers that does not stand alone among titles."""
        sound = (pair for pair in pairwise(order) if rows[pair[0]].numbers() == layout.numeric)
        return next((i for i, after in sound if is_point(rows[after])), order[0])

    first = first_sound(range(len(rows)))
    last = first_sound(range(first, len(rows))[::-1])
    while first and is_point(rows[first - 1]):
        first -= 1
    while last + 1 < len(rows) and is_point(rows[last + 1]):
        last += 1
    if _is_size(rows[first : last + 1], layout):
        return rows[:first], rows[first + 1 : last + 1]
    return rows[:first], rows[first : last + 1]


def _is_size(body: list[Row], layout: Layout) -> bool:
    """Whether the first row lies off the curve, and counts the points or numbers the columns."""
    top = [[to_number(row.cells[j], layout.mark) for j in row.numbers()] for row in body[:3]]
    labels, count = top[0], len(body) - 1
    if count < 2 or len(labels) < 2 or not all(map(float.is_integer, labels)):
        return False
    numbering = any(labels == list(range(start, start + len(labels))) for start in (0, 1))
    off = len(set(map(len, top))) > 1 or dist(top[0], top[1]) > 3 * dist(top[1], top[2])
    return off and (numbering or count in (labels[0], sum(labels)))


def _find_names(above: list[Row], layout: Layout) -> tuple[list[str], dict[int, str]]:
    """The headings, from the last row of words that is not units, and columns that they put in
    doubt. Headings that cannot be matched to the columns are empty."""
    width, texts = layout.width, sorted(set(range(layout.width)) - set(layout.numeric))
    for row in reversed(above):
        # A header typed by hand may have another separator than the rows, but so may a title.
        typed = re.split(r"[,;|\s]+", " ".join(row.cells).strip())
        if len(row.cells) < width == len(typed) and (axes := axes_among(typed)):
            return typed if len(axes) == width else [""] * width, {}
        words, names = list(filter(None, row.cells)), (row.cells + [""] * width)[:width]
        numeric = row.numbers() and not (len(row.cells) == width and axes_among(words))
        if numeric or all(map(UNIT.fullmatch, words)) or len(set(words)) < 2:
            continue
        if layout.dialect == SPACES and texts and 2 < len(words) < width:
            doubt = (
                f"its header has {len(words)} names and its rows have {width} cells, so a text "
                "seems to hold a space. Put the texts in quotes, or tabs or commas between cells."
            )
            return names, dict.fromkeys(range(texts[0] + 1, width), doubt)
        if len(row.cells) == width if layout.dialect.run else len(row.cells) > layout.numeric[-1]:
            if len(set(words)) == len(words) or axes_among(words):
                return names, {}
        elif axes_among(words):
            return [""] * width, {}
    return [], {}


def _shifted(body: list[Row], layout: Layout) -> dict[int, str]:
    """The columns that a row of another width may have moved: all but those up to its text."""
    doubts: dict[int, str] = {}
    for row in body:
        if len(row.cells) != layout.width and row.numbers() != layout.numeric:
            texts = (j for j, x in enumerate(row.cells) if x and not is_number(x))
            first = next((j + 1 for j in texts if j <= layout.width), 0)
            doubt = (
                f"row {row.line} has {len(row.cells)} cells where most rows have {layout.width}. "
                "Give every row the same columns, and quote any cell that holds the separator."
            )
            doubts = dict.fromkeys(range(first, layout.width), doubt) | doubts
    return doubts
