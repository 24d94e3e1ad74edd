"""Compiled: polynomial cells cut by a region, halved until their lines can be trusted.

A cell is a flat array of (ORDER,) * d + (m,) coefficients over [-1, 1]^d, as in `lines`.
"""

import math

import numpy as np
from numba import njit

from ...geometry import Floats, Ints
from .lines import ORDER, signed_distance
from .slices import MOST_STOPS, slice_cell

OUTSIDE, CUT, INSIDE = 0, 1, 2
# A segment's row: its cell, its piece of that cell, its weight, its axis, its length, its start.
CELL, PIECE, WEIGHT, AXIS, LENGTH, START = range(6)
# Room for each of three axes to be halved to the limit of floats.
DEEPEST = 150
# A cut that takes or leaves less than this share of a cell may have only grazed what is there.
SLIVER = 1 / 256
# Effort counts distances computed. A segment that is kept counts too, which bounds memory.
SEGMENT_EFFORT = 32
# HALVES[side, i, j] is the coefficient of t^i in ((t ∓ 1)/2)^j.
HALVES = np.array(
    [
        [[math.comb(j, i) * sign ** (j + i) / 2**j for j in range(ORDER)] for i in range(ORDER)]
        for sign in (-1, 1)
    ]
)


@njit(cache=True)
def touching(centres: Floats, radii: Floats, box: Floats, margin: float) -> Ints:
    """Which of the balls with (c, n) centres meet the region."""
    rows, count = np.empty(len(radii), np.int64), 0
    for row in range(len(radii)):
        room = (radii[row] + margin) ** 2
        for i in range(box.shape[1]):
            room -= max(max(box[0, i] - centres[row, i], centres[row, i] - box[1, i]), 0.0) ** 2
            if room < 0:
                break
        if room >= 0:
            rows[count] = row
            count += 1
    return rows[:count]


@njit(cache=True, fastmath=True)
def _side(
    cell: Floats, d: int, box: Floats, margin: float, slack: float, work: Floats, along: Floats
) -> tuple[int, float]:
    """The side of the edge that the cell is on, or CUT if that is not certain, and how far the
    cell might reach into the side that its centre is not on.

    Fills `along` with how fast the distance changes along each axis.
    """
    m, point, normal, curved = box.shape[1] + 1, work[0], work[1], work[2]
    least = central = signed_distance(cell, box, margin, normal)
    for i in range(m):
        curved[i] = 0.0
    axis, linear = d - 1, 1
    for term in range(1, ORDER**d):
        row, change = cell[term * m :], 0.0
        for i in range(m - 1):
            change += normal[i] * row[i]
        if term == linear:
            along[axis] = abs(change)
            axis, linear = axis - 1, linear * ORDER
        else:
            for i in range(m - 1):
                curved[i] += abs(row[i])
        least -= abs(change)
    if least > -slack:
        return OUTSIDE, 0.0
    # A convex function is greatest at a corner. The corners are those of the cell's linear part.
    squares = 0.0
    for i in range(m - 1):
        squares += curved[i] ** 2
    most = central
    for corner in range(2**d):
        for i in range(m - 1):
            point[i] = cell[i]
            for axis in range(d):
                point[i] += (2 * (corner >> axis & 1) - 1) * cell[ORDER**axis * m + i]
        most = max(most, signed_distance(point, box, margin, normal) + math.sqrt(squares))
    return CUT if most > slack else INSIDE, -least if central > 0 else most


@njit(cache=True)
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


@njit(cache=True, fastmath=True)
def _halve(cells: Floats, frames: Floats, top: int, axis: int, d: int, m: int) -> None:
    """Replace the cell on top of the stack by its halves. A frame is a centre and half-widths."""
    after = ORDER ** (d - 1 - axis) * m
    for side in range(1, -1, -1):
        for block in range(ORDER**axis):
            for i in range(ORDER):
                into = cells[top + side, (block * ORDER + i) * after :]
                for j in range(i, ORDER):
                    row, factor = cells[top, (block * ORDER + j) * after :], HALVES[side, i, j]
                    for e in range(after):
                        into[e] = factor * row[e] + (into[e] if j > i else 0.0)
        for other in range(d):
            half = frames[top, 1, other] / (2 if other == axis else 1)
            shift = (2 * side - 1) * half if other == axis else 0.0
            frames[top + side, 0, other] = frames[top, 0, other] + shift
            frames[top + side, 1, other] = half


@njit(cache=True)
def _narrowed(cell: Floats, spread: Floats, box: Floats, slack: float, out: Floats) -> Floats:
    """Copy the (terms, n + 1) cell without the coordinates that stay within their bounds.

    Returns the box in the coordinates that are left.
    """
    n = box.shape[1]
    kept, count = np.empty(n + 1, np.int64), 0
    for i in range(n):
        if spread[i] > min(cell[0, i] - box[0, i], box[1, i] - cell[0, i]) + slack:
            kept[count] = i
            count += 1
    kept[count] = n
    narrow = np.empty((2, count))
    for i in range(count):
        narrow[0, i], narrow[1, i] = box[0, kept[i]], box[1, kept[i]]
    for term in range(len(cell)):
        for i in range(count + 1):
            out[term * (count + 1) + i] = cell[term, kept[i]]
    return narrow


@njit(cache=True)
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


@njit(cache=True)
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


@njit(cache=True)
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
    used, work[3, 0] = np.int64(0), 0.0
    for index in range(len(rows)):
        box = _narrowed(coefficients[rows[index]], spreads[rows[index]], region, slack, cells[0])
        m, top = box.shape[1] + 1, np.int64(0)
        side = _side(cells[0], d, box, margin, slack, work, along)[0] if m > 1 else INSIDE
        for i in range(m - 1):
            if box[1, i] - box[0, i] + margin <= slack:
                side = OUTSIDE
        results[index, 0], results[index, 1], results[index, 2] = side, 0.0, 0.0
        for axis in range(d):
            frames[0, 0, axis], frames[0, 1, axis] = 0.0, 1.0
        while top >= 0 and results[index, 0] == CUT and work[3, 0] < effort:
            side, beyond = _side(cells[top], d, box, margin, slack, work, along)
            work[3, 0] += ORDER**d / 4
            if side == OUTSIDE:
                top -= 1
                continue
            _arrange(cells[top], d, m, along, axes, scratch[7])
            mass, outer, middle, count = slice_cell(
                scratch[7], d, box, margin, slack, work, scratch, stops, segments[used:]
            )
            scale, longest, steepest = 1.0, 0, along[axes[2]]
            for axis in range(d):
                scale *= frames[top, 1, axis] / 2
                length = sides[rows[index], axis] * frames[top, 1, axis]
                if length > sides[rows[index], longest] * frames[top, 1, longest]:
                    longest = axis
            error, axis = scale * (outer + middle), axes[0] if outer > middle else axes[1]
            whole = _mass(cells[top], d, m)
            if side == CUT and d > 1 and min(mass, whole - mass) < SLIVER * whole:
                # An island, or a lake, may lie between the lines.
                hidden = beyond / steepest / 2 if 8 * beyond < steepest else 1 / 16
                error, axis = error + scale * whole * hidden, longest
            if error > allowed and top < DEEPEST - 1:
                _halve(cells, frames, top, axis, d, m)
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
