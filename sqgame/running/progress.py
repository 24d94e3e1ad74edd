"""Progress bars on standard error, which stay quiet where it is no terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from rich import progress as bars
from rich.console import Console
from scipy.spatial.distance import cdist

from ..game.match import RoundPlayed
from ..geometry import Ball, Floats

PROBES = 200
"""Points of M that measure coverage, to half a per cent."""


class Progress(NamedTuple):
    rounds: int
    queries: int
    covered: float


class Coverage:
    """An observer that reports the share of M that the learner's small balls have reached.

    No one knows how many queries a learner will ask, but a walk ends when that share is whole.
    """

    def __init__(self, show: Callable[[Progress], None]) -> None:
        self.show = show
        self.queries = 0
        self.unvisited: Floats | None = None

    def __call__(self, event: RoundPlayed) -> None:
        if self.unvisited is None:
            self.unvisited = event.world.sample(PROBES, np.random.default_rng(0))
        regions = [query.within for query in event.queries]
        balls = [r for r in regions if isinstance(r, Ball) and r.radius <= event.world.reach]
        if balls:
            gaps = cdist(self.unvisited, np.array([ball.centre for ball in balls]))
            self.unvisited = self.unvisited[(gaps > [ball.radius for ball in balls]).all(axis=1)]
        self.queries += len(event.record.answers)
        self.show(Progress(event.record.number, self.queries, 1 - len(self.unvisited) / PROBES))


@contextmanager
def match_progress(enabled: bool) -> Iterator[Callable[[Progress], None] | None]:
    """What shows one match's progress, or None where no one would see it."""
    with _bar(enabled) as bar:
        # Short of the total until the verdict, so that the spinner turns while the referee scores.
        task = bar.add_task("starting (a first run compiles)", total=1.001)

        def show(now: Progress) -> None:
            text = f"round {now.rounds:,}, {now.queries:,} queries"
            bar.update(task, completed=now.covered, description=text)

        yield None if bar.disable else show


@contextmanager
def counting_progress(enabled: bool, total: int) -> Iterator[Callable[[str], None]]:
    """What advances a bar by one of `total` steps, with a word on the work in hand."""
    with _bar(enabled) as bar:
        task = bar.add_task("starting", total=total)
        yield lambda text: bar.update(task, advance=1, description=text)


def _bar(enabled: bool) -> bars.Progress:
    console = Console(stderr=True)
    return bars.Progress(
        bars.SpinnerColumn(),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}"),
        console=console,
        transient=True,
        disable=not (enabled and console.is_terminal),
    )
