"""What a tournament keeps: its schedule, and each match under the hash of its content."""

import io
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from ..loading.settings import SCENARIO_KEYS
from . import database
from .rows import Played, Row, joined
from .showcase import shown

View = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Run:
    """A tournament as far as it has got.

    `rows` are the finished matches, in schedule order, of the `planned` ones. `swept` names the
    scenario keys that vary within a scenario. `views` holds pictures' data by index into `rows`.
    """

    name: str
    rows: list[Row]
    planned: int
    swept: tuple[str, ...]
    views: dict[int, View]


class Store:
    """The tables of one open store. Every write is on disk when its method returns."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def finished(self) -> dict[str, Row]:
        """The fields of each match that need not be played again, by key."""
        for arrays, crc in self._connection.execute("SELECT arrays, crc FROM views"):
            _verified(arrays, crc)
        stored = self._connection.execute("SELECT key, fields, crc, final FROM matches")
        matches = [(key, _decoded(fields, crc), final) for key, fields, crc, final in stored]
        return {key: fields for key, fields, final in matches if final}

    def plan(self, name: str, swept: Sequence[str], entries: Iterable[tuple[str, Row]]) -> None:
        """Replace the schedule with these keys and labels. Matches outside it are kept."""
        with self._connection as change:
            change.execute("DELETE FROM tournament")
            change.execute("DELETE FROM schedule")
            change.execute("INSERT INTO tournament VALUES (?, ?)", (name, json.dumps(swept)))
            change.executemany(
                "INSERT INTO schedule VALUES (?, ?, ?, ?)",
                ((i, key, *_encoded(fields)) for i, (key, fields) in enumerate(entries)),
            )

    def save(self, matches: Mapping[str, Played]) -> None:
        """Keep matches by key."""
        with self._connection as change:
            for key, played in matches.items():
                values = (key, *_encoded(played.fields), played.final)
                change.execute("REPLACE INTO matches VALUES (?, ?, ?, ?)", values)
                if played.view:
                    picture = (key, played.view, zlib.crc32(played.view))
                    change.execute("REPLACE INTO views VALUES (?, ?, ?)", picture)

    def run(self) -> Run:
        """The schedule's finished matches."""
        query = self._connection.execute
        name, swept = query("SELECT name, swept FROM tournament").fetchone() or ("", "[]")
        keys, rows = [], []
        for key, labels, labels_crc, fields, crc in query(
            "SELECT key, schedule.fields, schedule.crc, matches.fields, matches.crc "
            "FROM schedule JOIN matches USING (key) ORDER BY position"
        ):
            keys.append(key)
            rows.append(joined(_decoded(labels, labels_crc), _decoded(fields, crc)))
        pictured = {key for (key,) in query("SELECT key FROM views")}
        chosen = shown({i: rows[i] for i, key in enumerate(keys) if key in pictured})
        (planned,) = query("SELECT count(*) FROM schedule").fetchone()
        views = {index: self._view(keys[index]) for index in chosen}
        return Run(name, rows, planned, _swept_keys(swept), views)

    def _view(self, key: str) -> View:
        found = self._connection.execute("SELECT arrays, crc FROM views WHERE key = ?", (key,))
        try:
            with NpzFile(io.BytesIO(_verified(*found.fetchone())), allow_pickle=False) as arrays:
                return dict(arrays)
        except (ValueError, BadZipFile):
            raise database.Damaged("a view is not an archive of plain arrays") from None


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """The store in `folder`, made if need be and held against other writers; None is in memory."""
    with database.writing(folder) as connection:
        yield Store(connection)


def read_run(folder: str | PathLike[str]) -> Run:
    """The tournament in `folder`, whether finished, interrupted or still running."""
    with database.reading(Path(folder)) as connection:
        return Store(connection).run()


def _swept_keys(text: str) -> tuple[str, ...]:
    with suppress(ValueError, TypeError):
        keys = tuple(json.loads(text))
        if set(keys) <= set(SCENARIO_KEYS):
            return keys
    raise database.Damaged("its list of swept keys is garbled")


def _encoded(fields: Row) -> tuple[str, int]:
    text = json.dumps(fields, separators=(",", ":"))
    return text, zlib.crc32(text.encode())


def _decoded(text: str, crc: int) -> Row:
    return json.loads(_verified(str(text).encode(), crc))


def _verified(content: bytes, crc: int) -> bytes:
    # SQLite checks its own structure, but not what the records hold.
    if not isinstance(content, bytes) or zlib.crc32(content) != crc:
        raise database.Damaged("a record fails its checksum")
    return content
