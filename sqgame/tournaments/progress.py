"""A tournament's progress bar, with the time left."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from ..matches.progress import is_watched, running_bar

# Matches differ a thousandfold in length, so the rate is taken over the whole run.
_RATE_SECONDS = 7 * 24 * 3600


@contextmanager
def progress_bar(
    title: str, total: int, done: int = 0, show: bool | None = None
) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves the bar on. With `show` None, it is drawn if it can be seen."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("elapsed,"),
        TimeRemainingColumn(),
        TextColumn("left"),
    )
    with running_bar(
        columns,
        is_watched() if show is None else show,
        title,
        total,
        done,
        refresh_per_second=2,
        speed_estimate_period=_RATE_SECONDS,
        redirect_stdout=False,
    ) as update:
        yield lambda steps: update(advance=steps)
