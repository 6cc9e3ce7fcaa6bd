"""What the moves share as they change a session in the store."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..diff.changes import SnapshotBundle
from ..errors import Refusal
from ..negotiation.events import Propose, Recapture
from ..negotiation.session import Session
from ..store import db, drafts, sessions, snapshots, turns
from ..turns.workers import alive
from ..views import View
from . import queries


@contextmanager
def acting_on(session_id: str) -> Iterator[View]:
    """The session as it is now. A refusal from inside the block is given its status."""
    view = queries.get(session_id)
    try:
        yield view
    except Refusal as refusal:
        refusal.status = refusal.status or view.session.status
        raise


def apply_with_snapshot(store: db.Db, session_id: str, event: Propose | Recapture, bundle: SnapshotBundle) -> Session:
    session = sessions.apply(store, session_id, event)
    snapshots.save(store, session_id, session.round, bundle)
    if isinstance(event, Propose):
        drafts.drop_what_was_sent(store, session, bundle.content)
    return session


def refuse_during_turn(store: db.Db, session: Session) -> None:
    if turn := turns.running(store, session.session_id):
        raise Refusal(
            "turn_running",
            f"The {turn.role}'s turn is running. Wait for it, or stop it with "
            f"`negotiator cancel {session.session_id}`.",
            session.status,
        )


def refuse_to_edit_during_turns(store: db.Db, session: Session) -> None:
    """Refuse during this session's turn, and while another session's agent may be rewriting the same files."""
    refuse_during_turn(store, session)
    for turn in turns.running_in(store, session.repo_root):
        if turn.role == "proposer" and alive(turn.id):
            raise Refusal(
                "turn_running",
                f"The proposer agent of session {turn.session_id} is editing this work tree. Wait for it, or stop it "
                f"with `negotiator cancel {turn.session_id}`.",
            )
