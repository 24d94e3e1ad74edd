"""The learner for exact means over a data set."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from sqgame.geometry import Floats
from sqgame.geometry.complexes import betti, is_closed
from sqgame.geometry.linear import unit
from sqgame.geometry.meshes import place_in_words, without_unused
from sqgame.protocol import Estimate, Learner, Routine, Rules

from .cells import main_axes
from .cleaning import FEWEST, TOLERATED, Level, examined, flattest, net, without_strays
from .handles import without_false_handles, without_pinholes
from .meshing import mesh
from .survey import survey

ROUGHEST = 0.6
"""With more of its mass rough, a level is not near any d-manifold."""

SHARPEST_TURN = np.radians(50)


class Cloud(Learner):
    """Summarises a data set by the centroids of small cells, cleans these, and joins them.

    Of the rules it reads n, d, `radius`, and τ, which it takes for the mass of one point. The
    answers must be exact means over the points. Small cells reveal the points themselves.

    Args:
        cells: About the number of cells in the summary. Fewer points than this get a cell each.
    """

    def __init__(self, cells: int = 25_000) -> None:
        if not (isinstance(cells, int) and 200 <= cells <= 1_000_000):
            raise ValueError(f"cells must be a whole number from 200 to 1,000,000, not {cells!r}.")
        self.cells = cells

    def play(self, rules: Rules, rng: np.random.Generator) -> Routine[Estimate | None]:
        d = rules.d
        if d not in FEWEST:
            return self.resign(f"It joins points in 1 to 3 dimensions, not in {d}.")
        summary = yield from survey(rules, max(rules.tau, 1.5 / self.cells), rng)
        if (count := len(summary.points)) < FEWEST[d]:
            return self.resign(f"There are too few distinct points: {count} of {FEWEST[d]} needed.")
        axes = main_axes(summary.points)
        raw = examined(summary, axes, d)
        if d == 1 and raw.rough > ROUGHEST and (thread := _thread(raw, axes, rng)):
            return thread
        clean = without_strays(raw, axes, d)
        flat = flattest(clean, axes, d)
        if flat.rough > ROUGHEST:
            return self.resign(not_flat(flat, d))
        # Cleaning may cut into the shape, and a thin part may come out wrong by chance. So several
        # nets vote, unless the first leaves no doubt. Of those that agree, the earliest is kept.
        made = []
        for level, stretch in (clean, 1.0), (raw, 0.7), (flat, 1.1), (flat, 0.85):
            if level.rough <= ROUGHEST and (attempt := _attempt(level, stretch, axes, d, rng)):
                made.append(attempt)
                if len(made) == 1 and attempt.closed and clean.rough <= TOLERATED:
                    break
        if not made:
            return self.resign(f"The points are too few to join in {d} dimensions.")
        votes = Counter(attempt.betti for attempt in made)
        return min(
            made, key=lambda one: (not one.closed, -votes[one.betti], sum(one.betti))
        ).estimate


def not_flat(level: Level, d: int) -> str:
    """Why and where a level is no d-manifold."""
    narrow = level.share(level.narrow) > level.share(level.thick)
    marked = level.narrow if narrow else level.thick
    points, masses = level.summary
    place = place_in_words(points[np.argmax(masses * marked)])
    fault, remedy = ("narrow", "lower") if narrow else ("thick", "higher")
    return (
        f"At no scale do the data look {d}-dimensional: {level.share(marked):.0%} of them lie where"
        f" the cloud is too {fault}, as near {place}. Their dimension may be {remedy}, or they may"
        " be too few for their shape and noise."
    )


def _thread(level: Level, axes: Floats, rng: np.random.Generator) -> Estimate | None:
    """Smooth loops through every point, if there are such.

    A curve that twists through many dimensions, as one of images does, looks thick where its
    points are few. Noise looks the same, but leaves points out or makes sharp turns.
    """
    points = level.summary.points
    edges = mesh(points @ axes.T, 1, rng)
    if not is_closed(edges, len(points)):
        return None
    others = edges[:, ::-1].ravel()[np.argsort(edges.ravel())].reshape(-1, 2)
    steps = unit(points[others] - points[:, None])
    turns = np.arccos(np.clip(-(steps[:, 0] * steps[:, 1]).sum(axis=1), -1, 1))
    return Estimate(points, edges) if np.quantile(turns, 0.9) < SHARPEST_TURN else None


class _Attempt(NamedTuple):
    estimate: Estimate
    closed: bool
    betti: tuple[int, ...]


def _attempt(
    level: Level, stretch: float, axes: Floats, d: int, rng: np.random.Generator
) -> _Attempt | None:
    vertices = net(level, axes, d, stretch)
    vertices, simplices = without_unused(vertices, mesh(vertices @ axes.T, d, rng))
    if d == 2 and len(simplices):
        vertices, simplices = without_false_handles(*without_pinholes(vertices, simplices))
    if not len(simplices) or not (numbers := betti(simplices, len(vertices))):
        return None
    return _Attempt(Estimate(vertices, simplices), is_closed(simplices, len(vertices)), (*numbers,))
