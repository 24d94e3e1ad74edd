"""A match as one flat row: what was scheduled, joined to what the referee found."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from ..game.result import SCALARS, Result
from ..loading.settings import SCENARIO_KEYS

Row: TypeAlias = dict[str, Any]

COLUMNS = (
    *("scenario", "learner", "adversary", "seed", "shape", *SCENARIO_KEYS, "d", *SCALARS),
    *("hausdorff_low", "hausdorff_high", "betti", "strict", "command", "fit_distance"),
)


@dataclass(frozen=True)
class Played:
    """A match's half of a row, and perhaps its picture's arrays as the bytes of an `.npz` file.

    It is not `final` if the fault lay with the worker, in which case the next run plays it again.
    """

    fields: Row
    view: bytes | None = None
    final: bool = True


def result_fields(result: Result) -> Row:
    """The columns that the referee fills in."""
    low, high = result.hausdorff or (None, None)
    return {name: getattr(result, name) for name in SCALARS} | {
        "hausdorff_low": low,
        "hausdorff_high": high,
        "betti": None if result.betti is None else ",".join(map(str, result.betti)),
        "fit_distance": result.fit_distance,
    }


def joined(labels: Row, fields: Row) -> Row:
    """A whole row, with its columns in order."""
    both = labels | fields
    return {column: both.get(column) for column in COLUMNS}
