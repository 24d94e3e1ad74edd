"""Compiled: the weight of the part of a polynomial cell that lies in a region, line by line.

The cell has three axes: outer, middle and inner. Below three dimensions the first are trivial.
Each inner line is cut exactly. The other axes are first broken where the region's edge meets the
cell's own edges, so that the lines vary smoothly between breaks.
"""

import math

import numpy as np

from ...geometry import Floats
from ...geometry.compiling import compiled
from .lines import MOST_CROSSINGS, ORDER, crossings, fix_axis, variable, weight_between

# Kronrod's extension of the four-point Lobatto rule, exact to degree 9.
NODES = np.array([-1, -math.sqrt(2 / 3), -math.sqrt(0.2), 0, math.sqrt(0.2), math.sqrt(2 / 3), 1])
WEIGHTS = np.array([77, 432, 625, 672, 625, 432, 77]) / 1470
# Its terms of degrees 5 and 6. A kink cannot hide from both, and costs less than they come to.
NULL_RULES = np.linalg.inv(np.polynomial.legendre.legvander(NODES, 6))[5:] * [[0.06], [0.2]]
MOST_STOPS = (4 * MOST_CROSSINGS + 1) * len(NODES)


@compiled
def _stops(
    cell: Floats,
    edges: int,
    box: Floats,
    margin: float,
    slack: float,
    work: Floats,
    scratch: Floats,
    stops: Floats,
) -> int:
    """Fill `stops` with the (position, half-length of its stretch) of each node of the first axis.

    The cell has 2 or 4 `edges` along that axis, or 0 if the axis is trivial. Returns the count.
    """
    if edges == 0:
        stops[0, 0], stops[0, 1] = 0.0, 1 / WEIGHTS[0]
        return 1
    m = box.shape[1] + 1
    face, curve, found, breaks = scratch[0], scratch[1], scratch[2], scratch[3]
    order = variable(ORDER)
    breaks[0], breaks[1], count = -1.0, 1.0, 2
    for edge in range(edges):
        rows = ORDER if edges == 4 else 1
        fix_axis(cell, order, rows, ORDER * m, 2.0 * (edge // 2) - 1, face)
        fix_axis(face, order, order, m, 2.0 * (edge % 2) - 1, curve)
        for crossing in range(crossings(curve, box, margin, slack, work, found)[0]):
            place = count
            while breaks[place - 1] > found[crossing]:
                breaks[place] = breaks[place - 1]
                place -= 1
            breaks[place] = found[crossing]
            count += 1
    for stop in range((count - 1) * len(NODES)):
        start, end = breaks[stop // len(NODES)], breaks[stop // len(NODES) + 1]
        stops[stop, 0] = start + (end - start) * (NODES[stop % len(NODES)] + 1) / 2
        stops[stop, 1] = (end - start) / 2
    return (count - 1) * len(NODES)


@compiled
def _total(stops: Floats, count: int) -> tuple[float, float]:
    """The integral of the values in stops[:, 2], and its error."""
    total = error = odd = even = 0.0
    for stop in range(count):
        node, value = stop % len(NODES), stops[stop, 1] * stops[stop, 2]
        total += WEIGHTS[node] * value
        odd += NULL_RULES[0, node] * value
        even += NULL_RULES[1, node] * value
        if node == len(NODES) - 1:
            error += abs(odd) + abs(even)
            odd = even = 0.0
    return total, error


@compiled
def slice_cell(
    cell: Floats,
    d: int,
    box: Floats,
    margin: float,
    slack: float,
    work: Floats,
    scratch: Floats,
    stops: Floats,
    lines: Floats,
) -> tuple[float, float, float, int]:
    """The weight inside, the errors of the outer and middle axes, and the count of lines inside.

    As many as fit go into the rows of `lines`: outer and middle position, inner start and end,
    and the line's weight in the rule. `scratch` has seven long rows and `stops` two tables.
    """
    m = box.shape[1] + 1
    plane, curve, found = scratch[4], scratch[5], scratch[6]
    outer, middle = stops[0], stops[1]
    planes, rows = ORDER if d == 3 else 1, ORDER if d > 1 else 1
    count, middle_error = 0, 0.0
    outer_count = _stops(cell, 4 * (d == 3), box, margin, slack, work, scratch, outer)
    for a in range(outer_count):
        outer_weight = outer[a, 1] * WEIGHTS[a % len(NODES)]
        fix_axis(cell, variable(1), planes, rows * ORDER * m, outer[a, 0], plane)
        middle_count = _stops(plane, 2 * (d > 1), box, margin, slack, work, scratch, middle)
        for b in range(middle_count):
            fix_axis(plane, variable(1), rows, ORDER * m, middle[b, 0], curve)
            crossed, inside = crossings(curve, box, margin, slack, work, found)
            middle[b, 2] = 0.0
            for stretch in range(0 if inside else 1, crossed + 1, 2):
                start = found[stretch - 1] if stretch else -1.0
                end = found[stretch] if stretch < crossed else 1.0
                middle[b, 2] += weight_between(curve, m, start, end)
                if count < len(lines):
                    lines[count, 0], lines[count, 1] = outer[a, 0], middle[b, 0]
                    lines[count, 2], lines[count, 3] = start, end
                    lines[count, 4] = outer_weight * middle[b, 1] * WEIGHTS[b % len(NODES)]
                count += 1
        outer[a, 2], error = _total(middle, middle_count)
        middle_error += outer_weight * error
    total, outer_error = _total(outer, outer_count)
    return total, outer_error, middle_error, count
