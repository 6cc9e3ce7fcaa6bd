"""Moves in a session. Each gathers its facts first, then applies one event in one transaction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import settings, sources, turn_control
from ..agents.installed import calling_agent
from ..base import clock
from ..diff.changes import Capture
from ..errors import Refusal
from ..model import source
from ..model.answer import Answer, Reply
from ..model.finding import PERSON, Role
from ..model.session import AgentChoice, Session
from ..model.source import PartLimits, PlanSource, Snapshot
from ..quotes import lookup
from ..rules import authority, flags, guards, ledger, machine
from ..rules.events import Close, Decide, Extend, Propose, Review
from ..rules.seen import Seen
from ..rules.transitions import Move
from ..sources import plan as plan_source
from ..sources import team
from ..store import preferences, sessions, space, turns
from ..store.database import Connection, Store
from ..views import View
from . import queries, scheduling
from .transactions import acting_on, apply_with_snapshot, refuse_during_turn


def part_limits_of_the_next_round(session: Session) -> PartLimits:
    """Broken settings must not cost a reply. The turn reports them, and cuts the parts again once they are mended."""
    try:
        return settings.load(session.choice).part_limits("negotiate")
    except Refusal:
        return PartLimits()


def preview_reply(
    store: Store, session: Session, message: Reply, plan: str | None = None, head: str | None = None
) -> Capture:
    """What the next round would judge, if this reply is one that the rules accept. Nothing is stored."""
    guards.require_move(session, Move.PROPOSE)
    if head is not None and not session.takes_another_head:
        raise Refusal("bad_usage", "Only a review of a commit or a range can be given another head. Leave it out.")
    bundle = sources.of(store, session).capture(part_limits_of_the_next_round(session), plan, head)
    team.require_a_sound_copy(session, bundle)
    if session.pull_request and not message.responses:
        from . import thread_answers  # slow to import

        bundle = bundle._replace(
            completed=thread_answers.complete_reply(store, session, session.pull_request, message, bundle)
        )
    machine.apply(
        session, Propose(bundle.reply_as_sent(message), bundle.snapshot, session.round, clock.now(), bundle.places)
    )
    return bundle


def cautions(session: Session, message: Reply, taken: Capture) -> list[str]:
    """What the proposer should hear before this reply is sent. `taken` is what `preview_reply` gave."""
    message = taken.reply_as_sent(message)
    lines = list(taken.completed.cautions) if taken.completed else []
    is_unchanged = not taken.snapshot.is_new_after(session.snapshot)
    if is_unchanged and flags.claims_a_change(session, message):
        caution = f"This claims a fix, but nothing has changed since round {session.round}. It will be flagged."
        lines.append(" ".join(filter(None, [caution, source.how_to_fix(session)])))
    if ids := ", ".join(finding.id for finding in ledger.unanswered(session, message.responses) if finding.blocking):
        lines.append(f"Blocking, and without an answer of its own: {ids}.")
    return lines


def reply(
    store: Store,
    session_id: str,
    message: Reply,
    *,
    plan: str | None = None,
    plan_file: Path | None = None,
    head: str | None = None,
    answering: int | None = None,
    warn: Callable[[str], None] | None = None,
    choice: AgentChoice | None = None,
    seen: Seen | None = None,
    shown: Snapshot | None = None,
) -> View:
    """Post the proposer's message, with a new snapshot. `answering` is the round that its writer last read.

    `head` names another commit, for a review of a commit or a range. `choice` holds the flags for the turn that will
    follow, so that one that would be refused is refused before anything is posted. `shown` is the work that a person
    agreed to send.
    """
    with acting_on(store, session_id) as view:
        session = view.session
        if choice:
            scheduling.check_choice(view, choice, message.author)
        revised_plan = plan_source.read(plan_file) if plan_file else plan
        bundle = preview_reply(store, session, message, revised_plan, head)
        origin = None if revised_plan is None else PlanSource(path=plan_source.path_to_read_again(plan_file))
        event = Propose(
            bundle.reply_as_sent(message),
            bundle.snapshot,
            answering or session.round,
            clock.now(),
            bundle.places,
            origin,
        )
        if warn:
            for caution in cautions(session, message, bundle):
                warn(caution)
        with store.writing() as db:
            answered = sessions.load(db, session_id)
            apply_with_snapshot(db, session_id, event, bundle)
            # These come second, since "someone else answered first" says more.
            refuse_during_turn(db, session)
            if seen:
                seen.require_unchanged(answered)
            if shown and shown.digest != bundle.snapshot.digest:
                changed = "Your work has changed since you looked, so nothing was sent. Look it over again."
                raise Refusal("invalid_transition", changed)
    return queries.get(store, session_id)


def review_event(store: Store, session: Session, answer: Answer, author: str, checkout: Path | None = None) -> Review:
    """An answer as an event, with its quotes checked against what the round judged. `checkout` is where it read."""
    ledger.require_within_limits(answer)
    source = sources.of(store, session)
    checks = []
    if answer.findings:
        with source.files(cites_files=any(finding.file for finding in answer.findings)) as files:
            checks = [lookup.check(finding, files, str(checkout or session.repo_root)) for finding in answer.findings]
    return Review(answer, checks, session.round, author, clock.now())


def post_answer(store: Store, session_id: str, answer: Answer, author: str, briefed: Snapshot | None = None) -> View:
    """Post a review by hand, outside any turn. `briefed` is the snapshot that its writer was given."""
    with acting_on(store, session_id) as view:
        guards.require_move(view.session, Move.APPROVE if answer.verdict == "approve" else Move.REQUEST_CHANGES)
        event = review_event(store, view.session, answer, author)
        with store.writing() as db:
            refuse_during_turn(db, view.session)
            judged = sessions.load(db, session_id).snapshot
            sessions.apply(db, session_id, event)
            if judged != (briefed or view.session.snapshot):
                raise Refusal("invalid_transition", "The work has changed since you read it. Fetch the session again.")
    return queries.get(store, session_id)


def _caller() -> str:
    return calling_agent() or PERSON


def decide(
    store: Store,
    session_id: str,
    winner: Role,
    reason: str,
    *findings: str,
    defer: bool = False,
    author: str | None = None,
    seen: Seen | None = None,
) -> View:
    """Rule on these findings or, at a deadlock, on all that are disputed. A ruling for the proposer waives them.

    Without an `author`, it is the agent that runs this program, if one does, or else a person.
    """
    event = Decide(winner, findings, reason, clock.now(), defer, author or _caller())
    with acting_on(store, session_id) as view, store.writing() as db:
        if seen:
            seen.require_unchanged(sessions.load(db, session_id), findings or None)
        refuse_during_turn(db, view.session)
        sessions.apply(db, session_id, event)
    return queries.get(store, session_id)


def extend(store: Store, session_id: str, rounds: int = 1) -> View:
    with store.writing() as db:
        sessions.apply(db, session_id, Extend(rounds, _caller()))
    return queries.get(store, session_id)


@contextmanager
def _cancelling_its_turn(store: Store, session_id: str) -> Iterator[Connection]:
    """A transaction that also cancels the running turn and questions, whose processes are gone when it ends."""
    with store.writing() as db:
        running = turns.all_running(db, session_id)
        for turn in running:
            turn_control.end(db, turn.id, "cancelled")
        yield db
    for turn in running:
        turn_control.await_exit(store, turn.id)


def cancel(store: Store, session_id: str) -> View:
    """Stop the running turn, if there is one, and any question. The session stays as it was."""
    with acting_on(store, session_id), _cancelling_its_turn(store, session_id):
        pass
    return queries.get(store, session_id)


def close(store: Store, session_id: str, seen: Seen | None = None) -> View:
    with _cancelling_its_turn(store, session_id) as db:
        if seen:
            seen.require_unchanged(sessions.load(db, session_id))
        sessions.apply(db, session_id, Close())
    return queries.get(store, session_id)


def delete(store: Store, session_id: str, seen: Seen | None = None) -> None:
    def check(db: Connection) -> None:
        session = sessions.load(db, session_id)
        authority.check_deletion(session, _caller())
        if seen:
            seen.require_unchanged(session)

    def check_and_delete() -> None:
        with _cancelling_its_turn(store, session_id) as db:
            check(db)
            sessions.delete(db, session_id)
            preferences.delete_unsent(db, session_id)
            preferences.delete_diff_preferences(db, session_id)

    with acting_on(store, session_id):
        with store.reading() as db:  # on a full disk, the patches are deleted before that transaction can run
            check(db)
        space.delete_session(store, session_id, check_and_delete)
