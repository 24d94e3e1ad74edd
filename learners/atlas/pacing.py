"""Covering M within a budget or a deadline, and more coarsely if the pace is too slow."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sqgame.protocol import Estimate, Rules

from ..estimators.scales import least_mass
from ..nets.allowance import Allowance, Cost
from ..nets.relays import Refused
from .growth import Cover
from .meshing import Graphs, coarse_mesh
from .proof import COARSEST
from .settling import Settled, Settler

OVERLAP = {1: 2.0, 2: 3.0, 3: 4.5}
"""By d, about the sum of the masses of the discs of a finished cover."""

CHEAPEST = Cost(50, 14)
"""No cover costs less: its charts must grow from the reach, in four batches or more."""

WARMING = 3
"""The first batches of charts are small and dear, and tell nothing of the pace."""

TRIAL = 0.12
"""A pace is judged once it has taken this share of what is left."""

HOPELESS, LATE = 1.5, 1.15
"""The rest of M may be forecast at so many times what is left: early, and once half is covered.

A coarser ε forfeits the win, and early forecasts are too high, since charts go on growing.
"""

COARSENING, STIFFNESS = 10, 4
"""ε grows by this factor at least, or by the shortfall to this power: charts hardly feel less."""


class _Mark(NamedTuple):
    """What had been spent after a batch of charts, and about how much of M they covered."""

    spent: Cost
    mass: float


class PacedCover(Cover):
    """A cover whose `rules` grow coarser when it falls behind. At the coarsest it is `Refused`.

    So is a round that would take from the allowance's reserve, unless the end is in sight.
    """

    def __init__(self, rules: Rules, rng: np.random.Generator, allowance: Allowance) -> None:
        super().__init__(rules, rng)
        self._allowance, allowance.holding = allowance, True
        self._marks = [_Mark(allowance.spent, 0)]
        self._since = WARMING
        """The mark at which the present pace set in."""

    def _add(self, batch: list[Settled], elapsed: int) -> None:
        super()._add(batch, elapsed)
        if not self._allowance.limited:
            return
        rules, allowance, marks = self.rules, self._allowance, self._marks
        masses = [one.density / rules.f_min * least_mass(rules, one.claim.disc) for one in batch]
        marks.append(_Mark(allowance.spent, marks[-1].mass + sum(masses) / OVERLAP[rules.d]))
        first, now = marks[min(self._since, len(marks) - 2)], marks[-1]
        trial = Cost(*np.subtract(now.spent, first.spent))
        # Queries go with the mass covered. Rounds go with its radius, since a front moves as one.
        root, whole = 1 / rules.d, max(1, 1.1 * now.mass)
        rest = Cost(
            trial.queries * (whole - now.mass) / (now.mass - first.mass),
            trial.rounds * (whole**root - now.mass**root) / (now.mass**root - first.mass**root),
        )
        allowance.holding = False
        need, tried = allowance.share(rest), allowance.share(trial)
        allowance.holding = need > LATE
        judged = len(self._open) and len(marks) > self._since + 1 and tried >= TRIAL
        if judged and need > (LATE if now.mass > 0.5 else HOPELESS):
            if rules.eps >= COARSEST * rules.reach:
                raise Refused
            eps = min(max(COARSENING, need**STIFFNESS) * rules.eps, COARSEST * rules.reach)
            self.rules, self._since = replace(rules, eps=eps), len(marks) - 1
            self.settler = Settler(self.rules, self.settler.rng)

    def unfinished(self, rng: np.random.Generator) -> Estimate | None:
        """A rough mesh of the charts so far, if there are any."""
        if not self.charts:
            return None
        graphs = Graphs(self.charts)
        mesh = coarse_mesh(graphs, self.rules, rng)
        return Estimate(graphs.origin + mesh.vertices @ graphs.axes, mesh.simplices)
