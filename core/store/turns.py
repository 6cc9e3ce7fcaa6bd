"""Turns and their progress in the store."""

from .. import limits
from ..errors import Refusal
from ..text import clip
from ..turns.record import Progress, Turn
from .db import Db


def save(db: Db, turn: Turn) -> None:
    db.execute(
        """INSERT INTO turns (id, session_id, folder, state, document) VALUES (?, ?, ?, ?, ?)
           ON CONFLICT (id) DO UPDATE SET state = excluded.state, document = excluded.document""",
        (turn.id, turn.session_id, turn.folder, turn.state, turn.model_dump_json()),
    )


def _select(db: Db, clause: str, *values: object) -> list[Turn]:
    rows = db.execute(f"SELECT document FROM turns WHERE {clause}", values)
    return [Turn.model_validate_json(row[0]) for row in rows]


def load(db: Db, turn_id: str) -> Turn:
    if found := _select(db, "id = ?", turn_id):
        return found[0]
    raise Refusal("session_not_found", "The turn is gone: it was deleted.")


def delete(db: Db, turn_id: str) -> None:
    db.execute("DELETE FROM turns WHERE id = ?", (turn_id,))


def of_session(db: Db, session_id: str) -> list[Turn]:
    return _select(db, "session_id = ? ORDER BY seq", session_id)


def running(db: Db, session_id: str) -> Turn | None:
    return next(iter(_select(db, "session_id = ? AND state = 'running'", session_id)), None)


def without_session(db: Db, folder: str, limit: int) -> list[Turn]:
    """Newest first."""
    return _select(db, "session_id IS NULL AND folder = ? ORDER BY seq DESC LIMIT ?", folder, limit)


def save_progress(db: Db, turn_id: str, step: Progress) -> None:
    text = clip(step.text, limits.PROGRESS_CHARS)
    db.execute("REPLACE INTO progress VALUES (?, ?, ?, ?, ?)", (turn_id, step.number, step.kind, text, step.state))
    oldest = step.number - limits.PROGRESS_STEPS
    db.execute("DELETE FROM progress WHERE turn_id = ? AND number <= ?", (turn_id, oldest))


def progress(db: Db, turn_id: str, after: int = 0) -> list[Progress]:
    query = "SELECT number, kind, text, state FROM progress WHERE turn_id = ? AND number > ? ORDER BY number"
    return [Progress._make(row) for row in db.execute(query, (turn_id, after))]
