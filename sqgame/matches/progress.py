"""The progress bar, on a terminal's standard error or in a notebook's cell."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from scipy.spatial.distance import cdist

from ..game.match import RoundPlayed
from ..geometry import Ball, Floats

if TYPE_CHECKING:
    from rich import progress as bars

Update: TypeAlias = Callable[..., None]

PROBES = 200
"""Points of M that measure coverage, to half a per cent."""

# Each drawing is a message to the notebook's front end.
_REDRAW_SECONDS = 0.25
# Matches differ a thousandfold in length, so the rate is taken over the whole run.
_RATE_SECONDS = 7 * 24 * 3600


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
        widest = max(event.world.reach, event.world.diameter / 4)
        balls = [r for r in regions if isinstance(r, Ball) and r.radius <= widest]
        if balls:
            gaps = cdist(self.unvisited, np.array([ball.centre for ball in balls]))
            self.unvisited = self.unvisited[(gaps > [ball.radius for ball in balls]).all(axis=1)]
        self.queries += len(event.record.answers)
        self.show(Progress(event.record.number, self.queries, 1 - len(self.unvisited) / PROBES))


@contextmanager
def match_progress(enabled: bool) -> Iterator[Callable[[Progress], None] | None]:
    """What shows one match's progress, or None where no one would see it."""
    if not (enabled and _is_watched()):
        yield None
        return
    with progress_bar("starting (a first run compiles)", None, show=True, lasting=False) as update:

        def show(now: Progress) -> None:
            text = f"round {now.rounds:,}, {now.queries:,} queries"
            update(completed=now.covered, description=text)

        yield show


@contextmanager
def progress_bar(
    title: str, total: int | None, done: int = 0, show: bool | None = None, lasting: bool = True
) -> Iterator[Update]:
    """Yield the `update` of a bar of `total` steps, or with None of a share from 0 to 1.

    With `show` None, it is drawn if it can be seen. Unless it is `lasting`, it goes at the end.
    """
    from rich import progress as bars
    from rich.console import Console

    console, shown = Console(stderr=True), _is_watched() if show is None else show
    left: tuple[Any, ...] = () if total is None else (bars.TimeRemainingColumn(), "left,")
    bar = bars.Progress(
        bars.SpinnerColumn(),
        bars.BarColumn(),
        bars.TaskProgressColumn() if total is None else bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        "elapsed,",
        *left,
        bars.TextColumn("{task.description}", markup=False),
        console=console,
        # Left to itself, rich draws in a notebook only through ipywidgets.
        disable=console.is_jupyter or not shown,
        transient=not lasting,
        redirect_stdout=not lasting,
        refresh_per_second=1 / _REDRAW_SECONDS,
        speed_estimate_period=_RATE_SECONDS,
    )
    # A share stays short of its total, so that the spinner turns while the referee scores.
    task = bar.add_task(title, total=1.001 if total is None else total, completed=done)
    if shown and console.is_jupyter:
        yield from _in_notebook(bar, partial(bar.update, task))
    else:
        with bar if shown else nullcontext():
            yield partial(bar.update, task)


def _is_watched() -> bool:
    """Whether a bar would reach a terminal or a notebook."""
    if "IPython" in sys.modules:
        from rich.console import Console

        if Console().is_jupyter:
            return True
    return sys.stderr is not None and sys.stderr.isatty()


def _in_notebook(bar: "bars.Progress", update: Update) -> Iterator[Update]:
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
