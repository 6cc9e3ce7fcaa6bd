"""Warnings that one side gave in too easily. They follow from the record, and never change a verdict."""

import re
from collections.abc import Iterator

from .answer import Reply
from .session import Finding, Flag, Message, Session, Step


def raised(session: Session) -> list[Flag]:
    found = [flag for message in session.messages for flag in _of_message(session, message)]
    found += [flag for finding in session.findings for flag in _of_finding(session, finding)]
    return sorted(found, key=lambda flag: flag.round)


def claims_change(reply: Reply) -> bool:
    return reply.stance in ("revised", "mixed") or any(r.disposition == "fixed" for r in reply.responses)


def stalled(session: Session) -> bool:
    """Whether the last round ended with the work and every finding as they were."""
    last = session.messages[-1]
    if last.verdict != "request_changes" or last.round == 1 or not _same(session, last.round, last.round - 1):
        return False
    return all(_open_after(f, last.round) == _open_after(f, last.round - 1) for f in session.findings)


def _open_after(finding: Finding, round: int) -> bool:
    rulings = [step.action for step in finding.history if step.role == "reviewer" and step.round <= round]
    return bool(rulings) and rulings[-1] in ("raised", "upheld")


def _same(session: Session, round: int, other: int) -> bool:
    return session.snapshots[round - 1].digest == session.snapshots[other - 1].digest


def _work(session: Session) -> str:
    return "the plan" if session.kind == "plan" else "the code"


def _of_message(session: Session, message: Message) -> Iterator[Flag]:
    round = message.round
    if message.role == "proposer" and round > 1 and _same(session, round, round - 1):
        fixed: list[str | None] = [r.finding for r in message.responses if r.disposition == "fixed"]
        for finding in fixed or ([None] if message.disposition != "pushback" else []):
            claim = f"{finding} was called fixed" if finding else "The proposer claimed a revision"
            text = f"{claim}, but {_work(session)} is exactly as it was in round {round - 1}."
            yield Flag(code="nothing_changed", round=round, finding=finding, message=text)
    if message.tree_moved:
        text = "Files changed while the reviewer was reading, so it may have seen other code than is recorded."
        yield Flag(code="changed_during_review", round=round, message=text)
    proposers = {m.author for m in session.messages if m.role == "proposer" and m.round <= round}
    if message.role == "reviewer" and message.author == "claude" and "claude" in proposers:
        text = "Claude reviewed what Claude proposed, and the two may share blind spots."
        yield Flag(code="same_vendor", round=round, message=text)


def _of_finding(session: Session, finding: Finding) -> Iterator[Flag]:
    opened, is_open = finding.round, True
    for step in (step for step in finding.history if step.role == "reviewer"):
        if step.action == "upheld" and not is_open:
            opened = step.round  # a regression is a new fault, in the snapshot that brought it back
        is_open = step.action in ("raised", "upheld")
        if step.action == "resolved" and any(_same(session, step.round, r) for r in (opened, finding.round)):
            text = f"The reviewer called {finding.id} fixed, but {_work(session)} is as it was when it objected."
            yield Flag(code="resolved_without_change", round=step.round, finding=finding.id, message=text)
        if step.action == "withdrawn" and finding.blocking and not _was_disputed(session, finding, step):
            text = f"The reviewer dropped {finding.id} ({finding.severity}), though nobody had disputed it."
            yield Flag(code="withdrawn_unprompted", round=step.round, finding=finding.id, message=text)


def _was_disputed(session: Session, finding: Finding, withdrawal: Step) -> bool:
    for message in session.messages:
        if message.role != "proposer" or not finding.round < message.round <= withdrawal.round:
            continue
        own = next((r.disposition for r in message.responses if r.finding == finding.id), None)
        # Prose can't be read for its target, so it counts unless the findings were answered one by one.
        in_prose = not message.responses or re.search(rf"(?i)\b{finding.id}\b", message.body)
        if own == "pushback" or (own is None and message.disposition != "revised" and in_prose):
            return True
    return False
