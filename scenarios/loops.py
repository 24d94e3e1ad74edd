"""Checks that a table's points go once round a closed curve, in order."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sqgame.errors import BadInput
from sqgame.geometry import Floats, Ints

from .columns import MIN_POINTS

# Neighbours nearer than this share of the mean step are one point, written twice.
SAME_POINT = 1e-3
# A closing step this many times the longest other one is a gap.
OPEN_RATIO = 3.0
# A step this many times both its neighbours is a jump, unless the curve runs straight into it.
JUMP_RATIO = 5.0
JUMP_TURN = np.radians(45)
# A turn this sharp goes back the way it came. Shuffled points make one at every second row.
REVERSAL = np.radians(135)
SHUFFLED_SHARE = 0.2
# Rows at which the order is tested.
PROBES = 1000


class Loop(NamedTuple):
    """Distinct points in order round a closed curve."""

    points: Floats  # (m, n)
    rows: Ints  # (m,): where each stands in its file


def closed_loop(points: Floats, rows: Ints) -> Floats:
    """The (m, n) points without repeats. Raises `BadInput` if they are open or out of order."""
    loop = _without_repeats(Loop(points, rows)) if len(points) > 1 else Loop(points, rows)
    if len(loop.points) < MIN_POINTS:
        raise BadInput(
            f"it has too few distinct points ({len(loop.points)}). Give {MIN_POINTS} or more."
        )
    steps = np.roll(loop.points, -1, axis=0) - loop.points
    lengths = np.linalg.norm(steps, axis=1)
    directions = steps / lengths[:, None]
    turns = np.arccos(np.clip((directions * np.roll(directions, 1, axis=0)).sum(axis=1), -1, 1))
    if _shuffled(loop.points, lengths, turns):
        raise BadInput(
            "its points are in no order along a curve. List them in the order in which the curve "
            "passes them, or for a surface give a mesh with faces."
        )
    _check_closed(loop, lengths)
    _check_continuous(loop, lengths, turns)
    return loop.points


def _without_repeats(loop: Loop) -> Loop:
    lengths = np.linalg.norm(np.diff(loop.points, axis=0), axis=1)
    near = SAME_POINT * lengths.mean()
    kept = np.flatnonzero(np.r_[True, lengths > near])
    if len(kept) > 1 and np.linalg.norm(loop.points[kept[-1]] - loop.points[0]) <= near:
        kept = kept[:-1]
    return Loop(loop.points[kept], loop.rows[kept])


def _shuffled(points: Floats, lengths: Floats, turns: Floats) -> bool:
    """Whether many rows turn back, or are far nearer to another row than to those beside them."""
    probes = slice(None, None, 1 + len(points) // PROBES)
    nearest = KDTree(points).query(points[probes], k=2)[0][:, 1]
    beside = np.minimum(lengths, np.roll(lengths, 1))[probes]
    astray = (beside > 2 * nearest) & (turns[probes] > JUMP_TURN)
    return bool((astray | (turns[probes] > REVERSAL)).mean() > SHUFFLED_SHARE)


def _check_closed(loop: Loop, lengths: Floats) -> None:
    gap, longest = lengths[-1], lengths[:-1].max()
    if gap > OPEN_RATIO * longest:
        raise BadInput(
            f"the curve is open: its last point (row {loop.rows[-1]}) is {gap:.3g} from its first, "
            f"and no other step is over {longest:.3g}. Give points all the way round a closed "
            "curve. If a column is not a coordinate, leave it out with --columns."
        )


def _check_continuous(loop: Loop, lengths: Floats, turns: Floats) -> None:
    """`turns[i]` is the angle at point i, and `lengths[i]` the step that leaves it."""
    if (back := np.flatnonzero(turns > REVERSAL)).size:
        raise BadInput(
            f"the curve doubles back at row {loop.rows[back[0]]}. Correct or delete that point. "
            "The rows must go round a curve without cusps exactly once, in order."
        )
    long = lengths > JUMP_RATIO * np.maximum(np.roll(lengths, 1), np.roll(lengths, -1))
    if (jumps := np.flatnonzero(long & (np.maximum(turns, np.roll(turns, -1)) > JUMP_TURN))).size:
        start, end = loop.rows[jumps[0]], np.roll(loop.rows, -1)[jumps[0]]
        raise BadInput(
            f"the curve jumps by {lengths[jumps[0]]:.3g} from row {start} to row {end}, so it is "
            "open there or has several pieces. Give one closed curve, with points all along it."
        )
