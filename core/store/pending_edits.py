"""The journal of an edit to the user's files. An entry lasts from before the first write until the edit is recorded."""

from ..base.model import Model
from ..base.user_files import FileEdit
from ..model.finding import FindingEdit
from . import documents
from .database import Connection


class PendingEdit(Model):
    session_id: str
    files: list[FileEdit]
    action: FindingEdit | None = None  # None for an agent's revision of a plan, which its own turn records


def load(db: Connection) -> PendingEdit | None:
    row = db.execute("SELECT document FROM pending_edits").fetchone()
    return documents.parse(db, PendingEdit, row[0]) if row else None


def exists(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM pending_edits").fetchone() is not None


def save(db: Connection, edit: PendingEdit) -> None:
    db.execute("INSERT INTO pending_edits VALUES (1, ?)", (edit.model_dump_json(),))


def clear(db: Connection) -> None:
    db.execute("DELETE FROM pending_edits")
