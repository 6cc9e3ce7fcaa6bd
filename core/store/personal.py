"""What is the person's own and no part of the record: unsent drafts, and preferences."""

from ..model import Model
from ..negotiation.answer import Reply
from ..negotiation.session import Disposition, Response, Session
from . import db, sessions


class Draft(Model):
    round: int  # the round that it answers
    body: str = ""
    disposition: Disposition | None = None
    responses: dict[str, Response] = {}
    plan: str | None = None

    @property
    def empty(self) -> bool:
        return not (self.body or self.responses or self.plan)

    def as_reply(self, session: Session) -> Reply:
        """Without its answers to findings that have been settled since."""
        responses = [self.responses[it.id] for it in session.open_findings if it.id in self.responses]
        implied: Disposition | None = "revised" if self.plan and not responses else None
        return Reply(body=self.body, disposition=self.disposition or implied, responses=responses)


def draft(session_id: str) -> Draft | None:
    with db.reading() as store:
        row = store.execute("SELECT document FROM drafts WHERE session_id = ?", (session_id,)).fetchone()
    return Draft.model_validate_json(row[0]) if row else None


def save_draft(session_id: str, draft: Draft | None) -> None:
    with db.writing() as store:
        if draft is None:
            store.execute("DELETE FROM drafts WHERE session_id = ?", (session_id,))
        elif sessions.exists(store, session_id):
            store.execute("REPLACE INTO drafts VALUES (?, ?)", (session_id, draft.model_dump_json()))


def preference(name: str) -> str | None:
    with db.reading() as store:
        row = store.execute("SELECT value FROM preferences WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def save_preference(name: str, value: str) -> None:
    with db.writing() as store:
        store.execute("REPLACE INTO preferences VALUES (?, ?)", (name, value))
