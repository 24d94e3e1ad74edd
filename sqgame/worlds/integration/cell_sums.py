"""An integrand summed over cells: by a tensor rule inside its region, and by lines at the edge."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ...geometry import Floats, Ints, Region
from .cells import Cells, Chart
from .cutting import CELL, PIECE, WEIGHT
from .integrand import CHUNK, Meter
from .rules import CUBE_DEGREE, CUBE_TICKS, Rule, polynomials
from .screening import INSIDE
from .surrogates import Knife, fit_surrogates, segment_nodes

# A rule's error on a kink or a jump stays below this multiple of the misfit. The worst case
# is a jump along an axis.
ERROR_PER_MISFIT = 5.0


class Sums(NamedTuple):
    """The integrals over some of the cells."""

    rows: Ints  # (c,)
    values: Floats  # (c, k)
    errors: Floats  # (c, k)


class Summer:
    """Sums one integrand over cells of a chart. With no knife, all cells lie in its region."""

    def __init__(self, chart: Chart, meter: Meter, rule: Rule, knife: Knife | None) -> None:
        self.chart, self.meter, self.rule, self._knife = chart, meter, rule, knife
        self.region: Region | None = meter.integrand.within

    def sums(self, cells: Cells, allowed: float) -> Iterator[Sums]:
        """Each cell that meets the region, once. Cutting one may add an error of `allowed`."""
        rows = np.arange(len(cells.patch))
        if self.region is None or self._knife is None:
            yield from self._whole(cells, rows)
            return
        depth = -self.region.signed_distance(cells.centres(self.chart))
        yield from self._whole(cells, rows[depth > cells.radii])
        rows = rows[np.abs(depth) <= cells.radii]
        step = max(1, CHUNK // (8 * CUBE_TICKS**self.chart.d * self.chart.n))
        for first in range(0, len(rows), step):
            yield from self._straddling(self._knife, cells, rows[first : first + step], allowed)

    def values(self, points: Floats) -> Floats:
        """The (m, k) values at any (m, n) points of M: zero outside the region."""
        if self.region is None or (inside := self.region.contains(points)).all():
            return self.meter.values(points)
        if not inside.any():
            return np.zeros((len(points), self.meter.integrand.width()))
        found = self.meter.values(points[inside])
        values = np.zeros((len(points), found.shape[1]))
        values[inside] = found
        return values

    def _whole(self, cells: Cells, rows: Ints) -> Iterator[Sums]:
        rule = self.rule
        while len(rows):
            some, rows = np.split(rows, [max(1, self.meter.batch() // len(rule.nodes))])
            points, density = cells.take(some).evaluate(self.chart, rule.nodes)
            values = self.values(points.reshape(-1, self.chart.n)).reshape(*density.shape, -1)
            values = values * density[:, :, None]
            yield Sums(some, rule.weights @ values, ERROR_PER_MISFIT * rule.misfit(values))

    def _straddling(self, knife: Knife, cells: Cells, rows: Ints, allowed: float) -> Iterator[Sums]:
        near = cells.take(rows)
        cut = knife.cut(fit_surrogates(self.chart, near), np.arange(len(rows)), allowed)
        yield from self._whole(cells, rows[cut.sides == INSIDE])
        errors = cut.errors.copy()
        for owner, pieces in groupby(self._pieces(near, cut.segments), key=itemgetter(0)):
            value, error = np.sum([piece for _, piece in pieces], axis=0)
            yield Sums(rows[[owner]], value[None], error[None] + errors[owner])
            errors[owner] = 0
        # A cell in which no line met the region may still hide some of it.
        for owner in np.flatnonzero(errors):
            zeros = np.zeros((1, self.meter.integrand.width()))
            yield Sums(rows[[owner]], zeros, zeros + errors[owner])

    def _pieces(self, cells: Cells, segments: Floats) -> Iterator[tuple[int, Floats]]:
        """Each piece that the segments fill: its cell, and its (2, k) integrals and errors."""
        ticks, shares = _line_rule()
        edges = np.r_[np.flatnonzero(np.diff(segments[:, PIECE], prepend=-1)), len(segments)]
        while len(edges) > 1:
            room = edges[0] + self.meter.batch() // len(ticks)
            count = max(1, int(np.searchsorted(edges, room, side="right")) - 1)
            some = segments[edges[0] : edges[count]]
            bounds, edges = edges[: count + 1] - edges[0], edges[count:]
            owners = some[:, CELL].astype(int)
            nodes = segment_nodes(some, self.chart.d, ticks)
            points, density = cells.take(owners).evaluate(self.chart, nodes)
            values = self.values(points.reshape(-1, self.chart.n)) * density.reshape(-1, 1)
            weights = (some[:, WEIGHT, None] * shares).ravel()
            basis = polynomials(2 * nodes.reshape(len(weights), -1) - 1, CUBE_DEGREE)
            for start, stop in pairwise(bounds):
                part = slice(start * len(ticks), stop * len(ticks))
                yield owners[start], _integral_and_error(values[part], weights[part], basis[part])


def _integral_and_error(values: Floats, weights: Floats, basis: Floats) -> Floats:
    """(2, k), from (m, k) values, and (m, j) polynomials at the same scattered nodes."""
    root = np.sqrt(np.abs(weights))[:, None]
    left, fit = root * values, np.linalg.qr(root * basis)[0]
    left -= fit @ (fit.T @ left)
    misfit = np.linalg.norm(left, axis=0) * np.linalg.norm(root)
    return np.array([weights @ values, ERROR_PER_MISFIT * misfit])


@cache
def _line_rule() -> tuple[Floats, Floats]:
    """Chebyshev's points on [0, 1], drawn in a little so that the ends are inside the region."""
    ticks = 0.998 * np.polynomial.chebyshev.chebpts2(CUBE_TICKS)
    moments = np.eye(CUBE_TICKS)[0]
    return (ticks + 1) / 2, np.linalg.solve(polynomials(ticks[:, None], CUBE_TICKS - 1).T, moments)
