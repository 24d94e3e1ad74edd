"""Means over small balls, a round at a time: one call of each function, on ever finer rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry import Ball, Floats
from ..world import World
from .discs import Discs, Nodes, lay_rule
from .integrand import CHUNK, Integrand
from .rules import BallRule, ball_rule

# The numbers of shells tried in turn, by dimension.
LADDER = {1: (4, 8, 20), 2: (3, 5, 9), 3: (3, 5)}
# A rule's error on a kink or a jump stays below this multiple of the misfit.
ERROR_PER_MISFIT = 1.0
# Values are gathered until they fill this many floats, which still fit the processor's cache.
GATHERED = 40_000


class Task(NamedTuple):
    position: int
    integrand: Integrand
    disc: int


def ball_means(
    world: World,
    groups: Sequence[tuple[Ball, list[int]]],
    integrands: Sequence[Integrand],
    tau: float,
) -> dict[int, Floats]:
    """The means that the rules settle, by position. A group is a ball and its integrands."""
    centres = np.array([ball.centre for ball, _ in groups])
    radii = np.array([ball.radius for ball, _ in groups])
    feet = world.nearest(centres)
    flat = radii**2 - ((centres - feet.points) ** 2).sum(axis=1)
    discs = Discs(centres, radii, feet, np.sqrt(np.maximum(flat, 0)))
    found: dict[int, Floats] = {}
    tasks = []
    for disc, (_, positions) in enumerate(groups):
        for position in positions:
            if flat[disc] <= 0:
                found[position] = np.zeros(integrands[position].width())
            else:
                tasks.append(Task(position, integrands[position], disc))
    for shells in LADDER[world.d]:
        if tasks:
            found.update(_attempt(world, discs, tasks, ball_rule(world.d, shells), tau / 10))
            tasks = [task for task in tasks if task.position not in found]
    return found


def _attempt(
    world: World, discs: Discs, tasks: list[Task], rule: BallRule, tolerance: float
) -> Iterator[tuple[int, Floats]]:
    used, rows = np.unique([task.disc for task in tasks], return_inverse=True)
    step = max(1, CHUNK // (8 * len(rule.nodes) * world.n))
    for first in range(0, len(used), step):
        nodes = lay_rule(world, discs.take(used[first : first + step]), rule, tolerance)
        start, stop = np.searchsorted(rows, [first, first + step])
        usable = (nodes.error < tolerance).tolist()
        gathered, size = [], 0
        for task, row in zip(tasks[start:stop], (rows[start:stop] - first).tolist(), strict=True):
            if usable[row]:
                values = task.integrand.values(nodes.points[row])
                gathered.append((task.position, row, values))
                size += values.size
            if size > GATHERED:
                yield from _settled(gathered, nodes, rule, tolerance)
                gathered, size = [], 0
        if gathered:
            yield from _settled(gathered, nodes, rule, tolerance)


def _settled(
    gathered: list[tuple[int, int, Floats]], nodes: Nodes, rule: BallRule, tolerance: float
) -> Iterator[tuple[int, Floats]]:
    positions, rows, blocks = zip(*gathered, strict=True)
    widths = [block.shape[1] for block in blocks]
    ends = np.cumsum(widths)
    columns = np.repeat(rows, widths)
    values = np.concatenate(blocks, axis=1)
    sums = np.einsum("km,mk->k", nodes.weights[columns], values)
    errors = (
        ERROR_PER_MISFIT * rule.misfit(nodes.density[columns].T * values) + nodes.error[columns]
    )
    good = np.maximum.reduceat(errors, ends - widths) <= tolerance
    for position, end, width, ok in zip(
        positions, ends.tolist(), widths, good.tolist(), strict=True
    ):
        if ok:
            yield position, sums[end - width : end]
