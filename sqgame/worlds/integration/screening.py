"""Compiled: telling on which side of a region's edge a polynomial cell lies, halving it if need be.

A cell is a flat array of (ORDER,) * d + (m,) coefficients over [-1, 1]^d, as in `lines`.
"""

import math

import numpy as np

from ...geometry import Bools, Floats, Ints
from ...geometry.compiling import compiled
from .lines import ORDER, signed_distance, variable

OUTSIDE, CUT, INSIDE = 0, 1, 2
# A screening gives up on a cell after this many halvings, and leaves the region to be cut.
PATIENCE = 40
# HALVES[side, i, j] is the coefficient of t^i in ((t ∓ 1)/2)^j.
HALVES = np.array(
    [
        [[math.comb(j, i) * sign ** (j + i) / 2**j for j in range(ORDER)] for i in range(ORDER)]
        for sign in (-1, 1)
    ]
)


@compiled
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


@compiled(fastmath=True)
def side_of(
    cell: Floats, d: int, box: Floats, margin: float, slack: float, work: Floats, along: Floats
) -> tuple[int, float]:
    """The side of the edge that the cell is on, or CUT if that is not certain, and how far the
    cell might reach into the side that its centre is not on.

    Fills `along` with how fast the distance changes along each axis.
    """
    m, point, normal, curved = box.shape[1] + 1, work[0], work[1], work[2]
    if m == 1:
        return INSIDE, 0.0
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


@compiled(fastmath=True)
def halve(cells: Floats, frames: Floats, top: int, axis: int, d: int, m: int) -> None:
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


@compiled
def narrowed(
    cell: Floats, spread: Floats, box: Floats, slack: float, out: Floats, frame: Floats
) -> Floats:
    """Copy the (terms, n + 1) cell without the coordinates that stay within their bounds.

    Resets the `frame`, and returns the box in the coordinates that are left.
    """
    for axis in range(3):
        frame[0, axis], frame[1, axis] = 0.0, 1.0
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


@compiled
def screen(
    coefficients: Floats,
    spreads: Floats,
    sides: Floats,
    centres: Floats,
    radii: Floats,
    boxes: Floats,
    margins: Floats,
    slack: float,
    missing: Bools,
) -> None:
    """Clear `missing` for each of the (b, 2, n) boxes unless it certainly misses all the cells."""
    d = sides.shape[1]
    cells = np.empty((PATIENCE + 1, coefficients.shape[1] * coefficients.shape[2]))
    frames, work = np.empty((PATIENCE + 1, 2, 3)), np.empty((4, coefficients.shape[2]))
    along = np.empty(3)
    for index in range(len(boxes)):
        for row in touching(centres, radii, boxes[index], margins[index]):
            if not missing[index]:
                break
            box = narrowed(
                coefficients[row], spreads[row], boxes[index], slack, cells[0], frames[0]
            )
            top = halvings = variable(0)
            while top >= 0:
                side, _ = side_of(cells[top], d, box, margins[index], slack, work, along)
                if side == OUTSIDE:
                    top -= 1
                elif side == INSIDE or halvings == PATIENCE:
                    missing[index] = False
                    break
                else:
                    halve(cells, frames, top, longest(sides[row], frames[top]), d, box.shape[1] + 1)
                    top, halvings = top + 1, halvings + 1


@compiled
def longest(sides: Floats, frame: Floats) -> int:
    """The longest axis of a part of a cell."""
    best = 0
    for axis in range(len(sides)):
        if sides[axis] * frame[1, axis] > sides[best] * frame[1, best]:
            best = axis
    return best
