"""A throwaway copy of the store, in which a step can be tried out with the code that would really take it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..base import paths
from .database import Store


@contextmanager
def copy_of(store: Store) -> Iterator[Store]:
    """Yield a copy of the store that lacks its work in progress, and delete the copy afterwards."""
    with paths.scratch() as folder, closing(Store(folder)) as copy:
        with store.reading() as db, copy.errors_as_refusals(), closing(copy.connect()) as target:
            target.execute("PRAGMA synchronous = OFF")
            db.backup(target)
        # Their locks are beside the real store. Here they would look abandoned, so a look at a session would end a live
        # worker's processes, or take back an edit to the user's files.
        with copy.writing() as db:
            db.execute("DELETE FROM turns WHERE state = 'running'")
            db.execute("DELETE FROM pending_edits")
        yield copy
