"""Numbers for people to read, and users' text made inert for each place that it goes."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterable, Sequence

MISSING = "–"

_FORMULA_STARTS = ("=", "+", "-", "@")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's \\ or a rule, these two would be read as its options.
        "[": "{[}",
        "*": "{*}",
        "`": r"\textasciigrave{}",
        "–": "--",
        "×": r"$\times$",
        "ε": r"$\varepsilon$",
        "τ": r"$\tau$",
        "σ": r"$\sigma$",
        "ρ": r"$\rho$",
    }
)


def printable(text: str) -> str:
    """One line, with control characters such as a terminal's escapes spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shortened(text: str, length: int) -> str:
    """`text` cut in the middle: names differ at their ends, and tracebacks end in the cause."""
    if len(text) <= length:
        return text
    head = length // 3
    return f"{text[:head]}…{text[head + 1 - length :]}"


def wrapped(name: str, width: int) -> str:
    """A name on several lines, broken for choice before an agent's parameters."""
    parts = [name] if len(name) <= width else name.replace("[", "\n[", 1).splitlines()
    return "\n".join(line for part in parts for line in textwrap.wrap(part, width))


def latex(text: str) -> str:
    """LaTeX source that prints `text`."""
    # Two hyphens would join into a dash.
    return "-{}".join(part.translate(_LATEX) for part in re.split("-(?=-)", printable(text)))


def encoded(text: str) -> bytes:
    """UTF-8, with the lone surrogates of undecodable file names spelt out."""
    return text.encode(errors="backslashreplace")


def csv_text(header: Sequence[str], lines: Iterable[Iterable[object]]) -> str:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe in front."""
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, line) for line in lines)
    return stream.getvalue()


def _inert(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return "'" + value
    return value


def percent(share: float) -> str:
    """A whole percentage, with decimals only where rounding would claim none or all."""
    gap = round(100 * min(share, 1 - share), 9)
    decimals = math.ceil(-math.log10(gap)) if 0 < gap < 1 else 0
    return f"{share:.{decimals}%}"


def percent_range(low: float, high: float) -> str:
    return f"{percent(low)[:-1]}–{percent(high)}"


def whole(number: float) -> str:
    return f"{number:,.0f}"


def significant(number: float) -> str:
    """Three figures, or the whole number where that is longer."""
    return whole(number) if 100 <= number < 1e9 else f"{number:.3g}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.2g}"


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
