"""Compiled evaluation of polynomial patches, and Newton's method across them.

Parameters t lie in [−1, 1]³, with the axes past d unused. A jet is a (4, channels) array: the
value at t, then the derivative along each axis. Its first n channels are coordinates, and channel
n is the density unless that is uniform. `polynomials.pack` lays out `terms` and `lengths`.
"""

from typing import TypeAlias

import numpy as np
from numba import njit

from ..geometry import Floats, Ints

Four: TypeAlias = tuple[float, float, float, float]
Three: TypeAlias = tuple[float, float, float]

# Fused multiply-adds halve the cost of Horner's rule, and nothing is reordered.
kernel = njit(cache=True, error_model="numpy", fastmath={"contract"}, no_cfunc_wrapper=True)
inner = njit(
    error_model="numpy", fastmath={"contract"}, no_cpython_wrapper=True, no_cfunc_wrapper=True
)

# Doors along each axis of a face: enough that Newton converges from the nearest.
DOORS = 3
# A patch answers for parameters this far past its faces, which covers the cracks between fits.
SLACK = 1e-6
# Trial points may stray this far past a face, where the polynomial still follows the shape.
STRAY = 0.3
# Newton steps and hops together. A spline through a dense table takes many hops between nodes.
STEPS = 60
# A Gram determinant below this share of its trace to the power d marks a pole of the chart.
SINGULAR = 1e-15
# An axis whose speed in t is below this share of its patch's side is circling a pole.
NEAR_POLE = 0.05


@inner
def _horner(high: Four, t: float, low: Four) -> Four:
    return high[0] * t + low[0], high[1] * t + low[1], high[2] * t + low[2], high[3] * t + low[3]


@inner
def evaluate(terms: Floats, lengths: Ints, patch: int, t: Three, jet: Floats) -> None:
    """Fill `jet` by Horner's rule, on four channels at once so that they stay in registers."""
    zero = (0.0, 0.0, 0.0, 0.0)
    for block in range(terms.shape[1]):
        term = np.uint64(0)
        value = along0 = along1 = along2 = zero
        for k in range(lengths.shape[0]):
            plane = plane0 = plane1 = zero
            for j in range(lengths.shape[1]):
                if lengths[k, j] == 0:
                    continue
                line = line0 = zero
                for _ in range(lengths[k, j]):
                    line0 = _horner(line0, t[0], line)
                    coefficient = (
                        terms[patch, block, term, 0],
                        terms[patch, block, term, 1],
                        terms[patch, block, term, 2],
                        terms[patch, block, term, 3],
                    )
                    line = _horner(line, t[0], coefficient)
                    term += np.uint64(1)
                plane1 = _horner(plane1, t[1], plane)
                plane0 = _horner(plane0, t[1], line0)
                plane = _horner(plane, t[1], line)
            along2 = _horner(along2, t[2], value)
            along1 = _horner(along1, t[2], plane1)
            along0 = _horner(along0, t[2], plane0)
            value = _horner(value, t[2], plane)
        for lane in range(4):
            channel = 4 * block + lane
            jet[0, channel], jet[1, channel] = value[lane], along0[lane]
            jet[2, channel], jet[3, channel] = along1[lane], along2[lane]


@inner
def _dot(a: Three, b: Three) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner
def _cross(a: Three, b: Three) -> Three:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def _plus(a: Three, scale: float, b: Three) -> Three:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@inner
def _solve(a: Three, b: Three, c: Three, right: Three) -> tuple[Three, float]:
    """The solution and the determinant of the system with columns a, b and c."""
    across = _cross(b, c)
    determinant = _dot(a, across)
    turned = _cross(a, right)
    scale = 1 / determinant
    solution = _dot(right, across) * scale, _dot(c, turned) * scale, -_dot(b, turned) * scale
    return solution, determinant


@inner
def _gram(jet: Floats, d: int, n: int) -> tuple[Three, Three, Three, float]:
    """The columns of JJᵀ, padded with the identity, and the determinant that marks a pole."""
    a = b = c = (0.0, 0.0, 0.0)
    for channel in range(n):
        slopes = jet[1, channel], jet[2, channel], jet[3, channel]
        a, b = _plus(a, slopes[0], slopes), _plus(b, slopes[1], slopes)
        c = _plus(c, slopes[2], slopes)
    trace = a[0] + b[1] + c[2]
    least = SINGULAR * trace * (trace if d > 1 else 1.0) * (trace if d > 2 else 1.0)
    return a, (b[0], b[1] + (d < 2), b[2]), (c[0], c[1], c[2] + (d < 3)), least


@inner
def _stiffen(a: Three, b: Three, c: Three, ridge: float, axes: Three) -> tuple[Three, Three, Three]:
    """The matrix with columns a, b and c, plus `ridge` times `axes` on its diagonal."""
    return (
        (a[0] + ridge * axes[0], a[1], a[2]),
        (b[0], b[1] + ridge * axes[1], b[2]),
        (c[0], c[1], c[2] + ridge * axes[2]),
    )


@inner
def _clip(t: Three, limit: float) -> Three:
    return (
        min(max(t[0], -limit), limit),
        min(max(t[1], -limit), limit),
        min(max(t[2], -limit), limit),
    )


@inner
def _largest(t: Three) -> float:
    return max(abs(t[0]), abs(t[1]), abs(t[2]))


@inner
def _advance(doors: Floats, d: int, patch: int, t: Three, step: Three) -> tuple[int, Three]:
    """Take a step, going through a door once the overshoot is more than the step's own error."""
    t = _plus(t, 1.0, step)
    farthest = _largest(t)
    if not farthest - 1 > max(SLACK, STRAY * min(_dot(step, step), 1.0)):
        return patch, t
    face = door = 0
    for axis in range(d):
        if abs(t[axis]) == farthest:
            face = 2 * axis + (t[axis] > 0)
    t = _clip(t, 1 - SLACK)
    for axis in range(d):
        if axis != face // 2:
            door = DOORS * door + int((t[axis] + 1) * DOORS / 2)
    beyond = doors[patch, face, door, 1], doors[patch, face, door, 2], doors[patch, face, door, 3]
    return int(doors[patch, face, door, 0]), beyond


@kernel
def map_points(
    terms: Floats,
    lengths: Ints,
    uniform: bool,
    patches: Ints,
    u: Floats,
    jet: Floats,
    points: Floats,
    jacobians: Floats,
    weights: Floats,
) -> None:
    """Fill the last three as `World.at` does, with weights not yet normalised."""
    m, d, n = jacobians.shape
    for i in range(m):
        t = 2 * u[i, 0] - 1, 2 * u[i, min(1, d - 1)] - 1, 2 * u[i, d - 1] - 1
        evaluate(terms, lengths, patches[i], t, jet)
        for channel in range(n):
            points[i, channel] = jet[0, channel]
            for axis in range(d):
                jacobians[i, axis, channel] = 2 * jet[axis + 1, channel]
        a, b, c, _ = _gram(jet, d, n)
        element = (1 << d) * np.sqrt(abs(_dot(a, _cross(b, c))))
        weights[i] = element if uniform else element * jet[0, n]


@kernel
def graph_points(
    terms: Floats,
    lengths: Ints,
    uniform: bool,
    doors: Floats,
    tolerance: float,
    starts: Floats,
    feet: Floats,
    planes: Floats,
    offsets: Floats,
    jet: Floats,
    points: Floats,
    weights: Floats,
) -> None:
    """Fill the last two as `World.graph` does, with a NaN weight where Newton fails.

    Each foot begins at its row of `starts`, a patch and t, and each node at the one before.
    """
    _, d, n = planes.shape
    second, third = min(1, d - 1), d - 1
    has_second, has_third = 1.0 * (d > 1), 1.0 * (d > 2)
    for i in range(len(feet)):
        lost, stale = True, True
        patch, t = 0, (0.0, 0.0, 0.0)
        for node in range(offsets.shape[1]):
            if lost:
                patch, t = int(starts[i, 0]), (starts[i, 1], starts[i, 2], starts[i, 3])
                stale = True
            lost = True
            weights[i, node] = np.nan
            for _ in range(STEPS):
                if stale:
                    evaluate(terms, lengths, patch, t, jet)
                a, b, c = (0.0, 0.0, 0.0), (0.0, 1 - has_second, 0.0), (0.0, 0.0, 1 - has_third)
                miss = (
                    offsets[i, node, 0],
                    offsets[i, node, second] * has_second,
                    offsets[i, node, third] * has_third,
                )
                for channel in range(n):
                    axes = (
                        planes[i, 0, channel],
                        planes[i, second, channel] * has_second,
                        planes[i, third, channel] * has_third,
                    )
                    miss = _plus(miss, feet[i, channel] - jet[0, channel], axes)
                    a, b = _plus(a, jet[1, channel], axes), _plus(b, jet[2, channel], axes)
                    c = _plus(c, jet[3, channel], axes)
                step, determinant = _solve(a, b, c, miss)
                if _dot(miss, miss) < tolerance * tolerance and _largest(t) <= 1 + 2 * SLACK:
                    a, b, c, least = _gram(jet, d, n)
                    square = _dot(a, _cross(b, c))
                    lost, stale = not square > least, False
                    if not lost:
                        for channel in range(n):
                            slopes = jet[1, channel], jet[2, channel], jet[3, channel]
                            points[i, node, channel] = jet[0, channel] + _dot(step, slopes)
                        density = 1.0 if uniform else jet[0, n]
                        weights[i, node] = density * np.sqrt(square) / abs(determinant)
                    break
                if not _dot(step, step) < np.inf:
                    break
                patch, t = _advance(doors, d, patch, t, step)
                stale = True


@kernel
def descend(
    terms: Floats,
    lengths: Ints,
    doors: Floats,
    sides: Floats,
    tolerance: float,
    targets: Floats,
    jets: Floats,
    places: Floats,
    settled: Floats,
) -> None:
    """Move each row of `places`, a patch and t, to a foot of its target, by Newton's method.

    With no doors a place stays in its patch. `settled` is set to 1 where a foot was reached,
    and any other place ends at the nearest point that it passed.
    """
    d, n = sides.shape[1], targets.shape[1]
    jet, nudged = jets[0], jets[1]
    for i in range(len(targets)):
        patch, t = int(places[i, 0]), (places[i, 1], places[i, 2], places[i, 3])
        best, least_gap = (patch, t), np.inf
        for _ in range(STEPS):
            evaluate(terms, lengths, patch, t, jet)
            a, b, c, _ = _gram(jet, d, n)
            pull, gap = (0.0, 0.0, 0.0), 0.0
            for channel in range(n):
                miss = targets[i, channel] - jet[0, channel]
                pull = _plus(pull, miss, (jet[1, channel], jet[2, channel], jet[3, channel]))
                gap += miss * miss
            inside = _largest(t) <= 1 + 2 * SLACK
            if inside and gap < least_gap:
                best, least_gap = (patch, t), gap
            slow = (
                1.0 * (a[0] < (NEAR_POLE * sides[patch, 0]) ** 2),
                1.0 * (d > 1 and b[1] < (NEAR_POLE * sides[patch, min(1, d - 1)]) ** 2),
                1.0 * (d > 2 and c[2] < (NEAR_POLE * sides[patch, d - 1]) ** 2),
            )
            a, b, c = _stiffen(a, b, c, (SLACK**2 * sides[patch, 0]) ** 2, slow)
            flat, _ = _solve(a, b, c, pull)
            slide = _dot(flat, pull)
            if not abs(slide) < np.inf:
                break
            # Undamped, the angle about a pole would spin by the miss over the tiny radius.
            a, b, c = _stiffen(a, b, c, slide, slow)
            step, _ = _solve(a, b, c, pull)
            if gap > 2 * slide:
                # Far from M its bending matters: subtract the second fundamental form.
                for axis in range(d):
                    unit = 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)
                    evaluate(terms, lengths, patch, _plus(t, SLACK, unit), nudged)
                    bend = (0.0, 0.0, 0.0)
                    for channel in range(n):
                        slopes = jet[1, channel], jet[2, channel], jet[3, channel]
                        normal = targets[i, channel] - jet[0, channel] - _dot(flat, slopes)
                        moved = nudged[1, channel], nudged[2, channel], nudged[3, channel]
                        bend = _plus(bend, -normal / SLACK, _plus(moved, -1.0, slopes))
                    a, b = _plus(a, unit[0], bend), _plus(b, unit[1], bend)
                    c = _plus(c, unit[2], bend)
                curved, determinant = _solve(a, b, c, pull)
                if a[0] > 0 and a[0] * b[1] > a[1] * b[0] and determinant > 0:
                    step = curved
            if inside and slide < tolerance * tolerance:
                # Near a pole a short way in space can be a long way in t.
                best = patch, _plus(t, 1.0 * (_largest(step) < np.sqrt(SLACK)), step)
                settled[i] = 1
                break
            if len(doors):
                patch, t = _advance(doors, d, patch, t, step)
            else:
                before, t = t, _clip(_plus(t, 1.0, step), 1.0)
                if _largest(_plus(t, -1.0, before)) < SLACK * SLACK:
                    break
        places[i, 0] = best[0]
        places[i, 1], places[i, 2], places[i, 3] = best[1]
