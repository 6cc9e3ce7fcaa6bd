"""Turns and their progress in the store."""

import json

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


def without_session(db: Connection, folders: list[str] | None, limit: int) -> list[Turn]:
    """List the consensus runs of some work trees, or of all, newest first."""
    clause = "session_id IS NULL AND (?1 = 'null' OR folder IN (SELECT value FROM json_each(?1)))"
    return _select(db, f"{clause} ORDER BY seq DESC LIMIT ?2", json.dumps(folders), limit)


def last_seq(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM turns").fetchone()[0])


def running_or_after(db: Connection, seq: int, ids: list[str]) -> list[Turn]:
    """List the turns that are running, were started after `seq` or have one of these ids, oldest first."""
    clause = "state = 'running' OR seq > ? OR id IN (SELECT value FROM json_each(?)) ORDER BY seq"
    return _select(db, clause, seq, json.dumps(ids))


def save_progress(db: Connection, turn_id: str, step: Progress) -> None:
    text = clip(step.text, limits.PROGRESS_CHARS)
    db.execute("REPLACE INTO progress VALUES (?, ?, ?, ?, ?)", (turn_id, step.number, step.kind, text, step.state))
    oldest = step.number - limits.PROGRESS_STEPS
    db.execute("DELETE FROM progress WHERE turn_id = ? AND number <= ?", (turn_id, oldest))


def progress(db: Connection, turn_id: str, after: int = 0) -> list[Progress]:
    query = "SELECT number, kind, text, state FROM progress WHERE turn_id = ? AND number > ? ORDER BY number"
    return [Progress._make(row) for row in db.execute(query, (turn_id, after))]
