"""The state machine. `apply` is the only way in which a session changes."""

from enum import StrEnum

from .. import limits
from ..errors import Refusal
from . import flags, ledger
from .events import Captured, Close, Decide, Event, Extend, Propose, Recapture, Review
from .session import Decision, Message, Session, Status


class Move(StrEnum):
    PROPOSE = "reply"
    RECAPTURE = "start a review turn"
    ADVISE = "post advice"
    APPROVE = "approve"
    REQUEST_CHANGES = "request changes"
    HOLD_OUT = "request changes in the last round"
    DECIDE = "decide"
    EXTEND = "extend"
    CLOSE = "close"


TRANSITIONS: dict[Status, dict[Move, Status]] = {
    Status.AWAITING_REVIEWER: {
        Move.RECAPTURE: Status.AWAITING_REVIEWER,
        Move.ADVISE: Status.ADVISED,
        Move.APPROVE: Status.AGREED,
        Move.REQUEST_CHANGES: Status.AWAITING_PROPOSER,
        Move.HOLD_OUT: Status.DEADLOCKED,
        Move.EXTEND: Status.AWAITING_REVIEWER,
        Move.CLOSE: Status.CLOSED,
    },
    Status.AWAITING_PROPOSER: {
        Move.PROPOSE: Status.AWAITING_REVIEWER,
        Move.EXTEND: Status.AWAITING_PROPOSER,
        Move.CLOSE: Status.CLOSED,
    },
    Status.ADVISED: {
        Move.PROPOSE: Status.AWAITING_REVIEWER,  # promotes it to a negotiation
        Move.EXTEND: Status.ADVISED,
        Move.CLOSE: Status.CLOSED,
    },
    Status.AGREED: {
        Move.PROPOSE: Status.AWAITING_REVIEWER,  # only with a changed snapshot, and rounds left
        Move.EXTEND: Status.AGREED,
        Move.CLOSE: Status.CLOSED,
    },
    Status.DEADLOCKED: {
        Move.DECIDE: Status.DEADLOCKED,
        Move.EXTEND: Status.AWAITING_PROPOSER,
        Move.CLOSE: Status.CLOSED,
    },
    Status.CLOSED: {},
}

OUTCOMES = (Status.AGREED, Status.ADVISED, Status.DEADLOCKED)

_INSTEAD = {
    Status.AWAITING_REVIEWER: "it is the reviewer's move. Run or join its turn with `negotiator turn {id}`",
    Status.AWAITING_PROPOSER: "it is the proposer's move. Answer with `negotiator reply {id}`",
    Status.ADVISED: "its advice is in. `negotiator reply {id}` turns it into a negotiation",
    Status.AGREED: "it is agreed. After further edits, `negotiator reply {id}` has them reviewed",
    Status.DEADLOCKED: "it is deadlocked. A person settles it with `negotiator decide {id}`, or allows "
    "another round with `negotiator extend {id}`",
    Status.CLOSED: "it is closed. Start a new one with `negotiator review`",
}


def require(session: Session, move: Move) -> Status:
    """The status that the move leads to. Callers can ask before they do costly work."""
    if after := TRANSITIONS[session.status].get(move):
        return after
    instead = _INSTEAD[session.status].format(id=session.session_id)
    raise Refusal("invalid_transition", f"Can't {move} in {session.session_id}: {instead}.", session.status)


def allows(session: Session, move: Move) -> bool:
    return move in TRANSITIONS[session.status]


def begin(blank: Session, opening: Message, captured: Captured) -> Session:
    _check_cap(blank.max_rounds)
    return blank.model_copy(update={"messages": [opening], "snapshots": [captured.snapshot]})


def apply(before: Session, event: Event) -> Session:
    """The session after the event. Raises a Refusal, and never changes `before`."""
    status = require(before, _move(before, event))
    session = before.model_copy(deep=True)
    try:
        _act(session, event)
    except Refusal as refusal:
        refusal.status = before.status
        raise
    session.status = status
    if status != Status.CLOSED:
        session.outcome = status if status in OUTCOMES else None
    session.flags = flags.raised(session)
    return session


def _move(session: Session, event: Event) -> Move:
    if not isinstance(event, Review):
        moves = {Propose: Move.PROPOSE, Recapture: Move.RECAPTURE, Decide: Move.DECIDE, Extend: Move.EXTEND}
        return Move.CLOSE if isinstance(event, Close) else moves[type(event)]
    if session.mode == "advise":
        return Move.ADVISE
    if event.answer.verdict == "approve":
        return Move.APPROVE
    return Move.REQUEST_CHANGES if session.round < session.max_rounds else Move.HOLD_OUT


def _act(session: Session, event: Event) -> None:
    if isinstance(event, Propose | Recapture | Review) and event.round != session.round:
        raise Refusal(
            "invalid_transition",
            f"Someone else answered round {event.round} first, and it is now round {session.round}. "
            f"Read what was said with `negotiator show {session.session_id}`.",
        )
    match event:
        case Propose():
            _propose(session, event)
        case Recapture():
            session.snapshots.pop()
            _capture(session, event.captured)
        case Review():
            _review(session, event)
        case Decide():
            _decide(session, event)
        case Extend():
            if event.rounds < 1:
                raise Refusal("bad_input", "Extend by at least 1 round.")
            session.max_rounds += event.rounds
            _check_cap(session.max_rounds)


def _check_cap(rounds: int) -> None:
    if not 1 <= rounds <= limits.ROUNDS:
        raise Refusal("bad_input", f"A session has 1 to {limits.ROUNDS} rounds, not {rounds}.")


def _capture(session: Session, captured: Captured) -> None:
    session.snapshots.append(captured.snapshot)
    for finding in session.findings:
        if finding.id in captured.places:
            finding.places[session.round] = captured.places[finding.id]


def _propose(session: Session, event: Propose) -> None:
    reply, stance = event.reply, event.reply.stance
    limits.check_text("The message", reply.body, limits.MESSAGE_CHARS)
    if session.status == Status.AGREED:
        _check_reopening(session, event)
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
    session.max_rounds = max(session.max_rounds, session.round)
    responses = ledger.record_responses(session, reply.responses)
    _capture(session, event.captured)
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
    if event.captured.snapshot.digest == session.snapshot.digest:
        raise Refusal(
            "invalid_transition",
            "This exact content is already agreed. Reply again after you have changed something.",
        )
    if session.round >= session.max_rounds:
        raise Refusal(
            "invalid_transition",
            f"No round is left for the new edits. Allow one with `negotiator extend {session.session_id}`.",
        )


def _review(session: Session, event: Review) -> None:
    ledger.record_answer(session, event.answer, event.checks)
    session.reviewer = event.author
    session.messages.append(
        Message(
            role="reviewer",
            round=session.round,
            body=event.answer.summary,
            author=event.author,
            at=event.at,
            verdict=event.answer.verdict,
            model=event.model,
            seconds=event.seconds,
            tree_moved=event.tree_moved,
        )
    )


def _decide(session: Session, event: Decide) -> None:
    limits.check_text("The reason", event.reason, limits.MESSAGE_CHARS)
    if not event.reason.strip():
        raise Refusal("reason_required", "A ruling needs a reason. Say why, for whoever reads it later.")
    chosen = session.disputed
    if event.finding is not None:
        ids = ", ".join(finding.id for finding in chosen)
        chosen = [finding for finding in chosen if finding is session.finding(event.finding)]
        if not chosen:
            raise Refusal("unknown_finding", f"{event.finding} is not in dispute. Rule on one of: {ids}.")
    ruling = {"for": event.winner, "reason": event.reason, "round": session.round, "at": event.at}
    session.decisions += [Decision.model_validate({"finding": f.id, **ruling}) for f in chosen]
