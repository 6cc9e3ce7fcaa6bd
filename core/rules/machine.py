"""The state machine. `apply` is the only way in which a session changes.

An event is handled in three steps: the transition table must have its move, the event is recorded on a copy of the
session, and the status moves on. Some moves are asked for by no event, but follow from what it left behind: the
last reading closes the round, a new blocker ends an agreement, and a passing test run can complete one.
"""

from collections.abc import Mapping, Sequence

from ..base import limits
from ..errors import Refusal
from ..model.finding import Decision, DecisionAction, Finding, FindingEdit, Place, canonical_id
from ..model.round import Proposal, Round, Verdict
from ..model.session import Outcome, Session, Status
from . import authority, claims, comparisons, discussion, guards, ledger, readings
from .events import (
    Ask,
    ChooseAgents,
    Close,
    Comment,
    Decide,
    Event,
    Extend,
    ForgetHeirs,
    Hand,
    HandOn,
    Inherit,
    JoinReadings,
    Note,
    Propose,
    Recapture,
    RecordComparison,
    RecordDiscussion,
    RecordRun,
    Review,
    RoundEvent,
    SetBudget,
)
from .guards import Hint, NextAction, Obstacle, Situation
from .transitions import TRANSITIONS, Move


def apply(before: Session, event: Event) -> Session:
    """Return the session as it is after the event, or raise a Refusal. `before` is never changed."""
    requested_move = _move_asked_for(before, event)
    guards.require_move(before, requested_move)
    session = before.model_copy(deep=True)
    try:
        _record(session, event)
    except Refusal as refusal:
        refusal.status = before.status
        raise

    resulting_move = requested_move
    if isinstance(event, Review | JoinReadings):
        is_manual = isinstance(event, Review) and event.part is None
        resulting_move = _close_round(session, event.changed) if is_manual or not readings.due(session) else Move.READ
    elif isinstance(event, Comment | Decide | RecordRun) and before.status == Status.AGREED and session.blockers:
        resulting_move = Move.BLOCK_AGREEMENT
    elif isinstance(event, RecordRun) and _run_completes_an_approval(before, session):
        resulting_move = Move.TESTS_NOW_PASS

    status = TRANSITIONS[before.status][resulting_move]
    if status == Status.CLOSED:
        session.is_closed = True
    else:
        session.last_status = status
    return session


def require_question(question: str) -> None:
    limits.check_text("The question", question, limits.MESSAGE_CHARS)
    if not question.strip():
        raise Refusal("bad_input", "The question is empty. Say what you want to know.")


def _move_asked_for(session: Session, event: Event) -> Move:
    match event:
        case Propose():
            return Move.PROPOSE
        case Recapture() | Inherit():
            return Move.START_REVIEW
        case ChooseAgents():
            return Move.CHOOSE_AGENTS
        case Review():  # this is only for the guard, since the real move depends on the round's other readings
            return _move_for_verdict(session, event.answer.verdict)
        case JoinReadings():
            return Move.READ
        case Decide():  # a closed session allows neither move, and this only picks the words of its refusal
            return Move.DECIDE if session.status in (Status.DEADLOCKED, Status.CLOSED) else Move.WAIVE
        case Comment():
            return Move.COMMENT
        case Ask() | Hand() | FindingEdit() | RecordRun() | RecordComparison() | SetBudget() | RecordDiscussion():
            return Move.NOTE
        case HandOn() | ForgetHeirs():
            return Move.HAND_ON
        case Extend():
            return Move.EXTEND
        case Close():
            return Move.CLOSE


def _record(session: Session, event: Event) -> None:
    if isinstance(event, RoundEvent) and event.round != session.round:
        cause = f"Someone else answered round {event.round} first"
        if isinstance(event, RecordRun):
            cause = f"Round {event.round} was answered while this ran"
        raise Obstacle("invalid_transition", f"{cause}, and it is now round {session.round}.", session, Hint.CATCH_UP)
    match event:
        case Propose():
            _open_next_round(session, event)
        case Recapture():
            readings.drop_outdated(session, event.snapshot)
            session.current.snapshot = event.snapshot
            _place_findings(session, event.places)
            claims.drop_outdated_runs(session)
        case ChooseAgents():
            session.choice = event.choice
            readings.set_reviewers(session, event.reviewers)
        case SetBudget():
            session.choice.token_budget = event.tokens
        case Review():
            readings.add(session, event)
        case Decide():
            _decide(session, event)
        case RecordDiscussion():
            discussion.record(session, event)
        case Comment():
            ledger.record_comment(session, event.finding, event.check, event.author)
        case Ask() | Hand() | FindingEdit():
            _add_note(session, event)
        case RecordRun():
            reported = claims.reported_test_run(session)
            claims.record_run(session, event.finding, event.run)
            if session.current.verdict:
                claims.apply_failed_runs(session, reported)
        case RecordComparison():
            comparisons.record(guards.require_finding(session, event.finding.id), event.finding, event.kind, event.run)
        case Inherit():
            session.choice = event.choice
            ledger.record_inherited(session, event.finding)
        case HandOn():
            ledger.record_heir(session, event.finding, event.heir)
        case ForgetHeirs():
            ledger.forget_heirs(session, event.session_id)
        case Extend():
            _extend(session, event)
        case JoinReadings() | Close():
            pass  # these only make their move


# Opening and closing a round


def _extend(session: Session, event: Extend) -> None:
    authority.require_a_person(event.author, "allow more rounds")
    if event.rounds < 1:
        raise Refusal("bad_input", "Extend by at least 1 round.")
    session.max_rounds += event.rounds
    guards.require_round_limit(session.max_rounds)
    if event.keeps_waivers:
        for decision in map(session.decision, session.waived_findings):
            assert decision
            decision.outlasts_its_round = True


def _open_next_round(session: Session, event: Propose) -> None:
    reply, stance = event.reply, event.reply.stance
    limits.check_text("The message", reply.body, limits.MESSAGE_CHARS)
    if session.status == Status.AGREED:
        _require_reason_to_reopen(session, event)
    if stance is None and session.outcome() in (Outcome.AGREED, Outcome.PARTLY_APPROVED):
        stance = "revised"  # there is no objection to take a stance on
    if stance is None:
        raise Refusal(
            "disposition_required",
            "Say where you stand: give a disposition (revised, pushback or mixed), or answer each finding "
            "as fixed or with a pushback.",
        )
    if stance != "revised" and not reply.body.strip() and not reply.responses:
        raise Refusal("reason_required", "A pushback needs a reason. Add a message that gives it.")

    if session.outcome().is_accepted and (event.snapshot.is_new_after(session.snapshot) or event.inherits):
        # This is a new argument, with a fresh count of rounds.
        session.max_rounds = max(session.max_rounds, min(session.round + session.round_cap, limits.ROUNDS))
    proposal = Proposal(body=reply.body, author=reply.author, at=event.at, disposition=stance)
    session.rounds.append(Round(number=session.round + 1, snapshot=event.snapshot, proposal=proposal))
    session.mode = "negotiate"
    # Advice, and an approval of part of the change, can be answered even when no round is left.
    session.max_rounds = max(session.max_rounds, session.round)
    guards.require_round_limit(session.max_rounds)
    ledger.record_responses(session, reply.responses, reply.author)
    _place_findings(session, event.places)
    if event.new_source:
        session.source = event.new_source
    session.branch = event.branch or session.branch
    for finding in session.open_findings:
        ledger.take_back(finding)


def _require_reason_to_reopen(session: Session, event: Propose) -> None:
    if not (event.snapshot.is_new_after(session.snapshot) or session.snapshot.unshown or event.inherits):
        message = "This exact content is already agreed. Reply again after you have changed something."
        raise Refusal("invalid_transition", message)


def _place_findings(session: Session, places: Mapping[str, Place]) -> None:
    for finding in session.findings:
        if finding.id in places:
            finding.places[session.round] = places[finding.id]


def _close_round(session: Session, changed: Sequence[str]) -> Move:
    """Write the round's readings into the ledger, and return the move that their verdict makes."""
    readings.join(session, changed)
    claims.apply_failed_runs(session, claims.reported_test_run(session))
    # A reviewer can't approve over a failed run, or over a blocking comment that came in while it read.
    return _move_for_verdict(session, "request_changes" if session.blockers else session.current.verdict)


def _move_for_verdict(session: Session, verdict: Verdict | None) -> Move:
    if session.mode == "advise":
        return Move.ADVISE
    if verdict == "approve":
        return Move.APPROVE_IN_PART if session.snapshot.unshown else Move.APPROVE
    return Move.REQUEST_CHANGES if session.has_rounds_left else Move.DEADLOCK


def _run_completes_an_approval(before: Session, after: Session) -> bool:
    """Tell whether a run has just closed the tests' finding, which was all that kept an approval from counting."""
    tests_now_pass = before.tests_finding in before.open_findings and after.tests_finding not in after.open_findings
    is_wholly_approved = after.is_approved and not after.snapshot.unshown
    return tests_now_pass and is_wholly_approved and guards.allows_move(before, Move.TESTS_NOW_PASS)


# Acting on findings


def _decide(session: Session, event: Decide) -> None:
    authority.require_a_person(event.author, "overrule, defer or uphold a finding")
    is_deadlock = session.status == Status.DEADLOCKED
    if not (event.findings or is_deadlock):
        raise Refusal("invalid_transition", "Before a deadlock, name the findings, as in `decide F1 --overrule`.")
    limits.check_text("The reason", event.reason, limits.MESSAGE_CHARS)
    if event.defer and event.winner != "proposer":
        raise Refusal("bad_usage", "A finding can't be both deferred and upheld. Choose one.")

    action: DecisionAction = "reinstated"
    if event.winner == "proposer":
        action = "deferred" if event.defer else "overruled"
    ids = list(dict.fromkeys(map(canonical_id, event.findings)))
    if is_deadlock:
        chosen = _findings_at_a_deadlock(session, ids)
        for finding in chosen:
            guards.require_not_taken_over(session, finding)
    else:
        guard = NextAction.WAIVE if event.winner == "proposer" else NextAction.TAKE_BACK
        chosen = [_guarded(guard, session, id) for id in ids]
    if not event.reason.strip() and (reason := guards.why_a_reason_is_needed(chosen)):
        raise Refusal("reason_required", f"{reason} Give one with -m, for whoever reads it later.")

    for finding in chosen:
        is_lasting = session.has_a_lasting_waiver(finding) or not is_deadlock
        decision = Decision(
            round=session.round,
            action=action,
            author=event.author,
            note=event.reason if event.reason.strip() else "",
            order=ledger.next_order(session),
            at=event.at,
            severity=finding.severity,
            outlasts_its_round=event.winner == "proposer" and is_lasting,
            # An upheld finding keeps its round from being settled, even if it doesn't block. An undo must not.
            is_undo=event.is_undo and not (finding.blocking or is_deadlock),
        )
        finding.history.append(decision)


def _findings_at_a_deadlock(session: Session, ids: list[str]) -> list[Finding]:
    """Return the open findings that were named or, if none was, all that are in dispute."""
    still_open = {finding.id: finding for finding in session.open_findings}
    unknown = [id for id in ids if id not in still_open]
    if not session.disputed and (unknown or not ids):
        raise Refusal("unknown_finding", "Nothing is in dispute. To take a waiver back, use `decide F1 --uphold`.")
    if unknown:
        disputed = ", ".join(finding.id for finding in session.disputed)
        raise Refusal("unknown_finding", f"{unknown[0]} is not in dispute. Name one of: {disputed}.")
    return [still_open[id] for id in ids] or session.disputed


def _add_note(session: Session, event: Note) -> None:
    match event:
        case Ask():
            require_question(event.question)
            limits.check_text("The answer", event.answer, limits.MESSAGE_CHARS)
            finding = _guarded(NextAction.ASK, session, event.finding)
            ledger.add_step(session, finding, event.author, "asked", event.question)
            ledger.add_step(session, finding, event.reviewer, "answered", event.answer)
        case FindingEdit(kind="apply"):
            finding = _guarded(NextAction.APPLY, session, event.finding)
            finding.applied = event.lines
            ledger.add_step(session, finding, event.author, "applied")
        case FindingEdit(kind="undo"):
            finding = _guarded(NextAction.UNDO, session, event.finding)
            finding.applied = None
            ledger.add_step(session, finding, event.author, "undone")
        case FindingEdit(kind="save"):
            ledger.add_step(session, _guarded(NextAction.SAVE, session, event.finding), event.author, "saved")
        case Hand():
            limits.check_text("The instruction", event.instruction, limits.MESSAGE_CHARS)
            if not event.findings:
                raise Refusal("bad_input", "Name at least one finding, as in --only F1,F3.")
            for id in dict.fromkeys(map(canonical_id, event.findings)):
                finding = _guarded(NextAction.HAND, session, id)
                ledger.add_step(session, finding, event.author, "handed", event.instruction)


def _guarded(action: NextAction, session: Session, finding_id: str) -> Finding:
    return guards.require_on_finding(action, Situation(session, finding_id=finding_id))
