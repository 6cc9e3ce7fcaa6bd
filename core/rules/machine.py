"""The state machine. `apply` is the only way in which a session changes."""

from ..base import limits
from ..errors import Refusal
from ..model.session import Message, Session, Status, Verdict
from . import authority, flags, ledger, next_steps, notes, panel, readings, rulings
from .events import (
    Apply,
    Ask,
    Captured,
    ChooseAgents,
    Close,
    Comment,
    Decide,
    Event,
    Extend,
    Hand,
    JoinReadings,
    Propose,
    Recapture,
    RecordRun,
    Review,
    Save,
    Undo,
)
from .proof import claims, objections
from .transitions import TRANSITIONS, Move, allows, require

OUTCOMES = (Status.AGREED, Status.ADVISED, Status.DEADLOCKED)

_OfOneRound = Propose | Recapture | Review | JoinReadings | Comment | RecordRun
_MOVES: dict[type[Event], Move] = {
    Propose: Move.PROPOSE,
    Recapture: Move.RECAPTURE,
    ChooseAgents: Move.CHOOSE_AGENTS,
    JoinReadings: Move.READ,
    Comment: Move.COMMENT,
    Ask: Move.NOTE,
    Apply: Move.NOTE,
    Undo: Move.NOTE,
    Hand: Move.NOTE,
    Save: Move.NOTE,
    RecordRun: Move.NOTE,
    Extend: Move.EXTEND,
    Close: Move.CLOSE,
}


def begin(blank: Session, opening: Message, captured: Captured) -> Session:
    _check_cap(blank.max_rounds)
    session = blank.model_copy(update={"messages": [opening], "snapshots": [captured.snapshot]})
    session.flags = flags.raised(session)
    return session


def apply(before: Session, event: Event) -> Session:
    """The session after the event. Raises a Refusal, and never changes `before`."""
    move = _move_of(before, event)
    require(before, move)
    session = before.model_copy(deep=True)
    try:
        _record(session, event)
    except Refusal as refusal:
        refusal.status = before.status
        raise
    if isinstance(event, Review | JoinReadings):
        is_by_hand = isinstance(event, Review) and event.part is None
        move = _close_round(session) if is_by_hand or not readings.due(session) else Move.READ
    elif isinstance(event, Comment | Decide | RecordRun) and before.status == Status.AGREED and session.blockers:
        move = Move.OBJECT
    elif isinstance(event, RecordRun) and _only_the_tests_blocked(before, session):
        move = Move.CLEAR
    session.status = TRANSITIONS[before.status][move]
    if session.status != Status.CLOSED:  # closing keeps the outcome
        session.outcome = session.status if session.status in OUTCOMES else None
    session.flags = flags.raised(session)
    return session


def _only_the_tests_blocked(before: Session, after: Session) -> bool:
    """Tell whether a run has just closed the tests' finding, and so completed an approval."""
    has_closed = before.tests_finding in before.open_findings and after.tests_finding not in after.open_findings
    return has_closed and after.is_approved and not after.snapshot.unshown and allows(before, Move.CLEAR)


def _move_of(session: Session, event: Event) -> Move:
    if isinstance(event, Review):
        return _verdict_move(session, event.answer.verdict)
    if isinstance(event, Decide):
        return rulings.move_of(session)
    return _MOVES[type(event)]


def _verdict_move(session: Session, verdict: Verdict | None) -> Move:
    if session.mode == "advise":
        return Move.ADVISE
    if verdict == "approve":
        return Move.APPROVE_IN_PART if session.snapshot.unshown else Move.APPROVE
    return Move.REQUEST_CHANGES if session.has_rounds_left else Move.HOLD_OUT


def _close_round(session: Session) -> Move:
    """No event asks for this move: it follows from the readings being in."""
    message = readings.join(session)
    session.messages.append(message)
    if session.mode == "negotiate":
        objections.record(session)
    # The reviewer can't approve over a failed run, or over a blocking comment that came while it read.
    return _verdict_move(session, "request_changes" if session.blockers else message.verdict)


def _record(session: Session, event: Event) -> None:
    if isinstance(event, _OfOneRound) and event.round != session.round:
        cause = f"Someone else answered round {event.round} first"
        if isinstance(event, RecordRun):
            cause = f"Round {event.round} was answered while this ran"
        message = f"{cause}, and it is now round {session.round}. {next_steps.catch_up(session)}"
        raise Refusal("invalid_transition", message)
    match event:
        case Propose():
            _propose(session, event)
        case Recapture():
            readings.drop_outdated(session, session.snapshots.pop(), event.captured.snapshot)
            _add_snapshot(session, event.captured)
            claims.note_new_content(session)
        case ChooseAgents():
            session.choice = event.choice
            panel.set_reviewers(session, event.panel or [event.reviewer])
        case Review():
            _add_reading(session, event)
        case Decide():
            rulings.record(session, event)
        case Comment():
            ledger.record_comment(session, event.finding, event.check, event.author)
        case Ask() | Apply() | Undo() | Hand() | Save():
            notes.record(session, event)
        case RecordRun():
            claims.record(session, event)
            if session.current_review and session.mode == "negotiate":
                objections.record(session)
        case Extend():
            authority.require_a_person(event.author, "allow more rounds")
            if event.rounds < 1:
                raise Refusal("bad_input", "Extend by at least 1 round.")
            session.max_rounds += event.rounds
            _check_cap(session.max_rounds)


def _check_cap(rounds: int) -> None:
    if not 1 <= rounds <= limits.ROUNDS:
        raise Refusal("bad_input", f"A session has 1 to {limits.ROUNDS} rounds, not {rounds}.")


def _add_snapshot(session: Session, captured: Captured) -> None:
    session.snapshots.append(captured.snapshot)
    for finding in session.findings:
        if finding.id in captured.places:
            finding.places[session.round] = captured.places[finding.id]


def _propose(session: Session, event: Propose) -> None:
    reply, stance = event.reply, event.reply.stance
    limits.check_text("The message", reply.body, limits.MESSAGE_CHARS)
    if session.status == Status.AGREED:
        _check_reopening(session, event)
    if session.status == Status.AGREED or session.awaits_the_rest:
        stance = stance or "revised"
    if stance is None:
        raise Refusal(
            "disposition_required",
            "Say where you stand: give a disposition (revised, pushback or mixed), or answer each finding "
            "as fixed or with a pushback.",
        )
    if stance != "revised" and not reply.body.strip() and not reply.responses:
        raise Refusal("reason_required", "A pushback needs a reason. Add a message that gives it.")
    session.round += 1
    session.mode = "negotiate"
    # Advice, and an approval of part of the change, can be answered at the cap.
    session.max_rounds = max(session.max_rounds, session.round)
    _check_cap(session.max_rounds)
    responses = ledger.record_responses(session, reply.responses, reply.author)
    _add_snapshot(session, event.captured)
    if event.plan_origin:
        session.plan_path = event.plan_origin.path
    session.messages.append(
        Message(
            role="proposer",
            round=session.round,
            body=reply.body,
            author=reply.author,
            at=event.at,
            disposition=stance,
            responses=responses,
        )
    )


def _check_reopening(session: Session, event: Propose) -> None:
    if not (event.captured.snapshot.is_new_after(session.snapshot) or session.snapshot.unshown):
        raise Refusal(
            "invalid_transition",
            "This exact content is already agreed. Reply again after you have changed something.",
        )
    if not session.has_rounds_left:
        raise Refusal("invalid_transition", f"No round is left for that. {next_steps.allow_a_round(session)}")


def _add_reading(session: Session, event: Review) -> None:
    if event.part is None:
        if session.is_panel:
            raise Refusal(
                "invalid_transition", f"One answer can't speak for a panel. {next_steps.run_the_panel(session)}"
            )
        readings.keep(session, event, readings.by_hand(session, event.author))
        readings.list_unread_parts(session)
        session.panel, session.reviewer = [], event.author
        return
    for assignment in readings.due(session):
        if (assignment.reviewer, assignment.part) == (event.author, event.part):
            readings.keep(session, event, assignment)
            return
    raise Refusal("invalid_transition", f"No reading of part {event.part} is due from {event.author}.")
