"""The steps that are shared by the use cases that change a session.

A use case loads the session's view with `acting_on`, passes its guard, and gathers its facts, which can be slow.
Only then does it open a transaction, to apply one event. Another process may have acted in the meantime, so the
transaction checks again.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..diff.changes import Capture
from ..errors import Refusal
from ..model.session import Session
from ..rules import guards
from ..rules.events import Propose, Recapture
from ..rules.seen import Seen
from ..store import drafts, sessions, snapshots, turns
from ..store.database import Connection, Store
from ..views import View
from . import queries


@contextmanager
def acting_on(store: Store, session_id: str) -> Iterator[View]:
    """Yield the session's current view, and add its status to any refusal that the block raises."""
    view = queries.get(store, session_id)
    try:
        yield view
    except Refusal as refusal:
        refusal.status = refusal.status or view.session.status
        raise


@contextmanager
def as_seen(
    store: Store, session_id: str, seen: Seen | None, about: Iterable[str] | None = None
) -> Iterator[Connection]:
    """Open a write transaction, or refuse if the round or the findings that an action is `about` are not as `seen`."""
    with store.writing() as db:
        if seen:
            seen.require_unchanged(sessions.load(db, session_id), about)
        yield db


@contextmanager
def between_turns(store: Store, session_id: str) -> Iterator[Connection]:
    """Open a write transaction, or refuse if a turn is running."""
    with store.writing() as db:
        require_between_turns(db, sessions.load(db, session_id))
        yield db


def require_between_turns(db: Connection, session: Session) -> None:
    """Refuse if a turn is running, from within a transaction that is already open."""
    guards.require_no_turn(session, turns.running_main_turn(db, session.session_id))


def apply_with_snapshot(db: Connection, session_id: str, event: Propose | Recapture, capture: Capture) -> Session:
    """Apply an event that brings a new snapshot, and store that snapshot's content."""
    session = sessions.apply(db, session_id, event)
    snapshots.save(db, session_id, session.round, capture)
    if isinstance(event, Propose):
        drafts.drop_what_was_sent(db, session, capture.content)
    return session
