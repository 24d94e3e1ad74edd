"""The report's list of matches not won, each with its reason and its command."""

from collections.abc import Sequence
from typing import NamedTuple

from ...game.endings import REASONS
from .. import text
from ..stats.rows import Row, case_name, grouped

# The page shares this many characters among all messages; results.csv holds more.
MESSAGE_CHARACTERS = 600_000
SHORTEST_MESSAGE = 60
LONGEST_MESSAGE = 4000


class Defeat(NamedTuple):
    match: str
    detail: str
    traceback: str
    command: str


class Group(NamedTuple):
    learner: str
    outcome: str
    reason: str
    meaning: str
    strict: bool
    defeats: list[Defeat]


def defeat_groups(rows: Sequence[Row], swept: Sequence[str]) -> list[Group]:
    """Losses and then voids, by learner and reason, with the non-strict ones apart."""
    unwon = [row for row in rows if row["outcome"] != "win"]
    unwon.sort(key=lambda row: (not row["strict"], row["outcome"]))
    room = min(max(MESSAGE_CHARACTERS // max(len(unwon), 1), SHORTEST_MESSAGE), LONGEST_MESSAGE)
    groups = grouped(unwon, lambda r: (r["learner"], r["outcome"], r["reason"], r["strict"]))
    return [
        Group(
            who,
            outcome,
            why,
            REASONS[why].meaning,
            strict,
            [_defeat(row, swept, room) for row in own],
        )
        for (who, outcome, why, strict), own in groups.items()
    ]


def _defeat(row: Row, swept: Sequence[str], room: int) -> Defeat:
    lines = [text.printable(line) for line in (row["message"] or "").strip().splitlines()]
    detail = lines[-1] if lines else ""
    if row["reason"] == "too-far" and row["hausdorff_low"] is not None:
        detail = f"At least {text.significant(row['hausdorff_low'] / row['eps'])} ε away. {detail}"
    if row["outcome"] == "loss" and row["eps"] < (row["eps_floor"] or 0):
        detail += f" ε is below the swapper's floor of {row['eps_floor']:.3g}."
    detail = text.shortened(detail.strip(), room)
    spare = room - len(detail)
    has_more = len(lines) > 1 and spare >= SHORTEST_MESSAGE
    return Defeat(
        f"{case_name(row, swept)} · {row['adversary']} · seed {row['seed']}",
        detail,
        text.shortened("\n".join(lines), spare) if has_more else "",
        row["command"] or "",
    )
