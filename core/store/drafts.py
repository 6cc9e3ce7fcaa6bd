"""Unsent replies in the store, one for each session."""

from ..model.draft import Draft
from ..model.session import Session
from . import documents, sessions
from .database import Connection


def load(db: Connection, session_id: str) -> Draft | None:
    row = db.execute("SELECT document FROM drafts WHERE session_id = ?", (session_id,)).fetchone()
    return documents.parse(db, Draft, row[0]) if row else None


def load_to_add_to(db: Connection, session: Session) -> Draft:
    """Return the session's draft, or a new one, ready for answers in the current round."""
    return (load(db, session.session_id) or Draft(round=session.round)).brought_to(session)


def save(db: Connection, session_id: str, draft: Draft | None) -> None:
    if draft is None:
        db.execute("DELETE FROM drafts WHERE session_id = ?", (session_id,))
    elif sessions.exists(db, session_id):
        db.execute("REPLACE INTO drafts VALUES (?, ?)", (session_id, draft.model_dump_json()))


def drop_what_was_sent(db: Connection, session: Session, content: bytes) -> None:
    """Remove from the draft what the session's latest reply said. Call it in the transaction that posts the reply."""
    draft, sent = load(db, session.session_id), session.last_message("proposer")
    if draft and sent:
        unsaid = draft.without_what_was_sent(sent, content)
        save(db, session.session_id, None if unsaid.empty else unsaid)
