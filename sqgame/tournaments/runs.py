"""The `tournament` command: play what the store lacks, then report."""

import operator
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..errors import BadInput
from ..reporting.files import check_room_for_report
from ..reporting.tables import standings
from ..workers.clusters import cluster_pool
from ..workers.pools import Pool, local_pool
from .matches import job_of, played_from
from .plans import Plan, plan_from
from .progress import progress_bar
from .rows import Row
from .schedule import fixtures_of
from .showcase import Showcase
from .store import FILE_NAME, Store, open_store

# Beyond this many finished matches, drawing the report would make Ctrl-C slow.
_QUICK_REPORT_ROWS = 20_000
# A cluster may grow while its matches are all still running.
_LOOK_SECONDS = 5


class Rows(list[Row]):
    """A tournament's rows, ready for `pandas.DataFrame`. They display as the standings."""

    def __init__(self, rows: Iterable[Row] = (), folder: Path | None = None) -> None:
        super().__init__(rows)
        self.folder = folder

    def __repr__(self) -> str:
        return standings(self)


def tournament(
    source: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    **keys: Any,
) -> Rows:
    """Play every learner against every adversary on every scenario, and return a row a match.

    `source` is a built-in tournament or a TOML file. `keys` are a file's keys, and override it;
    here agents may also be classes or instances, and shapes may be Formulas. With `out`, matches
    are kept in that folder as they finish, a second call plays only what is new, and the report
    is written there. Matches run in `jobs` local workers, or on the Dask cluster at `scheduler`.
    """
    pool = chosen_pool(jobs, scheduler)
    plan = plan_from(source, keys)
    folder = None if out is None else Path(out).expanduser()
    if folder is not None and not os.path.exists(folder / FILE_NAME):
        check_room_for_report(folder)
    with open_store(folder) as store:
        play = _Play(plan, store, pictures=folder is not None)
        try:
            if play.waiting:
                done = play.size - len(play.waiting)
                with pool as workers, progress_bar(plan.name, play.size, done, progress) as advance:
                    play.to_the_end(workers, advance)
        except KeyboardInterrupt:
            if folder is not None:
                _after_interrupt(folder, len(play.finished), play.size)
            raise
        if folder is not None:
            _report(folder)
        return Rows(store.run().rows, folder)


def chosen_pool(jobs: int | None, scheduler: str | None = None) -> AbstractContextManager[Pool]:
    """The back end that the arguments ask for, not yet started."""
    if scheduler is not None:
        if jobs is not None:
            raise BadInput(
                "Give --jobs or --scheduler, not both: a cluster's workers set its size."
            )
        if not (isinstance(scheduler, str) and scheduler.strip()):
            raise BadInput(
                f"scheduler cannot be {scheduler!r}. It must be an address, such as"
                " tcp://127.0.0.1:8786."
            )
        return cluster_pool(scheduler)
    if jobs is not None and not (hasattr(jobs, "__index__") and operator.index(jobs) >= 1):
        raise BadInput(f"jobs cannot be {jobs!r}. It must be 1 or more; the default is all cores.")
    return local_pool(jobs)


class _Play:
    """The state of a run. Matches are known by position; those with one key are played once."""

    def __init__(self, plan: Plan, store: Store, pictures: bool) -> None:
        self._store, self._pictures = store, pictures
        self._fixtures = fixtures_of(plan)
        self._keys = [fixture.key() for fixture in self._fixtures]
        self._showcase = Showcase()
        stored = store.finished()
        first: dict[str, int] = {}
        for position, (key, fixture) in enumerate(zip(self._keys, self._fixtures, strict=True)):
            first.setdefault(key, position)
            self._showcase.scheduled(position, fixture.pairing())
            if key in stored:
                self._showcase.played(position, fixture.pairing(), stored[key])
        labels = (fixture.labels() for fixture in self._fixtures)
        store.plan(plan.name, plan.swept, zip(self._keys, labels, strict=True))
        self.size = len(first)
        self.finished = first.keys() & stored.keys()
        # Seed by seed, so that an interrupted run is balanced and the time left is a fair guess.
        unplayed = (position for key, position in first.items() if key not in stored)
        self.waiting = deque(sorted(unplayed, key=lambda position: position % len(plan.seeds)))

    def to_the_end(self, pool: Pool, advance: Callable[[int], None]) -> None:
        running: dict[Future[Any], int] = {}
        try:
            while self.waiting or running:
                # A spare job for each worker keeps it busy while the store is written.
                while self.waiting and len(running) < 2 * pool.width():
                    position = self.waiting.popleft()
                    running[self._submit(pool, position)] = position
                done = wait(running, _LOOK_SECONDS, FIRST_COMPLETED).done
                advance(self._keep_finished(running))
                for future in done:
                    future.result()
        finally:
            self._keep_finished(running)

    def _submit(self, pool: Pool, position: int) -> "Future[Any]":
        fixture = self._fixtures[position]
        view = self._pictures and self._showcase.opens(position, fixture.pairing())
        if_lost = self._pictures and self._showcase.wants_loss(position, fixture.pairing())
        return pool.submit(job_of(fixture, view, if_lost))

    def _keep_finished(self, running: dict["Future[Any]", int]) -> int:
        ready = [f for f in running if f.done() and not f.cancelled() and f.exception() is None]
        played = {running[f]: played_from(self._fixtures[running[f]], f.result()) for f in ready}
        self._store.save({self._keys[position]: one for position, one in played.items()})
        for future in ready:
            position = running.pop(future)
            self.finished.add(self._keys[position])
            pairing = self._fixtures[position].pairing()
            self._showcase.played(position, pairing, played[position].fields)
        return len(ready)


def _after_interrupt(folder: Path, finished: int, size: int) -> None:
    print(
        f"Stopped with {finished:,} of {size:,} matches kept in {folder}. Run it again to go on.",
        file=sys.stderr,
    )
    if 0 < finished <= _QUICK_REPORT_ROWS:
        _report(folder)


def _report(folder: Path) -> None:
    from .publishing import report

    report(folder)
