"""Playing matches on demand, for a search that chooses each from the results so far."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Any

from ..workers.pools import Pool
from .matches import job_of, played_from
from .rows import Row, joined
from .schedule import Fixture
from .store import Store


class Arena:
    """A pool and a store. No match is played twice."""

    def __init__(self, pool: Pool, store: Store) -> None:
        self._pool, self._store = pool, store
        self._known = store.finished()
        self._running: dict[str, Future[Any]] = {}

    def rows(self, fixtures: Iterable[Fixture]) -> Iterator[Row]:
        """The fixtures' rows, in order. Only as many are begun ahead as there are workers."""
        waiting = iter(fixtures)
        begun = deque(map(self._begin, islice(waiting, self._pool.width())))
        while begun:
            yield self._finish(begun.popleft())
            begun.extend(map(self._begin, islice(waiting, 1)))

    def _begin(self, fixture: Fixture) -> Fixture:
        key = fixture.key()
        if key not in self._known and key not in self._running:
            self._running[key] = self._pool.submit(job_of(fixture))
        return fixture

    def _finish(self, fixture: Fixture) -> Row:
        key = fixture.key()
        if key not in self._known:
            played = played_from(fixture, self._running.pop(key).result())
            self._store.save({key: played})
            self._known[key] = played.fields
        return joined(fixture.labels(), self._known[key])
