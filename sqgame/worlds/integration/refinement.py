"""An integral under way. Only sums are kept of the settled cells, so memory stays bounded."""

import numpy as np
from scipy.spatial import KDTree

from ...geometry import Bools, Floats
from .cell_sums import Summer
from .cells import FINEST, Cells
from .integrand import WorkLimit
from .sampling import STRATA, sampled

# The neighbours of a cell that errs by more than this many tolerances are refined with it.
LOUD = 2.0


class Refinement:
    """The sum over the settled cells, the error that it has used up, and the cells still open."""

    def __init__(self, summer: Summer, cells: Cells, tolerance: float) -> None:
        self._summer, self._cells, self._tolerance = summer, cells, tolerance
        self._total: Floats = np.zeros(1)
        self._spent: Floats = np.zeros(1)
        self.error = self._worst = np.inf  # of the open cells together, and of the worst

    def settle(self) -> Floats | None:
        """Sum the open cells and close those that fit. Returns the (k,) means if that is enough."""
        summer, count = self._summer, len(self._cells.patch)
        summer.meter.require(count * len(summer.rule.nodes))
        # Half of what is left is shared out, so that later generations always have some.
        share = (self._tolerance - self._spent.max()) / (2 * max(count, 1))
        worst = np.zeros(count)
        open_total = open_error = np.zeros(1)
        for rows, values, errors in summer.sums(self._cells, share / 4):
            worst[rows] = errors.max(axis=1)
            fits = worst[rows] <= share
            self._total, self._spent = self._total + fits @ values, self._spent + fits @ errors
            open_total, open_error = open_total + ~fits @ values, open_error + ~fits @ errors
        if (self._spent + open_error <= self._tolerance).all():
            return self._total + open_total + np.zeros(summer.meter.integrand.width())
        rough, loud = worst > share, worst > LOUD * self._tolerance
        if loud.any() and not rough.all():
            grazed = ~rough & self._beside(loud)
            for _, values, _ in summer.sums(self._cells.take(grazed), share / 4):
                self._total = self._total - values.sum(axis=0)
            rough |= grazed
        self._cells = self._cells.take(rough)
        self.error, self._worst = open_error.max(), worst.max()
        return None

    def halve(self) -> None:
        if self._cells.size.min() < FINEST / 100:
            raise WorkLimit
        self._cells = self._cells.halved()

    def sample(self, rng: np.random.Generator) -> Floats | None:
        """The (k,) means, if sampling the open cells is enough."""
        # A variance can be trusted only once no single stratum matters.
        if self._worst > self._tolerance * STRATA**self._summer.chart.d / 4:
            return None
        rest = sampled(self._summer, self._cells, self._tolerance - self._spent, rng)
        return None if rest is None else self._total + rest

    def _beside(self, chosen: Bools) -> Bools:
        """The cells that may touch a chosen one. A jump could enter those between their nodes."""
        centres, radii = self._cells.centres(self._summer.chart), self._cells.radii
        farthest = radii[chosen].max() + radii.max()
        gaps, nearest = KDTree(centres[chosen]).query(centres, distance_upper_bound=farthest)
        return gaps <= radii + np.append(radii[chosen], 0)[nearest]
