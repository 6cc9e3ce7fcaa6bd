"""Editing the user's files so that they, the index and the record agree, however the process ends.

One process edits at a time. It first stores a journal entry that describes the edit. Then one transaction writes the
files, stages them, records the action and clears the entry. A failure takes the edit back at once. After a kill, the
next process finds the entry: it records the edit if the files have it, and otherwise takes back what was written.
"""

import fcntl
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..base import user_files
from ..base.user_files import FileEdit
from ..errors import Refusal
from ..model.finding import FindingEdit
from ..model.session import Session
from ..quotes import replacement
from ..sources.worktree import StagedReader
from ..store import drafts, pending_edits, sessions
from ..store.database import Connection, Store
from ..store.pending_edits import PendingEdit

_LOCK_SECONDS = 60
_POLL_SECONDS = 0.02


class Editor:
    """Edits the user's files while the lock is held. Get one from `locked`."""

    def __init__(self, store: Store, lock: int) -> None:
        self.store = store
        self._lock = lock

    @contextmanager
    def journaled(self, edit: PendingEdit) -> Iterator[Callable[[Connection], None]]:
        """Yield the function that makes the edit. Call it in a transaction that begins and ends inside this block."""
        with self.store.writing() as db:
            session = sessions.load(db, edit.session_id)
            pending_edits.save(db, edit)
        written: list[FileEdit] = []
        staged: list[FileEdit] = []

        def make(db: Connection) -> None:
            if edit.action:
                record(db, edit.session_id, edit.action)  # first, since the rules may refuse it
            pending_edits.clear(db)
            for file in edit.files:
                user_files.require_unchanged(file)
                written.append(file)
                user_files.write(file)
            staged.extend(edit.files)
            try:
                self._stage(session, edit.files)
            except Refusal:  # git stages all of a patch or none of it
                staged.clear()
                raise

        try:
            yield make
        except BaseException:
            self._take_back(session, written, staged)
            raise

    def _stage(self, session: Session, files: list[FileEdit]) -> None:
        if files and session.source.kind == "staged":
            StagedReader(self.store, session).stage(files, self._lock)

    def _take_back(self, session: Session, written: list[FileEdit], staged: list[FileEdit]) -> None:
        try:
            with self.store.reading() as db:
                if not pending_edits.exists(db):  # the failure came after the commit
                    return
            self._stage(session, [file.inverse for file in staged])
            for file in reversed(written):
                user_files.undo(file)
        except Refusal:
            if not written:
                return
            names = ", ".join(str(file.path) for file in written)
            raise Refusal(
                "write_failed",
                f"The edit to {names} could be neither finished nor taken back. Free some disk space, and run "
                f"`negotiator show {session.session_id}`, which does one or the other.",
            ) from None
        with suppress(Refusal), self.store.writing() as db:  # on a full disk, the next process clears the entry
            pending_edits.clear(db)

    def recover(self) -> None:
        """Finish or take back the edit of a process that died."""
        with self.store.reading() as db:
            edit = pending_edits.load(db)
        if edit is None:
            return
        for file in edit.files:
            user_files.repair(file)
        is_kept = all(_was_written(file, edit.action) for file in edit.files) and self._try_to_stage(edit)
        if not is_kept:
            for file in reversed(edit.files):
                user_files.undo(file)
        with self.store.writing() as db:
            if is_kept and edit.action:
                with suppress(Refusal):  # the session has ended or been deleted since
                    record(db, edit.session_id, edit.action)
            pending_edits.clear(db)

    def _try_to_stage(self, edit: PendingEdit) -> bool:
        with self.store.reading() as db:
            if not sessions.exists(db, edit.session_id):
                return True
            session = sessions.load(db, edit.session_id)
        try:
            self._stage(session, edit.files)
        except Refusal as refusal:
            if refusal.code == "store_unavailable":  # we can't tell what the index has, so this must wait
                raise
            return False
        return True


def _was_written(file: FileEdit, action: FindingEdit | None) -> bool:
    """Tell whether the file has the edit, even if the user has gone on to change other lines."""
    now = user_files.read_if_file(file.path)
    if now is None or user_files.is_written(file.inverse):
        return False
    if user_files.is_written(file) or action is None or action.lines is None:
        return True
    is_applied = replacement.is_applied(action.lines, now.decode("utf-8-sig", errors="replace"))
    return is_applied == (action.kind == "apply")


def record(db: Connection, session_id: str, action: FindingEdit) -> Session:
    """Add the action to the finding's history. Applying also marks it fixed in the draft, and undoing unmarks it."""
    session = sessions.apply(db, session_id, action)
    if action.kind == "save":
        return session
    draft = drafts.load_to_add_to(db, session)
    if action.kind == "undo":
        draft = draft.with_fix_undone(action.finding)
    else:
        draft = draft.with_answer(action.finding, "fixed")
    drafts.save(db, session_id, None if draft.empty else draft)
    return session


@contextmanager
def locked(store: Store, seconds: float = _LOCK_SECONDS) -> Iterator[Editor]:
    """Wait until no other process is editing. Read what you will edit only inside this block."""
    with store.open_lock_file("edits.lock") as lock:
        _acquire(lock.fileno(), seconds)
        editor = Editor(store, lock.fileno())
        editor.recover()
        yield editor


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl+C and the like until the block ends. Start no lasting process in it, which would inherit that."""
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _acquire(lock: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(_POLL_SECONDS)
    raise Refusal("store_busy", "Another negotiator command is still editing files. Let it end, and try again.")


def recover(store: Store, wait_seconds: float) -> None:
    """Finish or take back the edit of a process that died, which `locked` does as it takes the lock."""
    with locked(store, wait_seconds):
        pass
