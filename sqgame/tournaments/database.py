"""The store's SQLite file: its schema, its lock, and refusing one that cannot be trusted."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import BadInput

FILE_NAME = "store.sqlite"
LOCK_NAME = ".store.lock"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"sqgm")
# A reader holds the writer up while it reads, which takes seconds on a very large store.
_BUSY_SECONDS = 300

# The journal stays in SQLite's default mode: WAL needs memory shared by all who open the file.
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
BEGIN;
CREATE TABLE tournament (name TEXT NOT NULL, swept TEXT NOT NULL);
CREATE TABLE schedule (
    position INTEGER PRIMARY KEY, key TEXT NOT NULL, fields TEXT NOT NULL, crc INTEGER NOT NULL
);
CREATE TABLE matches (
    key TEXT PRIMARY KEY, fields TEXT NOT NULL, crc INTEGER NOT NULL, final INTEGER NOT NULL
);
CREATE TABLE views (key TEXT PRIMARY KEY, arrays BLOB NOT NULL, crc INTEGER NOT NULL);
COMMIT;
"""


class Damaged(Exception):
    """The store's content fails a check."""


@contextmanager
def writing(folder: Path | None) -> Iterator[sqlite3.Connection]:
    """The one writer's connection to the store in `folder`, or to one in memory."""
    if folder is None:
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(_SCHEMA)
            yield connection
        return
    path = folder / FILE_NAME
    with _locked(folder):
        if not path.exists():
            _create(path)
        with _opened(path) as connection:
            yield connection


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """A connection that sees one moment of the store in `folder`, and cannot write."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise BadInput(
            f"No tournament has been run in {folder}: it has no {FILE_NAME}. "
            "Give the folder that `sqgame tournament --out` wrote."
        )
    with _opened(path) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        yield connection


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system lets go of the lock however this process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / LOCK_NAME).open("ab")
    except OSError as error:
        raise BadInput(f"Cannot write in {folder}: {error.strerror}. Use another --out.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(
                f"{folder} is in use by another run. Wait for it to end, or use another --out."
            ) from None
        except OSError as error:
            raise _unlockable(folder, error.strerror) from None
        yield


def _unlockable(folder: Path, cause: object) -> BadInput:
    return BadInput(
        f"Cannot lock files in {folder} ({cause}), as on some network file systems, and a store"
        " is not safe without locks. Use a folder on a local disk."
    )


def _create(path: Path) -> None:
    """Make an empty store in one step, so that a killed run leaves a whole one or none."""
    draft = path.with_name(f".{path.name}.new")
    with _explained(path):
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.executescript(_SCHEMA)
        os.replace(draft, path)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    # Even a reader asks for mode=rw: it may have to roll back the last write of a killed run.
    address = f"{path.resolve().as_uri()}?mode=rw"
    with (
        _explained(path),
        closing(sqlite3.connect(address, uri=True, timeout=_BUSY_SECONDS)) as connection,
    ):
        _check(connection, path)
        yield connection


def _check(connection: sqlite3.Connection, path: Path) -> None:
    def pragma(name: str) -> object:
        return connection.execute(f"PRAGMA {name}").fetchone()[0]

    if pragma("application_id") != _APPLICATION_ID:
        raise Damaged("it is not a tournament's store")
    found = pragma("user_version")
    if isinstance(found, int) and found > FORMAT_VERSION:
        raise BadInput(
            f"{path} has format {found}, from a newer sqgame; this one reads format "
            f"{FORMAT_VERSION}. Upgrade sqgame, or use another folder."
        )
    if found != FORMAT_VERSION or pragma("integrity_check(1)") != "ok":
        raise Damaged("it fails SQLite's integrity check")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (Damaged, sqlite3.DatabaseError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        if code in (sqlite3.SQLITE_IOERR_LOCK, sqlite3.SQLITE_IOERR_RDLOCK):
            raise _unlockable(path.parent, error) from None
        if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise BadInput(
                f"{path} is damaged ({error}), and was left as it is. "
                "Restore it from a copy, or use another folder."
            ) from None
        raise BadInput(
            f"Cannot use {path}: {error}. Check the disk's space and permissions, then run "
            "again: finished matches are kept."
        ) from None
