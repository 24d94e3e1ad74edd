"""Means over small balls, a round at a time: one call of each function, on ever finer rules."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from ...geometry import Ball, Floats
from ...geometry.quadrature import BallRule
from ...worlds.cells import CHUNK
from ...worlds.world import World
from ..integrand import HELD, Group, Integrand, Meter
from .discs import Discs, Nodes, lay_rule
from .ladder import Ladder, Rung

# Values are judged this many at a time, which fit the processor's cache.
GATHERED = 40_000
# A function of unknown width is called on so many points at most, or on fewer if a matrix of n²
# values for each would pass so many floats.
UNSEEN_POINTS, UNSEEN_FLOATS = 200, CHUNK


class Task(NamedTuple):
    disc: int
    number: int  # of the integrand in the round
    integrand: Integrand


Gathered: TypeAlias = tuple[Task, int, Floats]
"""A task, its row of the nodes, and its (m, k) values there."""


class Outcome(NamedTuple):
    task: Task
    means: Floats | None  # None where the error may be too large
    excess: float  # the error, in tolerances
    constant: bool
    largest: float  # of the values


def ball_means(world: World, groups: list[Group], tau: float) -> dict[int, Floats]:
    """The means that the rules settle, by index. Every region is a small ball."""
    discs = Discs.of(world, [cast(Ball, group.region) for group in groups])
    ladder = Ladder(world, discs, tau)
    found: dict[int, Floats] = {}
    waiting: defaultdict[Rung, list[Task]] = defaultdict(list)
    for disc, (group, meets) in enumerate(
        zip(groups, (discs.flat_radii > 0).tolist(), strict=True)
    ):
        for index, integrand in group.members.items():
            if not meets:
                found[index] = np.zeros(integrand.width())
            elif rung := ladder.first(disc, integrand.smooth):
                waiting[rung].append(Task(disc, index, integrand))
    while waiting:
        tasks = sorted(waiting.pop(rung := min(waiting)))
        for task, means, excess, constant, largest in _attempt(world, discs, tasks, rung, tau / 10):
            smooth = task.integrand.smooth
            if means is None or ladder.is_too_coarse(task.disc, rung, smooth, largest):
                means, higher = None, ladder.above(task.disc, rung, excess, smooth, largest)
            else:
                higher = ladder.confirming(task.disc, rung, smooth, constant)
            if higher:
                waiting[higher].append(task)
            elif means is not None:
                found[task.number] = means
    return found


def _attempt(
    world: World, discs: Discs, tasks: list[Task], rung: Rung, tolerance: float
) -> Iterator[Outcome]:
    """Try one rung on tasks that are in the order of their discs."""
    rule = rung.rule(world.d)
    used, rows = np.unique([task.disc for task in tasks], return_inverse=True)
    step = max(1, CHUNK // (8 * len(rule.nodes) * world.n))
    for first in range(0, len(used), step):
        nodes = lay_rule(world, discs.take(used[first : first + step]), rule, tolerance, rung.tight)
        start, stop = np.searchsorted(rows, [first, first + step])
        rim_excess = (nodes.error / tolerance).tolist()
        by_width: defaultdict[int, list[Gathered]] = defaultdict(list)
        for task, row in zip(tasks[start:stop], (rows[start:stop] - first).tolist(), strict=True):
            values = _values(task.integrand, nodes.points[row]) if rim_excess[row] < 1 else None
            if values is None:
                yield Outcome(task, None, rim_excess[row], False, 1.0)
                continue
            gathered = by_width[values.shape[1]]
            gathered.append((task, row, values))
            if len(gathered) * values.size > GATHERED:
                yield from _judged(by_width.pop(values.shape[1]), nodes, rule, tolerance)
        for gathered in by_width.values():
            yield from _judged(gathered, nodes, rule, tolerance)


def _values(integrand: Integrand, points: Floats) -> Floats | None:
    """The values at a rule's nodes, or None if there are too many to hold."""
    # Most queries end here, where a call to learn the width would be a third of their cost.
    if len(points) * points.shape[1] ** 2 <= UNSEEN_FLOATS and len(points) <= UNSEEN_POINTS:
        return integrand.values(points)
    meter = Meter(integrand, points.shape[1])
    return meter.values(points) if len(points) * meter.width(points) <= HELD else None


def _judged(
    gathered: list[Gathered], nodes: Nodes, rule: BallRule, tolerance: float
) -> Iterator[Outcome]:
    tasks, rows, blocks = zip(*gathered, strict=True)
    values = np.array(blocks) if len(blocks) > 1 else blocks[0][None]
    density, weights, error = (part.take(rows, axis=0) for part in nodes[1:])
    step = 2 * GATHERED // len(rule.nodes) + 1
    errors = [
        rule.error(density[:, :, None] * values[:, :, first : first + step]).max(axis=1)
        for first in range(0, values.shape[2], step)
    ]
    error += np.max(errors, axis=0)
    constant = (values[:, 0] == values[:, -1]).all(axis=1)
    constant[constant] = (values[constant] == values[constant, :1]).all(axis=(1, 2))
    sums = (weights[:, None] @ values)[:, 0]
    for task, means, excess, same, own in zip(
        tasks, sums, (error / tolerance).tolist(), constant.tolist(), values, strict=True
    ):
        # Only an unsettled or a sampled rule needs it, and most queries are neither.
        largest = float(np.abs(own).max()) if excess > 1 or not rule.degree else 1.0
        yield Outcome(task, means if excess <= 1 else None, excess, same, largest)
