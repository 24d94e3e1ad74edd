"""Compiled loops over a grid of quintic B-spline coefficients. Lengths are in grid steps."""

import numpy as np

from ...compiling import compiled
from ...geometry import Floats

# Nodes on each side of a point that it gives weight to.
SPREAD = 4
NEWTON_STEPS = 12
# The normal is taken before the last step, so it is as exact as that step is short.
NEWTON_TOLERANCE = 1e-10

# Row k holds the coefficients, from the constant up, of the B-spline of node k − 2 on [0, 1].
QUINTIC = (
    np.array(
        [
            [1, -5, 10, -10, 5, -1],
            [26, -50, 20, 20, -20, 5],
            [66, 0, -60, 0, 30, -10],
            [26, 50, 20, -20, -20, 10],
            [1, 5, 10, 10, 5, -5],
            [0, 0, 0, 0, 0, 1],
        ]
    )
    / 120
)


@compiled(inline="always")
def _basis(x: float, size: int, basis: Floats, axis: int) -> int:
    """Fill in the six B-splines at x and their slopes, and return the first one's node."""
    x = min(x, size - 3.001) if x > 2 else 2.0  # Stays on the grid, also for a NaN.
    cell = int(x)
    t = x - cell
    for k in range(6):
        value, slope = QUINTIC[k, 5], 0.0
        for power in range(4, -1, -1):
            slope = slope * t + value
            value = value * t + QUINTIC[k, power]
        basis[axis, k], basis[axis + 3, k] = value, slope
    return cell - 2


@compiled(fastmath={"contract", "reassoc"})
def _jet(
    grid: Floats, x: float, y: float, z: float, basis: Floats
) -> tuple[float, float, float, float]:
    """The spline's value and gradient at one point. `basis` is (6, 6) scratch space."""
    i0 = np.uint64(_basis(x, grid.shape[0], basis, 0))
    j0 = np.uint64(_basis(y, grid.shape[1], basis, 1))
    k0 = np.uint64(_basis(z, grid.shape[2], basis, 2))
    value = dx = dy = dz = 0.0
    for i in range(6):
        plane = plane_dy = plane_dz = 0.0
        for j in range(6):
            line = line_dz = 0.0
            for k in range(6):
                node = grid[i0 + np.uint64(i), j0 + np.uint64(j), k0 + np.uint64(k)]
                line += node * basis[2, k]
                line_dz += node * basis[5, k]
            plane += line * basis[1, j]
            plane_dy += line * basis[4, j]
            plane_dz += line_dz * basis[1, j]
        value += plane * basis[0, i]
        dx += plane * basis[3, i]
        dy += plane_dy * basis[0, i]
        dz += plane_dz * basis[0, i]
    return value, dx, dy, dz


@compiled
def jets(grid: Floats, points: Floats, out: Floats) -> None:
    """Write the value and gradient at (m, 3) points into (m, 4) `out`."""
    basis = np.empty((6, 6))
    for m in range(len(points)):
        jet = _jet(grid, points[m, 0], points[m, 1], points[m, 2], basis)
        out[m, 0], out[m, 1], out[m, 2], out[m, 3] = jet


@compiled(error_model="numpy")
def crossings(grid: Floats, starts: Floats, directions: Floats, out: Floats) -> None:
    """Newton's method along (m, 3) lines, on each of which the spline rises through zero.

    Writes the zero's parameter and the unit normal there into (m, 4) `out`, or NaN for none.
    """
    basis = np.empty((6, 6))
    for m in range(len(starts)):
        u, v, w = directions[m, 0], directions[m, 1], directions[m, 2]
        t, found = 0.0, np.nan
        dx = dy = dz = 0.0
        for _ in range(NEWTON_STEPS):
            x, y, z = starts[m, 0] + t * u, starts[m, 1] + t * v, starts[m, 2] + t * w
            value, dx, dy, dz = _jet(grid, x, y, z, basis)
            slope = dx * u + dy * v + dz * w
            step = value / slope if slope > abs(value) else np.sign(value)
            t -= step
            if abs(step) < NEWTON_TOLERANCE and slope > 0:
                found = 1.0
                break
        scale = found / np.sqrt(dx * dx + dy * dy + dz * dz)
        out[m, 0], out[m, 1], out[m, 2], out[m, 3] = t * found, dx * scale, dy * scale, dz * scale


@compiled(fastmath={"contract"})
def spread_planes(
    points: Floats, slopes: Floats, values: Floats, width: float, grid: Floats
) -> None:
    """Add Σ_i exp(−|x − p_i|²/2·width²) · (values_i + slopes_i · (x − p_i)) to each node x."""
    size = 2 * SPREAD + 1
    weights, ramps = np.empty((3, size)), np.empty((3, size))
    corner, fall = np.empty(3, np.uint64), np.exp(-1 / width**2)
    for m in range(len(points)):
        for axis in range(3):
            corner[axis] = int(points[m, axis] + 0.5) - SPREAD
            gap = float(corner[axis]) - points[m, axis]
            # From node to node a Gaussian's ratio falls by one factor, which spares most `exp`s.
            weight, ratio = np.exp(-0.5 * (gap / width) ** 2), np.exp(-(gap + 0.5) / width**2)
            for k in range(size):
                weights[axis, k], ramps[axis, k] = weight, (gap + k) * slopes[m, axis]
                weight, ratio = weight * ratio, ratio * fall
        for i in range(size):
            for j in range(size):
                weight = weights[0, i] * weights[1, j]
                value = values[m] + ramps[0, i] + ramps[1, j]
                a, b, c = corner[0] + np.uint64(i), corner[1] + np.uint64(j), corner[2]
                for k in range(size):
                    grid[a, b, c + np.uint64(k)] += weight * weights[2, k] * (value + ramps[2, k])
