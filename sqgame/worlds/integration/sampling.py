"""Stratified sampling, which finishes the cells that a kink or a jump runs through.

Rules err alike in every cell along a jump, so their errors add up. These cancel.
"""

import numpy as np

from ...geometry import Floats
from .cell_sums import Summer
from .cells import Cells
from .strata import DEVIATIONS, POINTS_PER_STRATUM

# Strata along each axis: sampling a cell then costs about as much as halving it once more.
STRATA = 7
# With fewer in all, the variance would itself be a guess.
FEWEST_STRATA = 400
# The variance over all cells is foretold from this many.
PILOT = 96


def sampled(
    summer: Summer, cells: Cells, allowed: Floats, rng: np.random.Generator
) -> Floats | None:
    """The (k,) integrals over the cells, or None if sampling cannot bring them within `allowed`."""
    count, limit = len(cells.patch), (allowed / DEVIATIONS) ** 2
    strata = max(STRATA, int((FEWEST_STRATA / count) ** (1 / summer.chart.d)))
    if count > 2 * PILOT:
        _, variance = _sample(
            summer, cells.take(rng.choice(count, PILOT, replace=False)), STRATA, rng
        )
        excess = float((variance * count / PILOT / limit).max())
        # Along a jump the variance falls as strata^-(d + 1). Aim well below the limit.
        strata = max(3, int(np.ceil(STRATA * (1.5 * excess) ** (1 / (summer.chart.d + 1)))))
        if strata > 2 * STRATA:
            return None
    summer.meter.require(count * POINTS_PER_STRATUM * strata**summer.chart.d)
    total, variance = _sample(summer, cells, strata, rng)
    return total if (variance <= limit).all() else None


def _sample(
    summer: Summer, cells: Cells, strata: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The integrals and their variances, from two mirrored pairs of points in each stratum."""
    chart, step = summer.chart, max(1, summer.meter.batch() // POINTS_PER_STRATUM)
    total, variance = np.zeros((2, summer.meter.integrand.width()))
    for run in cells.runs(max(1, step // strata**chart.d)):
        for part in run.divided(np.full(run.low.shape, strata)).runs(step):
            draws = rng.random((len(part.patch), 2, chart.d))
            points, density = part.evaluate(chart, np.concatenate([draws, 1 - draws], axis=1))
            values = summer.values(points.reshape(-1, chart.n)) * density.reshape(-1, 1)
            values = values.reshape(len(draws), POINTS_PER_STRATUM, -1) / POINTS_PER_STRATUM
            first, second = values[:, 0] + values[:, 2], values[:, 1] + values[:, 3]
            total += (first + second).sum(axis=0)
            variance += ((first - second) ** 2).sum(axis=0)
    return total, variance
