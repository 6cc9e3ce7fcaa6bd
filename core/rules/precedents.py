"""What a new review is told of earlier ones: what a person waived, and what a reviewer withdrew on this branch."""

from collections.abc import Collection, Iterable

from ..base.text import clip
from ..model.finding import PERSON, Finding
from ..model.session import Precedent, Session
from ..model.source import Subject

_MAX_PRECEDENTS = 30
_TEXT_CHARS = 600


def choose(subject: Subject, changed: Collection[str], earlier: Iterable[Session]) -> list[Precedent]:
    """Choose the precedents for a new review of the `changed` files, with waivers before withdrawals.

    `earlier` holds the repository's sessions, newest first. Only the latest word on a point counts, so a point that
    was later fixed, or decided for the reviewer, is no precedent.
    """
    latest: dict[tuple[str | None, str, str | None], Precedent | None] = {}
    for session in earlier:
        for finding in session.findings:
            if not _is_relevant(subject, changed, session, finding):
                continue
            precedent = _precedent(subject, session, finding)
            was_decided = any(decision.author == PERSON for decision in finding.decisions)
            if precedent or was_decided or finding.state == "resolved":
                latest.setdefault((finding.current_file, finding.title, finding.quote), precedent)
    precedents = [precedent for precedent in latest.values() if precedent]
    return sorted(precedents, key=lambda precedent: precedent.ending == "withdrawn")[:_MAX_PRECEDENTS]


def _is_relevant(subject: Subject, changed: Collection[str], session: Session, finding: Finding) -> bool:
    if not finding.is_from_a_reviewer or session.kind != subject.kind:
        return False
    if subject.kind == "plan":
        return subject.plan_path is not None and session.plan_path == subject.plan_path
    if finding.current_file:
        return finding.current_file in changed
    return _is_on_the_same_branch(subject, session)


def _is_on_the_same_branch(subject: Subject, session: Session) -> bool:
    if session.pull_request and subject.pull_request:
        return session.pull_request.url == subject.pull_request.url
    return subject.branch is not None and session.branch == subject.branch


def _precedent(subject: Subject, session: Session, finding: Finding) -> Precedent | None:
    decision, waiver = session.decision(finding), session.waiver(finding)
    if decision and waiver and finding.state != "resolved":
        reason = decision.note
    elif finding.state == "withdrawn" and _is_on_the_same_branch(subject, session):
        reason = finding.argument[-1].note
    else:
        return None
    return Precedent(
        session_id=session.session_id,
        file=finding.current_file,
        severity=finding.severity,
        title=clip(finding.title, _TEXT_CHARS),
        quote=finding.quote and clip(finding.quote, _TEXT_CHARS),
        ending=waiver or "withdrawn",
        reason=clip(reason, _TEXT_CHARS),
    )
