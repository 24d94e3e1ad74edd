"""Progress bars, on a terminal's standard error or in a notebook's cell."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from rich import progress as bars
from rich.console import Console
from scipy.spatial.distance import cdist

from ..game.match import RoundPlayed
from ..geometry import Ball, Floats

Update: TypeAlias = Callable[..., None]

PROBES = 200
"""Points of M that measure coverage, to half a per cent."""

# Each drawing is a message to the notebook's front end.
_REDRAW_SECONDS = 0.25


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
    shown = enabled and is_watched()
    # Short of the total until the verdict, so that the spinner turns while the referee scores.
    with _passing_bar(shown, "starting (a first run compiles)", 1.001) as update:

        def show(now: Progress) -> None:
            text = f"round {now.rounds:,}, {now.queries:,} queries"
            update(completed=now.covered, description=text)

        yield show if shown else None


@contextmanager
def counting_progress(enabled: bool, total: int) -> Iterator[Callable[[str], None]]:
    """What advances a bar by one of `total` steps, with a word on the work in hand."""
    with _passing_bar(enabled and is_watched(), "starting", total) as update:
        yield lambda text: update(advance=1, description=text)


def is_watched() -> bool:
    """Whether a bar would reach a terminal or a notebook."""
    console = Console(stderr=True)
    return console.is_jupyter or console.file.isatty()


def _passing_bar(shown: bool, title: str, total: float) -> AbstractContextManager[Update]:
    columns = (
        bars.SpinnerColumn(),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}"),
    )
    return running_bar(columns, shown, title, total, transient=True)


@contextmanager
def running_bar(
    columns: Sequence[bars.ProgressColumn],
    shown: bool,
    title: str,
    total: float,
    done: int = 0,
    **options: Any,
) -> Iterator[Update]:
    """Yield the `update` of a bar's one task. `options` are those of rich's Progress."""
    console = Console(stderr=True)
    # Left to itself, rich draws in a notebook only through ipywidgets.
    bar = bars.Progress(
        *columns, console=console, disable=console.is_jupyter or not shown, **options
    )
    update = partial(bar.update, bar.add_task(title, total=total, completed=done))
    if not shown:
        yield update
    elif console.is_jupyter:
        yield from _in_notebook(bar, update)
    else:
        with bar:
            yield update


def _in_notebook(bar: bars.Progress, update: Update) -> Iterator[Update]:
    from IPython.display import DisplayHandle

    output: Any = DisplayHandle()
    output.display(bar.make_tasks_table(bar.tasks))
    drawn = time.monotonic()

    def update_and_draw(**changes: Any) -> None:
        nonlocal drawn
        update(**changes)
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            output.update(bar.make_tasks_table(bar.tasks))
            drawn = time.monotonic()

    try:
        yield update_and_draw
    finally:
        if bar.live.transient:
            output.update({"text/plain": ""}, raw=True)
        else:
            output.update(bar.make_tasks_table(bar.tasks))
