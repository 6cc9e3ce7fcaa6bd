"""Giving a new session the findings that are open on its pull request, as when a runner in CI starts with no store."""

from collections.abc import Sequence
from pathlib import Path

from ..base.text import clip
from ..diff.changes import Capture
from ..forges.posted import HIGHEST_NUMBER, PostedFinding
from ..git.location import locate
from ..git.repository import open_repository
from ..git.trees import TreeFiles
from ..model.finding import BLOCKING, PERSON, TESTS, Finding, Origin, Place, Step, more_severe
from ..model.session import Session
from ..present.markers import Description, without_marker
from ..quotes.evidence import SnapshotFiles
from ..rules import ledger, machine
from ..rules.events import Inherit
from ..rules.inheritance import Bequest
from ..store import sessions
from ..store.database import Store
from . import inheritance
from .discussion import DiscussionReader

_SESSIONS_SEARCHED = 50
_REPLY_CHARS = 2_000


def with_posted_findings(
    store: Store, session: Session, capture: Capture, reader: DiscussionReader, bequests: Sequence[Bequest]
) -> Session:
    """Return a session that is not stored yet, with the open findings that earlier reviews posted.

    A finding that this machine knows is left to its own record, which has more: a script, a waiver or a later ruling.
    """
    session = machine.apply(session, reader.event_for(session))
    candidates = [posted for posted in reader.posted.findings.values() if _must_be_ruled_on(session, posted)]
    if candidates and session.mode == "negotiate":
        known = {key for key, stands in _stands_locally(store, session).items() if not stands}
        known |= {bequest.session.key_of(bequest.finding) for bequest in bequests}
        kept_ids = {bequest.finding.id for bequest in bequests}
        copies = _placed_copies(session, capture, reader, [posted for posted in candidates if posted.key not in known])
        for copy in sorted(copies, key=lambda copy: copy.number):
            if session.finding(copy.id) or copy.id in kept_ids or copy.number > HIGHEST_NUMBER:
                copy.id = ledger.next_id(session)  # two reviews that ran at once can give the same id
            session = machine.apply(session, Inherit(copy, session.round, session.choice))
    return machine.apply(session, reader.event_for(session, starts_the_session=True))


def lacks_posted_findings(store: Store, session: Session, reader: DiscussionReader) -> bool:
    """Tell whether another machine has posted an open finding that this one lacks, or has made one of ours block."""
    ids_by_key = {posted.key: id for id, posted in reader.posted.of(session).items()}
    standing = [posted for posted in reader.posted.findings.values() if posted.description and posted.is_open]
    missing_keys = {posted.key for posted in standing} - ids_by_key.keys()
    if missing_keys and not missing_keys <= _stands_locally(store, session).keys():  # no local session has one
        return True
    not_blocking = {finding.id for finding in session.unwaived_findings if not finding.blocking}
    not_blocking_here = [posted for posted in standing if ids_by_key.get(posted.key) in not_blocking]
    return any(_was_posted_as_blocking_elsewhere(store, posted) for posted in not_blocking_here)


def _was_posted_as_blocking_elsewhere(store: Store, posted: PostedFinding) -> bool:
    posters = {marker.session_id for marker in posted.markers if marker.severity in BLOCKING}
    with store.reading() as db:
        return not all(sessions.exists(db, id) for id in posters)


def _must_be_ruled_on(session: Session, posted: PostedFinding) -> bool:
    """Tell whether a finding is open, or was fixed by a commit that a force-push has since taken back."""
    return posted.description is not None and (posted.is_open or _stood_on_this_content(session, posted))


def _stood_on_this_content(session: Session, posted: PostedFinding) -> bool:
    marker = posted.last_word_on(session.snapshot)
    return marker is not None and not marker.is_closed


def _stands_locally(store: Store, session: Session) -> dict[str, bool]:
    """Tell, by each finding's key, whether it is open and not waived in the latest local session that has it."""
    stands: dict[str, bool] = {}
    with store.reading() as db:
        for id in sessions.in_work_tree(db, session.repo_root, _SESSIONS_SEARCHED):
            earlier = sessions.load(db, id)
            for finding in earlier.findings:
                # A waiver from the pull request is read from there again, since it may have been deleted.
                is_waived_here = earlier.local_waiver(finding) is not None
                stands.setdefault(earlier.key_of(finding), finding.state == "open" and not is_waived_here)
    return stands


def _rebuilt(session: Session, posted: PostedFinding, reader: DiscussionReader) -> Finding:
    description = posted.description
    assert description
    latest = (posted.review_markers or posted.thread_markers)[-1]
    raised_by = description.raised_by
    if raised_by not in (PERSON, TESTS, *session.reviewers):
        raised_by = session.reviewers[0]
    finding = Finding(
        **description.model_dump(exclude={"raised_by", "surroundings"}),
        id=latest.finding,
        # A missing requirement gets no finding while another stands for it, so that one must block.
        severity=more_severe(posted.severity, "major") if description.requirement else posted.severity,
        history=[Step(round=session.round, action="raised", author=raised_by, note=_our_last_reply(posted))],
        places={session.round: Place(file=description.file, line=description.line)} if description.file else {},
        is_comment=raised_by == PERSON,
        inherited_from=Origin(
            session_id=latest.session_id,
            finding=latest.finding,
            work_digest=next((marker.work_digest for marker in reversed(posted.markers) if not marker.is_closed), ""),
            is_from_a_post=True,
            is_unanswered=_stood_on_this_content(session, posted) and not reader.has_a_new_reply(posted),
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


def _placed_copies(
    session: Session, capture: Capture, reader: DiscussionReader, posted: list[PostedFinding]
) -> list[Finding]:
    """Rebuild each finding, and find its code in the snapshot."""
    snapshot, findings = capture.snapshot, [_rebuilt(session, record, reader) for record in posted]
    with open_repository(locate(Path(session.repo_root))) as repo:
        repo.reads_the_work_tree = False
        repo.unpack(capture.content)
        files = TreeFiles(repo, snapshot.digest, snapshot.base_commit, capture.files)
        for finding, record in zip(findings, posted, strict=True):
            assert record.description
            place = _place_in(finding, record.description, files)
            finding.places = {session.round: place} if place else {}
        in_the_repository = list(filter(_cites_a_path_in_the_repository, findings))
        for finding in inheritance.in_hidden_files(repo, in_the_repository, session.exclusions):
            _mark_as_hidden(finding)
    return findings


def _cites_a_path_in_the_repository(finding: Finding) -> bool:
    """Tell whether git takes the finding's path. Its marker may have been edited to name one outside the repository."""
    return {"", ".."}.isdisjoint((finding.current_file or "").split("/"))


def _mark_as_hidden(finding: Finding) -> None:
    """Remove what a finding quotes from a file that no reviewer may read. An exclude must not clear the finding."""
    assert finding.inherited_from
    finding.inherited_from.is_in_a_hidden_file = True
    if finding.quote or finding.line:
        finding.body = "Its file was excluded from a review, so its details are left out. Only a person can waive it."
        finding.history[0].note = ""
    finding.line = finding.quote = finding.evidence = None
    finding.places = {finding.round: Place(file=finding.current_file)}


def _place_in(finding: Finding, description: Description, files: SnapshotFiles) -> Place | None:
    """Find a finding's code. A copy of it among other lines must not take its place, and so its waiver."""
    place = inheritance.place_in(finding, files)
    if not (place and place.line and description.surroundings) or place.outdated:
        return place
    line = description.surroundings.likeliest_line(files.lines(place.file, place.side) or [], near=place.line)
    if line is None:
        return place.model_copy(update={"outdated": True})
    moved = finding.model_copy(update={"places": {finding.round: Place(file=place.file, line=line)}})
    return inheritance.place_in(moved, files)
