"""A progress bar on standard error, for terminals and notebooks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

# Matches differ a thousandfold in length, so the rate is taken over the whole run.
_RATE_SECONDS = 7 * 24 * 3600


@contextmanager
def progress_bar(
    title: str, total: int, done: int = 0, show: bool | None = None
) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves the bar on. With `show` None, only a terminal gets the bar."""
    console = Console(stderr=True)
    if show is None:
        show = console.is_jupyter or console.file.isatty()
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("elapsed,"),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=console,
        disable=not show,
        refresh_per_second=2,
        speed_estimate_period=_RATE_SECONDS,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(title, total=total, completed=done)
        yield lambda steps: bar.advance(task, steps)
