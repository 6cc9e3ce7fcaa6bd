"""Ruling on findings. A person may waive one in any round, and only a person."""

from ..base import limits
from ..errors import Refusal
from . import ledger, names
from .events import Decide
from .session import PERSON, Decision, Finding, Session, Status
from .transitions import Move


def move_of(session: Session, event: Decide) -> Move:
    if session.status in (Status.DEADLOCKED, Status.CLOSED):
        return Move.DECIDE
    if event.author != PERSON:
        raise Refusal("invalid_transition", _only_a_person("waive a finding", event.author), session.status)
    if event.finding is None:
        message = "Before a deadlock, a ruling is on one finding. Name it, as in --finding F1."
        raise Refusal("invalid_transition", message, session.status)
    return Move.WAIVE


def _only_a_person(what: str, agent: str) -> str:
    return (
        f"Only a person can {what}, and {names.of(agent)} ran this. "
        "Ask the person to do it, in the dashboard or in a terminal of their own."
    )


def record(session: Session, event: Decide) -> None:
    limits.check_text("The reason", event.reason, limits.MESSAGE_CHARS)
    if not event.reason.strip():
        raise Refusal("reason_required", "A ruling needs a reason. Say why, for whoever reads it later.")
    if event.defer and event.winner != "proposer":
        raise Refusal("bad_usage", "A deferral is a ruling for the proposer. Give --for proposer, or no --defer.")
    if event.defer and event.author != PERSON:
        raise Refusal("invalid_transition", _only_a_person("defer a finding", event.author))
    is_deadlock = session.status == Status.DEADLOCKED
    for finding in _at_a_deadlock(session, event) if is_deadlock else [_before_a_deadlock(session, event)]:
        earlier = session.decision(finding)
        lasts = not is_deadlock or bool(earlier and earlier.lasting)
        _rule(session, finding, event, lasting=lasts and event.winner == "proposer")


def _at_a_deadlock(session: Session, event: Decide) -> list[Finding]:
    chosen = session.disputed
    if event.finding is not None:
        may_rule_on = session.open_findings if event.author == PERSON else chosen
        chosen = [finding for finding in may_rule_on if finding is session.finding(event.finding)]
    if not chosen:
        ids = ", ".join(finding.id for finding in session.disputed)
        if event.finding and ids:
            raise Refusal("unknown_finding", f"{event.finding} is not in dispute. Rule on one of: {ids}.")
        raise Refusal("unknown_finding", "Nothing is in dispute. To take a waiver back, name it with --finding.")
    for finding in chosen:
        if event.author != PERSON and (what := _reserved_for_a_person(session, finding)):
            raise Refusal("invalid_transition", _only_a_person(what, event.author))
    return chosen


def _reserved_for_a_person(session: Session, finding: Finding) -> str | None:
    """What an agent's ruling on it would do that only a person may."""
    if session.settled:
        return "rule in a session that they have settled"
    if finding.is_comment and finding.raised_by == PERSON:
        return f"rule on their own finding, {finding.id}"
    ruling = session.decision(finding)
    return f"change their ruling on {finding.id}" if ruling and ruling.by_person else None


def _before_a_deadlock(session: Session, event: Decide) -> Finding:
    finding = ledger.known(session, event.finding or "")
    if event.winner == "reviewer" and not session.is_overruled(finding):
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
