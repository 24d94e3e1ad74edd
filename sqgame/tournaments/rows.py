"""A match as one flat row, which names no folder of this machine, since people publish rows."""

import os
import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..game.result import FIELDS, Result
from ..keys import KEYS
from ..reporting import text

# Ample for a traceback, and far below the field size at which CSV readers give up.
MESSAGE_LENGTH = 10_000

_FRAME = re.compile(r'(?<=File ")/[^"\n]*/(?=[^/"\n]+/[^/"\n]+", line )')


def portable(path: str) -> str:
    """`path` from the working folder or else from the home folder, if it lies in one."""
    for folder, short in _shorthands().items():
        if path.startswith(folder):
            return short + path.removeprefix(folder)
    return path


def publishable(message: str) -> str:
    """A match's message with short paths, no control characters, and a bounded length."""
    for folder, short in _shorthands().items():
        message = re.sub(rf"(?<![\w./-]){re.escape(folder)}", short, message)
    lines = text.shortened(_FRAME.sub("", message), MESSAGE_LENGTH).splitlines()
    return "\n".join(map(text.printable, lines))


def _shorthands() -> dict[str, str]:
    """Folders with their short names, the deeper first."""
    folders = {os.path.expanduser("~"): "~/", os.getcwd(): "./"}
    return {f"{folder}/": folders[folder] for folder in sorted(folders, key=len, reverse=True)}


Row: TypeAlias = dict[str, Any]

_LATER_KEYS = ("fit",)
_FIRST_KEYS = [key for key in KEYS if key not in _LATER_KEYS]
_LABELS = ("scenario", "learner", "adversary", "seed", "shape", *_FIRST_KEYS, "d")
_RESULTS = [name for name in FIELDS if name not in (*_LABELS, "rules")]
# The order is that of the first release, and later fields and keys come last.
_SPLIT, _LATER = _RESULTS.index("hausdorff"), _RESULTS.index("fit_distance")
COLUMNS = (
    *(*_LABELS, *_RESULTS[:_SPLIT], "hausdorff_low", "hausdorff_high"),
    *(*_RESULTS[_SPLIT + 1 : _LATER], "strict", "command", *_RESULTS[_LATER:], *_LATER_KEYS),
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
    return {name: getattr(result, name) for name in _RESULTS if name in COLUMNS} | {
        "hausdorff_low": low,
        "hausdorff_high": high,
        "betti": None if result.betti is None else ",".join(map(str, result.betti)),
    }


def joined(labels: Row, fields: Row) -> Row:
    """A whole row, with its columns in order."""
    both = labels | fields
    return {column: both.get(column) for column in COLUMNS}
