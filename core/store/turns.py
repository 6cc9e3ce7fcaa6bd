"""Turns and their progress in the store."""

from ..base import limits
from ..base.text import clip
from ..errors import Refusal
from ..model.turn import Progress, Turn
from . import documents
from .database import Connection


def save(db: Connection, turn: Turn) -> None:
    db.execute(
        """INSERT INTO turns (id, session_id, folder, role, state, document) VALUES (?, ?, ?, ?, ?, ?)
           ON CONFLICT (id) DO UPDATE SET state = excluded.state, document = excluded.document""",
        (turn.id, turn.session_id, turn.folder, turn.role, turn.state, turn.model_dump_json()),
    )


def _select(db: Connection, clause: str, *values: object) -> list[Turn]:
    rows = db.execute(f"SELECT document FROM turns WHERE {clause}", values)
    return [documents.parse(db, Turn, row[0]) for row in rows]


def find(db: Connection, turn_id: str) -> Turn | None:
    return next(iter(_select(db, "id = ?", turn_id)), None)


def load(db: Connection, turn_id: str) -> Turn:
    if turn := find(db, turn_id):
        return turn
    raise Refusal("session_not_found", "The turn is gone: it was deleted.")


def delete(db: Connection, turn_id: str) -> None:
    db.execute("DELETE FROM turns WHERE id = ?", (turn_id,))


def in_session(db: Connection, session_id: str) -> list[Turn]:
    """List a session's turns and side jobs, oldest first."""
    return _select(db, "session_id = ? ORDER BY seq", session_id)


def running_main_turn(db: Connection, session_id: str) -> Turn | None:
    """Return the session's running turn, if it has one. A side job does not count."""
    return next((turn for turn in all_running(db, session_id) if not turn.is_side_job), None)


def all_running(db: Connection, session_id: str) -> list[Turn]:
    return _select(db, "session_id = ? AND state = 'running'", session_id)


def running_in(db: Connection, folder: str) -> list[Turn]:
    """List the running turns of every session in a work tree."""
    return _select(db, "session_id IS NOT NULL AND state = 'running' AND folder = ?", folder)


def without_session(db: Connection, folder: str, limit: int) -> list[Turn]:
    """List a work tree's consensus runs, newest first."""
    return _select(db, "session_id IS NULL AND folder = ? ORDER BY seq DESC LIMIT ?", folder, limit)


def save_progress(db: Connection, turn_id: str, step: Progress) -> None:
    text = clip(step.text, limits.PROGRESS_CHARS)
    db.execute("REPLACE INTO progress VALUES (?, ?, ?, ?, ?)", (turn_id, step.number, step.kind, text, step.state))
    oldest = step.number - limits.PROGRESS_STEPS
    db.execute("DELETE FROM progress WHERE turn_id = ? AND number <= ?", (turn_id, oldest))


def progress(db: Connection, turn_id: str, after: int = 0) -> list[Progress]:
    query = "SELECT number, kind, text, state FROM progress WHERE turn_id = ? AND number > ? ORDER BY number"
    return [Progress._make(row) for row in db.execute(query, (turn_id, after))]
