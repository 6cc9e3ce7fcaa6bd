"""The store: one SQLite file in the state folder, with its connections and transactions."""

import fcntl
import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ..base import paths
from ..errors import Refusal
from . import migration
from .schema import FORMAT

FILE = "scratchpad.sqlite3"
_RESERVE_BYTES = 256 * 1024


class DiskFull(Refusal):
    """A transaction found no room on the disk."""


class Connection(sqlite3.Connection):
    """A connection inside a transaction. The other modules of this package run their queries on one."""

    store: "Store"


class Store:
    """The sessions, turns and drafts in one state folder. Each thread that uses it gets its own connection."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or paths.home()
        self.file = self.folder / FILE
        self._local = threading.local()

    def reading(self) -> AbstractContextManager[Connection]:
        """Begin a transaction that sees one consistent state of the store."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        """Begin a transaction that excludes other writers, and is on disk when the block ends."""
        return self._transaction("BEGIN IMMEDIATE")

    def close(self) -> None:
        """Close this thread's connection. The next transaction opens a new one."""
        vars(self._local).clear()

    def private_folder(self, *parts: str) -> Path:
        """Return a folder inside the state folder, creating it if it is missing."""
        return paths.folder(*parts, inside=self.folder)

    def open_lock_file(self, name: str) -> TextIO:
        """Open a file in the state folder, for the caller to lock."""
        try:
            return (self.private_folder() / name).open("w")
        except OSError as error:
            raise paths.state_folder_error(error.strerror, self.folder) from None

    def pragma(self, statement: str) -> int:
        """Run a PRAGMA outside any transaction, and return the first number of its result, or 0."""
        with self.errors_as_refusals():
            rows = self._connection().execute(f"PRAGMA {statement}").fetchall()
        return int(rows[0][0]) if rows else 0

    def vacuum(self, pages: int) -> None:
        """Cut up to this many free pages off the end of the file."""
        with self.errors_as_refusals():
            # `execute` would stop after one page.
            self._connection().executescript(f"PRAGMA incremental_vacuum({pages})")

    def empty_the_log(self) -> None:
        """Give the space of the write-ahead log back to the disk now, if that is possible."""
        with suppress(Refusal):  # the log may hold pages that would make the store grow
            self.pragma("wal_checkpoint(TRUNCATE)")

    def manage_reserve(self) -> None:
        """Hold a little disk space while there is plenty, and release it when the disk is full.

        SQLite needs some room even to read, and without this nobody could list or delete sessions to free more.
        """
        reserve = self.private_folder() / "reserve"
        with suppress(OSError):
            free = shutil.disk_usage(self.folder).free
            if free < _RESERVE_BYTES:
                reserve.unlink()
            elif free > 3 * _RESERVE_BYTES and not reserve.exists():
                reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # a file system may compress zeros away

    def connect(self) -> Connection:
        """Open a new connection, first creating or migrating the store if that is needed."""
        self.manage_reserve()
        db = sqlite3.connect(self.file, timeout=60, isolation_level=None, factory=Connection)
        try:
            if self._format(db) < FORMAT:
                self._upgrade(db)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA cache_size = -256")  # KB. Each thread has a connection, and the system caches the file
        except BaseException:
            db.close()
            raise
        return db

    @contextmanager
    def errors_as_refusals(self) -> Iterator[None]:
        """Turn SQLite's errors into refusals that name the cause and a next step."""
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # a bug of ours, which should not be mistaken for a bad disk
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith("SQLITE_BUSY"):
                message = f"Another process has kept {self.file} locked for a minute. Try again."
                raise Refusal("store_busy", message) from None
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                message = f"{self.file} is damaged ({error}). Restore it, or move it away to start afresh."
                raise Refusal("store_unavailable", message) from None
            refusal = paths.state_folder_error(error, self.folder)
            if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):  # a quota gives the second
                raise DiskFull(refusal.code, refusal.message) from None
            raise refusal from None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self.errors_as_refusals():
            db = self._connection()
            db.execute(begin)
            db.store = self
            try:
                self._format(db)  # a newer release may have migrated the store since we connected
                yield db
                db.execute("COMMIT")
            finally:
                del db.store  # a reference cycle would keep the files open after the store is dropped
                db.rollback()

    def _connection(self) -> Connection:
        if not hasattr(self._local, "owner"):
            self._local.owner = _ConnectionOwner(self.connect())
        db: Connection = self._local.owner.db
        return db

    def _format(self, db: Connection) -> int:
        """Return the store's format, and refuse one that a newer release wrote."""
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise Refusal(
                "store_too_new",
                f"{self.file} was written by a newer release (format {version}; this one reads up to "
                f"{FORMAT}), and was left untouched. Upgrade review-negotiator, or restart it if you just have.",
            )
        return version

    def _upgrade(self, db: Connection) -> None:
        """Create the tables, or migrate them. It is one transaction, so a kill leaves the store as it was."""
        try:
            # SQLite does not wait for its lock when it switches to WAL, so the first users queue here.
            with self.file.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if (version := self._format(db)) == 0:
                    self.folder.chmod(0o700)
                    self.file.chmod(0o600)
                    db.execute("PRAGMA auto_vacuum = FULL")
                    db.execute("PRAGMA journal_mode = WAL")
                db.execute("PRAGMA foreign_keys = OFF")
                db.execute("BEGIN IMMEDIATE")
                if version == 0:
                    migration.create_tables(db)
                elif version < 3:  # it may be 3 by now, if another process migrated it while we waited
                    migration.to_format_3(db, version)
                db.execute(f"PRAGMA user_version = {FORMAT}")
                db.execute("COMMIT")
        except OSError as error:
            raise paths.state_folder_error(error.strerror, self.folder) from None
        except migration.UnreadableRecord as record:
            raise Refusal(
                "store_unavailable",
                f"{self.file} can't be upgraded, because {record} is damaged. Nothing was changed. Restore the "
                "file from a backup, or move it away to start afresh.",
            ) from None


class _ConnectionOwner:
    """Closes a connection when its thread ends. Otherwise its files would stay open until a garbage collection."""

    def __init__(self, db: Connection) -> None:
        self.db = db

    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # at exit, another thread may still be using it
            self.db.close()


class Watcher:
    """Tells, cheaply enough to poll, whether anyone has written to the store since the last look."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.errors_as_refusals():
            self._db = store.connect()
        self._seen: int | None = None

    def changed(self) -> bool:
        with self._store.errors_as_refusals():
            version: int = self._db.execute("PRAGMA data_version").fetchone()[0]
        changed = version != self._seen
        self._seen = version
        return changed

    def close(self) -> None:
        self._db.close()
