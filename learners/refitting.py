"""One step of the rescaled learner: an affine fit of M over a plane that is already close."""

import numpy as np
from numba import njit

from sqgame.geometry import Ball, Floats
from sqgame.protocol import Query, Routine, Rules

from .means import code_for
from .walking import Site

CREST = 0.75
"""The slope's weight is the odd cubic that reaches 1 at this share of the radius.

It follows sign(t), the best weight against noise, as closely as a query without kinks can.
"""

LEAST_DETERMINANT = 0.02
"""Of the moments over a flat disc's. Below it the ball has only grazed M, and fits nothing."""


def leverage(d: int) -> float:
    """E[weight(t₁)·t₁] on the unit d-disc. A slope's noise is an offset's divided by this."""
    return 1.5 / (CREST * (d + 2)) - 1.5 / (CREST**3 * (d + 2) * (d + 4))


def refit(site: Site, rules: Rules, radius: float, height: float) -> Routine[Site | None]:
    """Move and tilt a site to the affine fit of M in B(site.point, radius), in one round.

    The normal part is queried in units of `height`, and clipped there. So the noise is
    height·τ/mass where a projection's is radius·τ/mass. None means that the ball may be empty.
    """
    d, n = rules.d, rules.n
    ball, mirrors, code = Ball(site.point, radius), _mirrors(site.tangent), code_for(n - d)

    def moments_and_heights(x: Floats) -> Floats:
        local = _reflect(x - ball.centre, mirrors)
        return _weighted(local, code.encode(_clipped_normals(local, d, height)), d, radius)

    answers = yield Query(moments_and_heights, ball, smooth=True, label="refit")
    table = answers.reshape(d + 1, -1)
    moments = _likeliest_moments(table[:, : d + 1], rules.tau)
    if moments is None:
        return None
    fit = np.linalg.solve(moments, code.decode(table[:, d + 1 :]))
    # In local coordinates: the shift of the centre, and the d tilted axes.
    local = np.eye(d + 1, n, k=-1) * radius
    local[:, d:] = fit * height
    backward = mirrors[::-1].copy()
    moved = _reflect(local, backward)
    return Site(ball.centre + moved[0], _orthonormal(moved[1:]))


def _likeliest_moments(answers: Floats, tau: float) -> Floats | None:
    """The moments nearest to a flat uniform disc's among those that the answers allow.

    Noisy answers then leave the disc's in place, and precise ones follow the real density.
    """
    d, mass = len(answers) - 1, answers[0, 0]
    if mass <= tau:
        return None
    flat = np.diag([mass] + [mass * leverage(d)] * d)
    moments = np.minimum(np.maximum(flat, answers - tau), answers + tau)
    sound = np.linalg.det(moments / flat.diagonal()) > LEAST_DETERMINANT
    return moments if sound else None


def _orthonormal(rows: Floats) -> Floats:
    return _reflect(np.eye(*rows.shape), _mirrors(rows)[::-1].copy())


def _mirrors(rows: Floats) -> Floats:
    """(d, n) unit normals of the mirrors that take the span of `rows` to the first d axes."""
    return _householder(np.array(rows, dtype=float, order="C"))


@njit(cache=True)
def _householder(rows: Floats) -> Floats:
    d, n = rows.shape
    for j in range(d):
        square = 0.0
        for i in range(n):
            rows[j, i] *= i >= j
            square += rows[j, i] ** 2
        length = np.sqrt(square)
        size = np.sqrt(2 * length * (length + abs(rows[j, j])))
        rows[j, j] += length if rows[j, j] >= 0 else -length
        for i in range(n):
            rows[j, i] /= size
        _reflect(rows[j + 1 :], rows[j : j + 1])
    return rows


@njit(cache=True)
def _reflect(vectors: Floats, mirrors: Floats) -> Floats:
    """Reflect (m, n) vectors, in place, in each mirror in turn."""
    m, n = vectors.shape
    for row in range(m):
        for j in range(len(mirrors)):
            along = 0.0
            for i in range(n):
                along += vectors[row, i] * mirrors[j, i]
            for i in range(n):
                vectors[row, i] -= 2 * along * mirrors[j, i]
    return vectors


@njit(cache=True)
def _clipped_normals(local: Floats, d: int, height: float) -> Floats:
    """The (m, n − d) normal parts over `height`, pulled into the unit ball."""
    m, n = local.shape
    normals = np.empty((m, n - d))
    for row in range(m):
        square = 0.0
        for i in range(d, n):
            square += local[row, i] ** 2
        shrink = 1 / max(height, np.sqrt(square))
        for i in range(d, n):
            normals[row, i - d] = local[row, i] * shrink
    return normals


@njit(cache=True)
def _weighted(local: Floats, normals: Floats, d: int, radius: float) -> Floats:
    """Each of the d + 1 weights times (1, t, normals), as (m, (d + 1)·(d + 1 + k)) values."""
    m, k = normals.shape
    values = np.empty((m, d + 1, d + 1 + k))
    for row in range(m):
        for j in range(d + 1):
            w = 1.0 if j == 0 else local[row, j - 1] / (CREST * radius)
            weight = values[row, j, 0] = 1.5 * w - 0.5 * w**3
            for i in range(d):
                values[row, j, 1 + i] = weight * local[row, i] / radius
            for i in range(k):
                values[row, j, d + 1 + i] = weight * normals[row, i]
    return values.reshape(m, (d + 1) * (d + 1 + k))
