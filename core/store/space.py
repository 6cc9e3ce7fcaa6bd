"""Deleting a session on a disk that is full, or nearly so.

SQLite writes each page that a transaction changes to its log first, so deleting takes space before it frees any.
"""

from collections.abc import Callable
from contextlib import suppress

from ..errors import Refusal
from .database import DiskFull, Store

_PAGES_AT_ONCE = 16
_ROWS_AT_ONCE = 16
_SNAPSHOTS = "SELECT id FROM snapshots WHERE session_id = ?1"
_DELETE_SOME_ROWS = (
    f"DELETE FROM files WHERE id IN (SELECT id FROM files WHERE snapshot_id IN ({_SNAPSHOTS}) LIMIT ?2)",
    f"""DELETE FROM edits WHERE (snapshot_id, path) IN
        (SELECT snapshot_id, path FROM edits WHERE snapshot_id IN ({_SNAPSHOTS}) LIMIT ?2)""",
    """DELETE FROM progress WHERE rowid IN
       (SELECT rowid FROM progress WHERE turn_id IN (SELECT id FROM turns WHERE session_id = ?1) LIMIT ?2)""",
)


def delete_session(store: Store, session_id: str, delete: Callable[[], None]) -> None:
    """Run `delete`, a transaction that deletes the session, and give the space back to the disk."""
    store.manage_reserve()
    # Keep a commit from zeroing the pages that it frees, or moving others into them. `_shrink` removes them instead.
    store.pragma("secure_delete = FAST")
    store.empty_the_log()
    store.pragma("auto_vacuum = INCREMENTAL")
    try:
        try:
            delete()
        except DiskFull:
            _delete_in_steps(store, session_id, delete)
        with suppress(Refusal):  # the session is gone, and the store will reuse whatever pages it could not return
            _shrink(store)
    finally:
        with suppress(Refusal):
            store.pragma("auto_vacuum = FULL")
            store.empty_the_log()


def _delete_in_steps(store: Store, session_id: str, delete: Callable[[], None]) -> None:
    """Delete the bulk of a session a few rows at a time, since there is no room to log all of it at once."""
    is_damaged = False
    try:
        for statement in _DELETE_SOME_ROWS:
            while _delete_some(store, statement, session_id):
                is_damaged = True
        _shrink(store)
        delete()
    except DiskFull:
        if not is_damaged:
            raise
        message = f"The disk is too full to delete all of {session_id}, and only its patches are gone."
        raise Refusal("store_unavailable", f"{message} Free a megabyte, and delete it again.") from None


def _delete_some(store: Store, statement: str, session_id: str) -> bool:
    store.empty_the_log()
    with store.writing() as db:
        return db.execute(statement, (session_id, _ROWS_AT_ONCE)).rowcount > 0


def _shrink(store: Store) -> None:
    """Cut the free pages off the store in steps that the disk has room for. Each step makes room for a larger one."""
    pages = _PAGES_AT_ONCE
    store.empty_the_log()
    free = store.pragma("freelist_count")
    for _ in range(free.bit_length() * 2):
        store.vacuum(pages)
        store.empty_the_log()
        if not store.pragma("freelist_count"):
            return
        pages += pages // 2
