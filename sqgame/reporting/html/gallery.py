"""Choosing the matches that the page shows in 3D, and packing their views for its script."""

import base64
import json
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from numpy.typing import NDArray

from .. import text
from ..scene3d.scenes import SHOWN_NOTES, Shown, scale_labels, scale_top
from ..stats.rows import Row, case_name

Views = Mapping[int, Mapping[str, NDArray[Any]]]


def gallery(
    rows: Sequence[Row], views: Views, swept: Sequence[str], best: str, room: int
) -> list[dict[str, Any]]:
    """As many views as fit in `room` bytes, as plain data, led by a win of the `best` learner."""
    chosen: dict[int, dict[str, Any]] = {}
    for index in _most_varied_first(rows, [i for i in views if views[i]], best):
        packed = _packed(rows[index], views[index], swept)
        if (size := len(json.dumps(packed))) <= room:
            chosen[index] = packed
            room -= size
    # A surface makes the better first sight.
    order = sorted(chosen, key=lambda i: (*_standing(rows[i], best), rows[i]["d"] != 2, i))
    return [chosen[index] for index in order]


def _standing(row: Row, best: str) -> tuple[bool, bool, bool]:
    return row["learner"] != best, row["outcome"] != "win", not row["strict"]


def _most_varied_first(rows: Sequence[Row], indices: Sequence[int], best: str) -> list[int]:
    """One match for each scenario, learner and outcome, then a second of each, and so on."""
    kinds: dict[tuple[str, ...], list[int]] = {}
    for index in sorted(indices, key=lambda i: (*_standing(rows[i], best), i)):
        row = rows[index]
        kinds.setdefault((row["scenario"], row["learner"], row["outcome"]), []).append(index)
    return [index for turn in zip_longest(*kinds.values()) for index in turn if index is not None]


def _packed(row: Row, view: Mapping[str, NDArray[Any]], swept: Sequence[str]) -> dict[str, Any]:
    facts = [
        f"Distance {text.significant(row['hausdorff_high'] / row['eps'])} ε",
        text.counted(row["queries"], "query", "queries"),
        text.counted(row["vertices"], "vertex", "vertices"),
        f"Betti numbers {row['betti']}" if row["betti"] else "",
        SHOWN_NOTES[Shown(int(view["shown"]))],
        "drawn coarser" if view["coarse"] else "",
    ]
    top = scale_top(row["hausdorff_high"] / row["eps"])
    return {
        "top": top,
        "labels": scale_labels(top),
        "title": f"{case_name(row, swept)} · {row['learner']} against {row['adversary']} · "
        f"seed {row['seed']} · {row['outcome']}",
        "facts": " · ".join(filter(None, facts)),
        "command": row["command"] or "",
        "arrays": {
            name: {
                "type": array.dtype.name,
                "width": array.shape[-1],
                "data": base64.b64encode(array.tobytes()).decode(),
            }
            for name, array in view.items()
            if array.ndim
        },
    }
