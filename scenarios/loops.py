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
# Noise is averaged away over no more than this share of the curve's size.
MOST_JITTER = 0.04
# Rows at which the order is tested.
PROBES = 1000


class Loop(NamedTuple):
    """Distinct points in order round a closed curve."""

    points: Floats  # (m, n)
    rows: Ints  # (m,): where each stands in its file

    def steps(self) -> tuple[Floats, Floats]:
        """The (m,) lengths of the steps that leave the points, and the (m,) turns there."""
        steps = np.roll(self.points, -1, axis=0) - self.points
        lengths = np.linalg.norm(steps, axis=1)
        directions = steps / lengths[:, None]
        cosines = (directions * np.roll(directions, 1, axis=0)).sum(axis=1)
        return lengths, np.arccos(np.clip(cosines, -1, 1))


def closed_loop(points: Floats, rows: Ints) -> Floats:
    """The (m, n) points without repeats, and averaged where noise makes them step to and fro.

    Raises `BadInput` if they are open or out of order.
    """
    loop = _without_repeats(Loop(points, rows)) if len(points) > 1 else Loop(points, rows)
    if len(loop.points) < MIN_POINTS:
        raise BadInput(
            f"it has too few distinct points ({len(loop.points)}). Give {MIN_POINTS} or more."
        )
    loop = _without_jitter(loop)
    lengths, turns = loop.steps()
    if _shuffled(loop.points, lengths, turns):
        raise BadInput(
            "its points are in no order along a curve. List them in the order in which the curve "
            "passes them, or for a surface give a mesh with faces."
        )
    _check_closed(loop, lengths)
    _check_continuous(loop, lengths, turns)
    return loop.points


def _without_jitter(loop: Loop) -> Loop:
    """The least averaging after which no step goes backwards, or none if that would be much."""
    lengths, turns = loop.steps()
    backwards = np.minimum(turns, np.roll(turns, -1)) > np.pi / 2
    # One such step is a misplaced row, and sharp turns that stand alone are corners.
    if backwards.sum() < 2:
        return loop
    step = float(np.median(lengths[backwards]))
    while step <= MOST_JITTER * np.linalg.norm(np.ptp(loop.points, axis=0)):
        averaged = _averaged(loop, step)
        if len(averaged.points) >= MIN_POINTS and _is_steady(averaged):
            return averaged
        step *= 1.5
    return loop


def _is_steady(loop: Loop) -> bool:
    turns = loop.steps()[1]
    return bool(turns.max() <= REVERSAL and (turns > JUMP_TURN).mean() <= SHUFFLED_SHARE)


def _averaged(loop: Loop, step: float) -> Loop:
    """The means of runs of rows, joined in pairs until all are at least `step` apart."""
    (points, rows), counts, parity = loop, np.ones((len(loop.rows), 1)), 0
    while (short := np.linalg.norm(np.diff(points, axis=0), axis=1) < step).any():
        short[parity::2], parity = False, 1 - parity
        starts = np.flatnonzero(np.r_[True, ~short])
        sums, counts = np.add.reduceat(points * counts, starts), np.add.reduceat(counts, starts)
        points, rows = sums / counts, rows[starts]
    kept = slice(-1 if np.linalg.norm(points[-1] - points[0]) < step else None)
    return Loop(points[kept], rows[kept])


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
