"""Compiled: polynomial cells cut by a region, halved until their lines can be trusted."""

import numpy as np

from ...geometry import Floats, Ints
from ...geometry.compiling import compiled
from .lines import ORDER, variable
from .screening import CUT, OUTSIDE, halve, longest, narrowed, side_of
from .slices import MOST_STOPS, slice_cell

# A segment's row: its cell, its piece of that cell, its weight, its axis, its length, its start.
CELL, PIECE, WEIGHT, AXIS, LENGTH, START = range(6)
# Room for each of three axes to be halved to the limit of floats.
DEEPEST = 150
# A cut that takes or leaves less than this share of a cell may have only grazed what is there.
SLIVER = 1 / 256
# Effort counts distances computed. A segment that is kept counts too, which bounds memory.
SEGMENT_EFFORT = 32


@compiled
def _mass(cell: Floats, d: int, m: int) -> float:
    """The integral of the cell's weight over [-1, 1]^d."""
    total = 0.0
    for term in range(ORDER**d):
        moment, digits = 1.0, term
        for _ in range(d):
            moment *= 0.0 if digits % ORDER % 2 else 2 / (digits % ORDER + 1)
            digits //= ORDER
        total += moment * cell[term * m + m - 1]
    return total


@compiled
def _arrange(cell: Floats, d: int, m: int, along: Floats, axes: Ints, out: Floats) -> None:
    """Copy the cell with its axes from the one most along the edge to the one most across it.

    The last d of the three `axes` are filled with that order.
    """
    for axis in range(d):
        rank = 3 - d
        for other in range(d):
            ahead = along[axis] - along[other]
            rank += ahead > 0 or (ahead == 0 and other < axis)
        axes[rank] = axis
    for term in range(ORDER**d):
        source, digits = 0, term
        for rank in range(2, 2 - d, -1):
            source += digits % ORDER * ORDER ** (d - 1 - axes[rank])
            digits //= ORDER
        for i in range(m):
            out[term * m + i] = cell[source * m + i]


@compiled
def _record(lines: Floats, cell: int, piece: int, d: int, axes: Ints, frame: Floats) -> None:
    """Rewrite the lines of a piece as segments of the unit cube."""
    for line in lines:
        outer, middle, start, end, weight = line[0], line[1], line[2], line[3], line[4]
        for rank in range(3 - d, 3):
            axis, place = axes[rank], outer if rank == 0 else middle if rank == 1 else start
            line[START + axis] = (frame[0, axis] + frame[1, axis] * place + 1) / 2
            weight *= frame[1, axis] / 2
        line[CELL], line[PIECE], line[WEIGHT] = cell, piece, weight * (end - start)
        line[AXIS], line[LENGTH] = axes[2], frame[1, axes[2]] * (end - start) / 2


@compiled
def cut_cells(
    coefficients: Floats,
    spreads: Floats,
    sides: Floats,
    rows: Ints,
    region: Floats,
    margin: float,
    slack: float,
    allowed: float,
    effort: float,
) -> tuple[Floats, Floats, float]:
    """Cut some rows of (c, terms, n + 1) cells, with (c, n) spreads and (c, d) sides.

    Returns each row's (side, mass, error), the segments inside the cut ones, and what is left of
    the `effort`, which is negative if it ran out. A piece may err by `allowed`. The mass of a
    row that is wholly inside is left to the caller.
    """
    d, size = sides.shape[1], coefficients.shape[1] * coefficients.shape[2]
    cells, frames = np.empty((DEEPEST, size)), np.empty((DEEPEST, 2, 3))
    work, scratch = np.empty((4, coefficients.shape[2])), np.empty((8, max(size, 64)))
    stops, along, axes = np.empty((2, MOST_STOPS, 3)), np.empty(3), np.empty(3, np.int64)
    results, segments = np.empty((len(rows), 3)), np.empty((256, START + 3))
    used, work[3, 0] = variable(0), 0.0
    for index in range(len(rows)):
        box = narrowed(
            coefficients[rows[index]], spreads[rows[index]], region, slack, cells[0], frames[0]
        )
        m, top = box.shape[1] + 1, variable(0)
        side = side_of(cells[0], d, box, margin, slack, work, along)[0]
        for i in range(m - 1):
            if box[1, i] - box[0, i] + margin <= slack:
                side = OUTSIDE
        results[index, 0], results[index, 1], results[index, 2] = side, 0.0, 0.0
        while top >= 0 and results[index, 0] == CUT and work[3, 0] < effort:
            side, beyond = side_of(cells[top], d, box, margin, slack, work, along)
            work[3, 0] += ORDER**d / 4
            if side == OUTSIDE:
                top -= 1
                continue
            _arrange(cells[top], d, m, along, axes, scratch[7])
            mass, outer, middle, count = slice_cell(
                scratch[7], d, box, margin, slack, work, scratch, stops, segments[used:]
            )
            scale, steepest = 1.0, along[axes[2]]
            for axis in range(d):
                scale *= frames[top, 1, axis] / 2
            error, axis = scale * (outer + middle), axes[0] if outer > middle else axes[1]
            whole = _mass(cells[top], d, m)
            if side == CUT and d > 1 and min(mass, whole - mass) < SLIVER * whole:
                # An island, or a lake, may lie between the lines.
                hidden = beyond / steepest / 2 if 8 * beyond < steepest else 1 / 16
                error, axis = (
                    error + scale * whole * hidden,
                    longest(sides[rows[index]], frames[top]),
                )
            if error > allowed and top < DEEPEST - 1:
                halve(cells, frames, top, axis, d, m)
                top += 1
            elif used + count > len(segments):
                segments = np.concatenate((segments, np.empty((used + count, START + 3))))
            else:
                _record(segments[used : used + count], index, used, d, axes, frames[top])
                results[index, 1] += scale * mass
                results[index, 2] += error
                used, top = used + count, top - 1
                work[3, 0] += SEGMENT_EFFORT * count
    return results, segments[:used], effort - work[3, 0]
