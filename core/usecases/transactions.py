"""What the moves share as they change a session in the store."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..diff.changes import Capture
from ..errors import Refusal
from ..model.session import Session
from ..process.workers import alive
from ..rules import guards
from ..rules.events import Propose, Recapture
from ..store import drafts, sessions, snapshots, turns
from ..store.database import Connection, Store
from ..views import View
from . import queries


@contextmanager
def acting_on(store: Store, session_id: str) -> Iterator[View]:
    """The session as it is now. A refusal from inside the block is given its status."""
    view = queries.get(store, session_id)
    try:
        yield view
    except Refusal as refusal:
        refusal.status = refusal.status or view.session.status
        raise


def apply_with_snapshot(db: Connection, session_id: str, event: Propose | Recapture, bundle: Capture) -> Session:
    session = sessions.apply(db, session_id, event)
    snapshots.save(db, session_id, session.round, bundle)
    if isinstance(event, Propose):
        drafts.drop_what_was_sent(db, session, bundle.content)
    return session


def refuse_during_turn(db: Connection, session: Session) -> None:
    """Repeat the guard against a running turn inside the transaction, since one may just have started."""
    guards.require_no_turn(session, turns.running(db, session.session_id))


def refuse_to_edit_during_turns(db: Connection, session: Session) -> None:
    """Refuse during this session's turn, and while another session's agent may be rewriting the same files."""
    refuse_during_turn(db, session)
    for turn in turns.running_in(db, session.repo_root):
        if turn.role == "proposer" and alive(db.store, turn.id):
            raise Refusal(
                "turn_running",
                f"The proposer agent of session {turn.session_id} is editing this work tree. Wait for it, or stop it "
                f"with `negotiator cancel {turn.session_id}`.",
            )
