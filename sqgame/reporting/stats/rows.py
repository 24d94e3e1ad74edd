"""A tournament's rows, one flat mapping a match, and the ways to group them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

Row: TypeAlias = Mapping[str, Any]
Key = TypeVar("Key", bound=Hashable)

SYMBOLS = {"eps": "ε", "tau": "τ", "ambient": "n"}


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    """The rows under each value of `key`, in order of first appearance."""
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def by(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    """The rows under each value of one column."""
    return grouped(rows, lambda row: row[column])


def split_by_strictness(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The matches against strict adversaries, and those against the others."""
    return [row for row in rows if row["strict"]], [row for row in rows if not row["strict"]]


def won(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["outcome"] == "win"]


def decided(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["outcome"] != "void"]


def error_ratios(rows: Iterable[Row]) -> list[float]:
    """The upper bound on the Hausdorff distance, over ε, in each decided match that has one."""
    scored = (row for row in decided(rows) if row["hausdorff_high"] is not None)
    return [row["hausdorff_high"] / row["eps"] for row in scored]


def setting_text(value: object) -> str:
    if value is None:
        return "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def case_name(row: Row, swept: Sequence[str]) -> str:
    """The scenario with its swept settings, as in 'torus, n = 16'."""
    settings = (f"{SYMBOLS.get(key, key)} = {setting_text(row[key])}" for key in swept)
    return ", ".join([row["scenario"], *settings])
