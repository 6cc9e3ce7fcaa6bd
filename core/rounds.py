"""Moves in a session. Each gathers its facts first, then changes the session in one transaction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import limits, views
from .errors import Refusal
from .files import read_file
from .negotiation import evidence, flags, ledger, machine
from .negotiation.answer import Answer, Reply
from .negotiation.events import Close, Decide, Event, Extend, Propose, Review
from .negotiation.machine import Move
from .negotiation.session import Role, Session, Snapshot
from .opening import rereadable
from .snapshots import capture
from .snapshots.patches import Capture
from .store import changes, db, sessions, turns
from .turns import control
from .turns.record import Turn, now
from .views import View


@contextmanager
def about(session_id: str) -> Iterator[View]:
    """The session, whose status goes on any refusal from inside the block."""
    view = views.get(session_id)
    try:
        yield view
    except Refusal as refusal:
        refusal.status = refusal.status or view.session.status
        raise


def transition(store: db.Db, session_id: str, event: Event, taken: Capture | None = None) -> Session:
    session = machine.apply(sessions.load(store, session_id), event)
    sessions.save(store, session)
    if taken:
        changes.save(store, session_id, session.round, taken)
    return session


def snapshot(session: Session, round: int, plan: str | None = None) -> Capture | None:
    with db.reading() as store:
        needed = {max(1, round - 1), session.round}
        contents = {number: changes.content(store, session.session_id, number) for number in needed}
    return capture.later(session, round, contents, plan)


def pending(session: Session, plan: str | None = None) -> Capture:
    """What the next round would judge, if the proposer replied now."""
    if plan is not None and session.kind == "code":
        raise Refusal("bad_input", "This session reviews code, so it takes no plan. Leave the plan out.")
    taken = snapshot(session, session.round + 1, plan)
    assert taken is not None
    return taken


def rehearse(session: Session, message: Reply, plan: str | None = None) -> Capture:
    """What the next round would judge, if this reply is one that the rules accept. Nothing is stored."""
    machine.require(session, Move.PROPOSE)
    taken = pending(session, plan)
    machine.apply(session, Propose(message, taken.captured, session.round, now()))
    return taken


def cautions(session: Session, message: Reply, taken: Capture) -> list[str]:
    """What the proposer should hear before this reply is sent."""
    said = []
    if flags.claims_change(message) and taken.captured.snapshot.digest == session.snapshot.digest:
        said.append(f"This claims a fix, but nothing has changed since round {session.round}. It will be flagged.")
    if ids := ", ".join(finding.id for finding in ledger.unanswered(session, message.responses) if finding.blocking):
        said.append(f"Blocking, and without an answer of its own: {ids}.")
    return said


def _refuse_during_turn(store: db.Db, session: Session) -> None:
    if turn := turns.running(store, session.session_id):
        raise Refusal(
            "turn_running",
            f"The {turn.role}'s turn is running. Wait for it, or stop it with "
            f"`negotiator cancel {session.session_id}`.",
            session.status,
        )


def reply(
    session_id: str,
    message: Reply,
    *,
    plan: str | None = None,
    plan_file: Path | None = None,
    answering: int | None = None,
    warn: Callable[[str], None] | None = None,
) -> View:
    """Post the proposer's message, with a new snapshot. `answering` is the round that its writer last read."""
    with about(session_id) as view:
        session = view.session
        taken = rehearse(session, message, read_file(plan_file, limits.PLAN_CHARS) if plan_file else plan)
        event = Propose(message, taken.captured, answering or session.round, now())
        if warn:
            for caution in cautions(session, message, taken):
                warn(caution)
        with db.writing() as store:
            after = transition(store, session_id, event, taken)
            _refuse_during_turn(store, session)
            if plan is not None or plan_file:  # from now on, that is where the plan comes from
                sessions.save(store, after.model_copy(update={"plan_path": rereadable(plan_file)}))
    return views.get(session_id)


def examine(session: Session, answer: Answer, author: str, turn: Turn | None = None) -> Review:
    """An answer as an event, with its quotes checked against what the round judged."""
    ledger.check_size(answer)
    checks = []
    if answer.findings:
        with db.reading() as store:
            content = changes.content(store, session.session_id, session.round)
        with capture.stored(session, content, any(finding.file for finding in answer.findings)) as sources:
            checks = [evidence.check(finding, sources, session.repo_root) for finding in answer.findings]
    model, seconds = (turn.model, turn.seconds) if turn else (None, None)
    return Review(answer, checks, session.round, author, now(), model, seconds, capture.tree_moved(session))


def post_answer(session_id: str, answer: Answer, author: str, briefed: Snapshot | None = None) -> View:
    """Post a review by hand, outside any turn. `briefed` is the snapshot that its writer was given."""
    with about(session_id) as view:
        machine.require(view.session, Move.APPROVE if answer.verdict == "approve" else Move.REQUEST_CHANGES)
        event = examine(view.session, answer, author)
        with db.writing() as store:
            _refuse_during_turn(store, view.session)
            if transition(store, session_id, event).snapshot != (briefed or view.session.snapshot):
                raise Refusal("invalid_transition", "The work has changed since you read it. Fetch the session again.")
    return views.get(session_id)


def _move(session_id: str, event: Event) -> View:
    with db.writing() as store:
        transition(store, session_id, event)
    return views.get(session_id)


def decide(session_id: str, winner: Role, reason: str, finding: str | None = None) -> View:
    """A person's ruling on one disputed finding, or on all of them."""
    return _move(session_id, Decide(winner, finding, reason, now()))


def extend(session_id: str, rounds: int = 1) -> View:
    return _move(session_id, Extend(rounds))


@contextmanager
def _stopping(session_id: str) -> Iterator[db.Db]:
    """A transaction that also cancels the running turn, whose processes are gone when the block ends."""
    with db.writing() as store:
        if turn := turns.running(store, session_id):
            control.end(store, turn.id, "cancelled")
        yield store
    if turn:
        control.await_exit(turn.id)


def cancel(session_id: str) -> View:
    """Stop the running turn, if there is one. The session stays as it was."""
    with about(session_id), _stopping(session_id):
        pass
    return views.get(session_id)


def close(session_id: str) -> View:
    with _stopping(session_id) as store:
        transition(store, session_id, Close())
    return views.get(session_id)


def delete(session_id: str) -> None:
    with about(session_id), _stopping(session_id) as store:
        sessions.delete(store, session_id)
    db.shrink()
