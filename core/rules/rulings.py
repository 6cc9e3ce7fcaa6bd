"""Ruling on findings. A person may waive one in any round, and only a person."""

from ..base import limits
from ..errors import Refusal
from ..model.finding import Finding, canonical_id
from ..model.session import Decision, Session, Status
from . import authority, ledger
from .events import Decide
from .transitions import Move


def move_of(session: Session) -> Move:
    return Move.DECIDE if session.status in (Status.DEADLOCKED, Status.CLOSED) else Move.WAIVE


def record(session: Session, event: Decide) -> None:
    authority.require_a_person(event.author, "rule on a finding")
    is_deadlock = session.status == Status.DEADLOCKED
    if not (event.findings or is_deadlock):
        raise Refusal("invalid_transition", "Before a deadlock, name the finding to rule on, as in --finding F1.")
    limits.check_text("The reason", event.reason, limits.MESSAGE_CHARS)
    if not event.reason.strip():
        raise Refusal("reason_required", "A ruling needs a reason. Say why, for whoever reads it later.")
    if event.defer and event.winner != "proposer":
        raise Refusal("bad_usage", "A deferral is a ruling for the proposer. Give --for proposer, or no --defer.")
    ids = list(dict.fromkeys(map(canonical_id, event.findings)))
    chosen = _at_a_deadlock(session, ids) if is_deadlock else [_before_a_deadlock(session, id, event) for id in ids]
    for finding in chosen:
        earlier = session.decision(finding)
        lasts = not is_deadlock or bool(earlier and earlier.lasting)
        _rule(session, finding, event, lasting=lasts and event.winner == "proposer")


def _at_a_deadlock(session: Session, ids: list[str]) -> list[Finding]:
    """Return the findings that were named or, if none was, all that are in dispute."""
    still_open = {finding.id: finding for finding in session.open_findings}
    unknown = [id for id in ids if id not in still_open]
    if not session.disputed and (unknown or not ids):
        raise Refusal("unknown_finding", "Nothing is in dispute. To take a waiver back, name it with --finding.")
    if unknown:
        disputed = ", ".join(finding.id for finding in session.disputed)
        raise Refusal("unknown_finding", f"{unknown[0]} is not in dispute. Rule on one of: {disputed}.")
    return [still_open[id] for id in ids] or session.disputed


def _before_a_deadlock(session: Session, id: str, event: Decide) -> Finding:
    finding = ledger.known(session, id)
    if event.winner == "reviewer" and not session.waiver(finding):
        raise Refusal("bad_input", f"{finding.id} is not waived, so there is nothing to take back.")
    if event.winner == "proposer" and finding.state != "open":
        raise Refusal("bad_input", f"{finding.id} is already {finding.state}, so it needs no waiver.")
    return finding


def _rule(session: Session, finding: Finding, event: Decide, lasting: bool) -> None:
    ruling = {"for": event.winner, "reason": event.reason, "at": event.at, "author": event.author}
    scope = {"finding": finding.id, "severity": finding.severity, "round": session.round, "lasting": lasting}
    decision = Decision.model_validate({**ruling, **scope, "deferred": event.defer})
    session.decisions.append(decision)
    finding.history.append(decision.step)
