"""Giving a new session the findings that are open on its pull request, as when a runner in CI starts with no store."""

from collections.abc import Sequence
from pathlib import Path

from ..base.text import clip
from ..diff.changes import Capture
from ..forges.posted import HIGHEST_NUMBER, PostedFinding
from ..git.location import locate
from ..git.repository import open_repository
from ..git.trees import TreeFiles
from ..model.finding import PERSON, TESTS, Finding, Origin, Place, Step, more_severe
from ..model.session import Session
from ..present.markers import without_marker
from ..rules import ledger, machine
from ..rules.events import Inherit
from ..rules.inheritance import Bequest
from ..store import sessions
from ..store.database import Store
from . import inheritance
from .discussion import Listener

_SESSIONS_SEARCHED = 50
_REPLY_CHARS = 2_000


def with_posted_findings(
    store: Store, session: Session, capture: Capture, listener: Listener, bequests: Sequence[Bequest]
) -> Session:
    """Return a session that is not stored yet, with the open findings that earlier reviews posted.

    A finding that this machine knows is left to its own record, which has more: a script, a waiver or a later ruling.
    """
    session = machine.apply(session, listener.event_for(session))
    candidates = [posted for posted in listener.posted.findings.values() if _must_be_ruled_on(session, posted)]
    if candidates and session.mode == "negotiate":
        known = _keys_settled_here(store, session) | {it.session.key_of(it.finding) for it in bequests}
        kept_ids = {bequest.finding.id for bequest in bequests}
        copies = [_rebuilt(session, posted, listener) for posted in candidates if posted.key not in known]
        for copy in _placed(session, capture, sorted(copies, key=lambda copy: copy.number)):
            if session.finding(copy.id) or copy.id in kept_ids or copy.number > HIGHEST_NUMBER:
                copy.id = ledger.next_id(session)  # two reviews that ran at once can give the same id
            session = machine.apply(session, Inherit(copy, session.round, session.choice))
    return machine.apply(session, listener.event_for(session, starts_the_session=True))


def _must_be_ruled_on(session: Session, posted: PostedFinding) -> bool:
    """Tell whether a finding is open, or was fixed by a commit that a force-push has since taken back."""
    return posted.description is not None and (posted.is_open or _stood_on_this_content(session, posted))


def _stood_on_this_content(session: Session, posted: PostedFinding) -> bool:
    marker = posted.last_word_on(session.snapshot)
    return marker is not None and not marker.is_closed


def _keys_settled_here(store: Store, session: Session) -> set[str]:
    """Return the keys of the findings that were closed or waived in the latest local session that had them."""
    is_settled: dict[str, bool] = {}
    with store.reading() as db:
        for id in sessions.in_work_tree(db, session.repo_root, _SESSIONS_SEARCHED):
            earlier = sessions.load(db, id)
            for finding in earlier.findings:
                decision = earlier.decision(finding)
                # A waiver from the pull request is read from there again, since it may have been deleted.
                is_waived_here = bool(earlier.waiver(finding)) and decision is not None and decision.login is None
                is_settled.setdefault(earlier.key_of(finding), finding.state != "open" or is_waived_here)
    return {key for key, settled in is_settled.items() if settled}


def _rebuilt(session: Session, posted: PostedFinding, listener: Listener) -> Finding:
    description = posted.description
    assert description
    latest = posted.in_reviews[-1][1] if posted.in_reviews else posted.markers[-1]
    raised_by = description.raised_by
    if raised_by not in (PERSON, TESTS, *session.reviewers):
        raised_by = session.reviewers[0]
    finding = Finding(
        **description.model_dump(exclude={"raised_by"}),
        id=latest.finding,
        # A missing requirement gets no finding while another stands for it, so that one must block.
        severity=more_severe(posted.severity, "major") if description.requirement else posted.severity,
        history=[Step(round=session.round, action="raised", author=raised_by, note=_our_last_reply(posted))],
        places={session.round: Place(file=description.file, line=description.line)} if description.file else {},
        is_comment=raised_by == PERSON,
        inherited_from=Origin(
            session_id=latest.session_id,
            finding=latest.finding,
            work_digest=next((it.work_digest for it in reversed(posted.markers) if not it.is_closed), ""),
            is_from_a_post=True,
            is_unanswered=_stood_on_this_content(session, posted) and not listener.has_a_new_reply(posted),
        ),
        first_key=posted.key,
    )
    if finding.is_from_tests:  # no reviewer rules on this one, so its words must not be able to stand for a fault
        words = {"title": "The tests have not passed", "body": "This finding closes when the tests pass."}
        return finding.model_copy(update={**words, "file": None, "line": None, "quote": None, "places": {}})
    return finding


def _our_last_reply(posted: PostedFinding) -> str:
    if posted.thread is None or len(posted.in_thread) < 2:
        return ""
    position, _ = posted.in_thread[-1]
    return clip(without_marker(posted.thread.comments[position].body), _REPLY_CHARS)


def _placed(session: Session, capture: Capture, findings: list[Finding]) -> list[Finding]:
    """Find each finding's code in the snapshot. Leave out those in files that no reviewer may read."""
    snapshot = capture.snapshot
    with open_repository(locate(Path(session.repo_root))) as repo:
        repo.reads_the_work_tree = False
        repo.unpack(capture.content)
        files = TreeFiles(repo, snapshot.digest, snapshot.base_commit, capture.files)
        in_the_repository = [it for it in findings if it.file and not {"", ".."} & set(it.file.split("/"))]
        hidden = inheritance.in_hidden_files(repo, in_the_repository, session.exclusions)
        shown = [finding for finding in findings if finding not in hidden]
        for finding in shown:
            place = inheritance.place_in(finding, files)
            finding.places = {session.round: place} if place else {}
    return shown
