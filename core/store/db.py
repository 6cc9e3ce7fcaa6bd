"""Connections and transactions."""

import fcntl
import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from ..base import paths
from ..errors import Refusal
from .schema import FORMAT, MIGRATIONS

Db = sqlite3.Connection
FILE = "scratchpad.sqlite3"
_RESERVE_BYTES = 256 * 1024
_local = threading.local()


class DiskFull(Refusal):
    """A transaction found no room on the disk."""


def _refusal(error: sqlite3.Error) -> Refusal:
    name, path = getattr(error, "sqlite_errorname", ""), paths.home() / FILE
    if name.startswith("SQLITE_BUSY"):
        return Refusal("store_busy", f"Another process has kept {path} locked for a minute. Try again.")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return Refusal(
            "store_unavailable", f"{path} is damaged ({error}). Restore it, or move it away to start afresh."
        )
    refusal = paths.unwritable(error)
    if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):  # a quota gives the second
        return DiskFull(refusal.code, refusal.message)
    return refusal


@contextmanager
def _errors_as_refusals() -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # a bug of ours, which should not pass for a bad disk
    except sqlite3.Error as error:
        raise _refusal(error) from None


def _version(db: Db, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise Refusal(
            "store_too_new",
            f"{path} was written by a newer release (format {version}; this one reads up to "
            f"{FORMAT}), and was left untouched. Upgrade review-negotiator, or restart it if you just have.",
        )
    return version


def manage_reserve() -> None:
    """Hold a little disk space while there is plenty, and release it when the disk is full.

    SQLite needs some room even to read, and without this nobody could list or delete sessions to free more.
    """
    reserve = paths.folder() / "reserve"
    with suppress(OSError):
        free = shutil.disk_usage(reserve.parent).free
        if free < _RESERVE_BYTES:
            reserve.unlink()
        elif free > 3 * _RESERVE_BYTES and not reserve.exists():
            reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # a file system may compress zeros away


def _connect() -> Db:
    manage_reserve()
    path = paths.folder() / FILE
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    try:
        if _version(db, path) < FORMAT:
            _migrate(db, path)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA foreign_keys = ON")
    except BaseException:
        db.close()
        raise
    return db


def _migrate(db: Db, path: Path) -> None:
    try:
        # SQLite does not wait for its lock when it switches to WAL, so first users queue here.
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (version := _version(db, path)) == 0:
                path.parent.chmod(0o700)
                path.chmod(0o600)
                db.execute("PRAGMA auto_vacuum = FULL")
                db.execute("PRAGMA journal_mode = WAL")
            db.execute("BEGIN IMMEDIATE")
            for step in MIGRATIONS[version:]:
                for statement in step:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {FORMAT}")
            db.execute("COMMIT")
    except OSError as error:
        raise paths.unwritable(error.strerror) from None


class _ThreadsConnection:
    """Closed when its thread ends. Left to itself, a connection keeps its files open until a garbage collection."""

    def __init__(self, db: Db) -> None:
        self.db = db

    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # at exit, another thread may still be using it
            self.db.close()


def _connection() -> Db:
    """One for each thread, made again if the state folder has moved."""
    if getattr(_local, "home", None) != paths.home():
        _local.connection, _local.home = _ThreadsConnection(_connect()), paths.home()
    db: Db = _local.connection.db
    return db


@contextmanager
def _transaction(begin: str) -> Iterator[Db]:
    with _errors_as_refusals():
        db = _connection()
        db.execute(begin)
        try:
            _version(db, paths.home() / FILE)  # a newer release may have migrated the store since we connected
            yield db
            db.execute("COMMIT")
        finally:
            db.rollback()


def reading() -> AbstractContextManager[Db]:
    """One consistent view of the store."""
    return _transaction("BEGIN")


def writing() -> AbstractContextManager[Db]:
    """One transaction, alone among writers, and on disk when the block ends."""
    return _transaction("BEGIN IMMEDIATE")


def pragma(statement: str) -> int:
    """Run a PRAGMA outside any transaction, and return the first number of its result, or 0."""
    with _errors_as_refusals():
        rows = _connection().execute(f"PRAGMA {statement}").fetchall()
    return int(rows[0][0]) if rows else 0


def vacuum(pages: int) -> None:
    """Cut up to this many free pages off the end of the store."""
    with _errors_as_refusals():
        _connection().executescript(f"PRAGMA incremental_vacuum({pages})")  # `execute` would stop after one page


def empty_the_log() -> None:
    """Give the space of the write-ahead log back to the disk now, if that is possible."""
    with suppress(Refusal):  # the log may hold pages that would make the store grow
        pragma("wal_checkpoint(TRUNCATE)")


class Watcher:
    """Tells, cheaply enough to poll, whether anyone has written since it last looked."""

    def __init__(self) -> None:
        with _errors_as_refusals():
            self._db = _connect()
        self._seen: int | None = None

    def changed(self) -> bool:
        with _errors_as_refusals():
            version: int = self._db.execute("PRAGMA data_version").fetchone()[0]
        changed = version != self._seen
        self._seen = version
        return changed

    def close(self) -> None:
        self._db.close()
