"""What a new review remembers: what a person waived, and what a reviewer withdrew on this branch."""

from collections.abc import Collection, Iterable

from ..base.text import clip
from ..model.finding import Finding
from ..model.session import Precedent, Session
from ..model.source import Subject

MOST = 30
_TEXT_CHARS = 600


def for_review_of(subject: Subject, changed: Collection[str], earlier: Iterable[Session]) -> list[Precedent]:
    """`earlier` are sessions of the same repository, newest first. The latest word on a point counts."""
    latest: dict[tuple[str | None, str, str | None], Precedent | None] = {}
    for session in earlier:
        ruled_on = {ruling.finding for ruling in session.decisions if ruling.by_person}
        for finding in session.findings:
            if _is_about(subject, changed, session, finding):
                precedent = _precedent(session, finding, is_on_this_branch=_share_a_branch(session, subject))
                if precedent or finding.state == "resolved" or finding.id in ruled_on:
                    latest.setdefault((_file(finding), finding.title, finding.quote), precedent)
    found = [precedent for precedent in latest.values() if precedent]
    return sorted(found, key=lambda precedent: precedent.ending == "withdrawn")[:MOST]


def _file(finding: Finding) -> str | None:
    return finding.place.file if finding.place else finding.file


def _share_a_branch(session: Session, subject: Subject) -> bool:
    if session.pull_request and subject.pull_request:
        return session.pull_request.url == subject.pull_request.url
    return subject.branch is not None and session.branch == subject.branch


def _is_about(subject: Subject, changed: Collection[str], session: Session, finding: Finding) -> bool:
    if not finding.is_from_a_reviewer or session.kind != subject.kind:
        return False
    if subject.kind == "plan":
        return subject.plan_path is not None and session.plan_path == subject.plan_path
    return _file(finding) in changed if _file(finding) else _share_a_branch(session, subject)


def _precedent(session: Session, finding: Finding, is_on_this_branch: bool) -> Precedent | None:
    ruling, waiver = session.decision(finding), session.waiver(finding)
    if ruling and waiver and finding.state != "resolved":
        reason = ruling.reason
    elif finding.state == "withdrawn" and is_on_this_branch:
        reason = finding.argument[-1].note
    else:
        return None
    return Precedent(
        session_id=session.session_id,
        file=_file(finding),
        severity=finding.severity,
        title=clip(finding.title, _TEXT_CHARS),
        quote=finding.quote and clip(finding.quote, _TEXT_CHARS),
        ending=waiver or "withdrawn",
        reason=clip(reason, _TEXT_CHARS),
    )
