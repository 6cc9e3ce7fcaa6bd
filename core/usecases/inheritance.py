"""Moving the findings that earlier reviews left open into a round that is about to be reviewed.

`find` only looks, so that a new session or a reply can be refused before anything is stored. `catch_up` then moves the
findings, in one transaction. It runs again before each later turn, so a kill between the two steps loses nothing.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .. import settings, sources
from ..diff.changes import Capture, Patches
from ..gate import objections
from ..gate.facts import changed_lines
from ..gate.load import GitContent, StoredRecords
from ..git import exclusions
from ..git.base import Base
from ..git.location import Lineage, Location, locate
from ..git.repository import Repository, open_repository
from ..model.answer import NewFinding
from ..model.finding import PERSON, Finding, Heir, Place
from ..model.session import AgentChoice, Session, Status
from ..model.source import Exclusions, Snapshot, Subject, branch_under_review
from ..quotes import evidence, lookup
from ..quotes.evidence import SnapshotFiles
from ..rules import guards, inheritance
from ..rules.events import Decide, ForgetHeirs, HandOn, Inherit
from ..rules.inheritance import Bequest
from ..store import gate_index, preferences, sessions
from ..store.database import Connection, Store

_COMMITS_SEARCHED = 20


def find(store: Store, subject: Subject, capture: Capture) -> list[Bequest]:
    """List the findings that a round on this capture must rule on. `subject` is its session, if that exists yet."""
    heir = subject if isinstance(subject, Session) else None
    heir_id = heir.session_id if heir else None
    with store.reading() as db:
        ids = [id for id in sessions.with_objections(db, subject.git_dir) if id != heir_id]
        paths = [file.path for file in capture.files]
        may_inherit = bool(ids) or gate_index.had_findings_lately(
            db, subject.git_dir or "", paths, objections.REVIEWS_SEARCHED
        )
    if not may_inherit:  # this is the usual case, and needs no git
        return _lapsed_objections(heir)
    location = locate(Path(subject.repo_root))
    if subject.kind == "plan":
        inherited = _of_the_same_plan(store, subject, location, capture, ids)
    else:
        inherited = _of_code(store, subject, location, capture, heir_id)
    return _lapsed_objections(heir) + inherited


def _lapsed_objections(session: Session | None) -> list[Bequest]:
    """List the objections of the session's own readings that were thrown away because the work changed."""
    if session is None or session.current.verdict:
        return []
    return [Bequest(session, finding, False) for finding in session.current.lapsed_objections if not finding.heirs]


def is_on_branch_of(session: Session, subject: Subject, snapshot: Snapshot, lineage: Lineage) -> bool:
    """Tell whether a session reviews the same branch or pull request as a subject does."""
    own, wanted = branch_under_review(session, session.snapshot), branch_under_review(subject, snapshot)
    if own is None and session.repo_root != subject.repo_root:  # each work tree has a detached HEAD of its own
        return False
    if wanted not in lineage.names:
        return own == wanted
    return lineage.includes(own, session.branch_creation if own == session.branch else None)


def _of_the_same_plan(
    store: Store, subject: Subject, location: Location, capture: Capture, ids: list[str]
) -> list[Bequest]:
    """List the objections to the plan's file. On another branch the text must match, since it may be another plan."""
    if subject.plan_path is None:  # nothing shows that two plans without a file are the same plan
        return []
    with store.reading() as db:
        others = [sessions.load(db, id) for id in reversed(ids)]
    bequests = []
    for session in others:
        if session.plan_path != subject.plan_path or session.mode == "advise":
            continue
        is_own = is_on_branch_of(session, subject, capture.snapshot, location.lineage)
        has_same_text = session.snapshot.digest == capture.snapshot.digest
        for finding in session.objections:
            has_the_quote = finding.quote_was_found and (finding.quote or "").encode() in capture.content
            if not finding.taken_over_by and (is_own or has_same_text or has_the_quote):
                bequests.append(Bequest(session, finding, is_from_another_branch=False))  # the file is on no branch
    return bequests


def _of_code(
    store: Store, subject: Subject, location: Location, capture: Capture, heir_id: str | None
) -> list[Bequest]:
    snapshot = capture.snapshot

    covered = {file.old_path: file.path for file in capture.files} | {file.path: file.path for file in capture.files}
    with open_repository(location) as repo:

        def is_own_branch(session: Session) -> bool:
            if not is_on_branch_of(session, subject, snapshot, location.lineage):
                return False
            return branch_under_review(subject, snapshot) is not None or _grew_from(repo, session, snapshot)

        repo.unpack(capture.content)
        records = StoredRecords(store, repo)
        base = Base(snapshot.base_commit or repo.empty_tree, subject.base_ref or "")
        content = GitContent(records, base, subject.base_ref, commit=None, tree=snapshot.digest)
        inherited = objections.to_inherit(content, records, covered, is_own_branch, heir_id, snapshot.base_commit)
        hidden = in_hidden_files(repo, [finding for _, finding in inherited], subject.exclusions)
        shown = [(session, finding) for session, finding in inherited if finding not in hidden]
        return [Bequest(session, finding, not is_own_branch(session)) for session, finding in shown]


def _grew_from(repo: Repository, session: Session, snapshot: Snapshot) -> bool:
    """Tell whether work on a detached HEAD is the session's own, and not some other commit that was checked out."""
    last = session.snapshot
    if last.head == snapshot.head:
        return True
    if last.head != last.base_commit:
        return repo.is_ancestor(last.head or "", snapshot.head or "")
    # The session's work was not committed. If it has been since, a commit has those very files.
    trees = repo.line("log", "--format=%T", f"--max-count={_COMMITS_SEARCHED}", snapshot.head or "HEAD", allow=(128,))
    return last.digest in trees.split()


def continues_on_a_detached_head(session: Session, capture: Capture, reviewed: Patches) -> bool:
    """Tell whether a detached HEAD grew from the session's work, or adds one of the `reviewed` lines."""

    def added(patches: Patches) -> set[tuple[str, str]]:
        return {(file.path, line) for file, patch in patches for line in changed_lines(patch)["new"]}

    with open_repository(locate(Path(session.repo_root))) as repo:
        return _grew_from(repo, session, capture.snapshot) or not added(reviewed).isdisjoint(added(capture.whole))


def in_hidden_files(repo: Repository, findings: Sequence[Finding], rules: Exclusions) -> list[Finding]:
    """List the findings whose files are excluded or denied, so that no reviewer may be shown what they quote."""
    names = [os.fsencode(finding.current_file) for finding in findings if finding.current_file]
    hidden = exclusions.reasons(repo, names, rules)
    return [finding for finding in findings if os.fsencode(finding.current_file or "") in hidden]


def require_allowed(subject: Subject, bequests: list[Bequest], choice: AgentChoice, author: str) -> None:
    """Refuse to let this author inherit the findings with these options."""
    if bequests:
        choice = inheritance.with_needed_proof(subject, choice, bequests)
        inheritance.check_author(bequests, choice, settings.load(choice).reviewers, author)


def catch_up(store: Store, session_id: str, author: str = PERSON, options: AgentChoice | None = None) -> None:
    """Have the session's open round inherit whatever it must. `options` are those of the turn that will follow."""
    with store.reading() as db:
        session = sessions.load(db, session_id)
    if session.status != Status.AWAITING_REVIEWER or session.mode == "advise":
        return
    reader = sources.reader_for(store, session)
    bequests = find(store, session, reader.stored_capture())
    if not bequests:
        return
    require_allowed(session, bequests, settings.combine(session, options or AgentChoice()), author)
    with reader.files(cites_files=any(bequest.finding.current_file for bequest in bequests)) as files:
        places = [place_in(bequest.finding, files) for bequest in bequests]

    with store.writing() as db:
        involved = {session_id: session} | {bequest.session.session_id: bequest.session for bequest in bequests}
        is_unchanged = all(sessions.exists(db, id) and sessions.load(db, id) == read for id, read in involved.items())
        if is_unchanged:
            _move(db, session, bequests, places)
    if not is_unchanged:  # someone acted in the meantime, perhaps on one of these findings
        catch_up(store, session_id, author, options)


def place_in(finding: Finding, files: SnapshotFiles) -> Place | None:
    """Find the finding's code in the heir's snapshot, or else the nearest place to where it was."""
    last = finding.place
    if last is None:
        return None
    cited = NewFinding(
        severity=finding.severity, title="", body="", file=last.file, line=last.line, quote=finding.quote
    )
    checked = lookup.check(cited, files)
    if checked.evidence in evidence.NOT_FOUND and finding.quote_was_found and last.line:
        return evidence.outdated_place(last.file, last.line, files.lines(last.file, "new") or [])
    return checked.place


def _move(db: Connection, session: Session, bequests: list[Bequest], places: list[Place | None]) -> None:
    choice = inheritance.with_needed_proof(session, session.choice, bequests)
    used_ids: defaultdict[str, set[str]] = defaultdict(set)  # by the session that the findings come from
    for bequest, place in zip(bequests, places, strict=True):
        origin_id = bequest.session.session_id
        copy = inheritance.copy_for(session, bequest, place, used_ids[origin_id])
        used_ids[origin_id].add(copy.id)
        sessions.apply(db, session.session_id, Inherit(copy, session.round, choice))
        heir = Heir(session_id=session.session_id, finding=copy.id, is_on_another_branch=bequest.is_from_another_branch)
        sessions.apply(db, origin_id, HandOn(bequest.finding, heir))
        _pass_on_post_edits(db, bequest, heir)
        session = sessions.load(db, session.session_id)
    sessions.make_newest(db, session.session_id)  # it is where those findings are now answered


def _pass_on_post_edits(db: Connection, bequest: Bequest, heir: Heir) -> None:
    """Keep a copy out of posts, or reworded in them, as a person chose for the finding itself."""
    edits = preferences.load_post_draft(db, bequest.session.session_id).findings.get(bequest.finding.id)
    if edits and bequest.finding in bequest.session.findings:
        draft = preferences.load_post_draft(db, heir.session_id)
        preferences.save_post_draft(db, heir.session_id, draft.with_finding(heir.finding, **dict(edits)))


def bring_waivers_back(db: Connection, before: Session) -> None:
    """Repeat a person's waivers of copies, for the findings that a session has just taken back by going on.

    A waiver from a pull request is not repeated. The session reads its command itself, for as long as that is there.
    """
    for finding in before.unwaived_findings:
        holder, copy, visited = before, finding, {before.session_id}
        while (heir := copy.taken_over_by) and heir.session_id not in visited and sessions.exists(db, heir.session_id):
            visited.add(heir.session_id)
            holder = sessions.load(db, heir.session_id)
            copy = guards.require_finding(holder, heir.finding)
        decision = holder.decision(copy)
        if decision and holder.local_waiver(copy):
            defer = decision.action == "deferred"
            sessions.apply(db, before.session_id, Decide("proposer", [finding.id], decision.note, decision.at, defer))


def give_back(db: Connection, deleted: Session) -> None:
    """Make the findings that a deleted session inherited stand again in the sessions that they came from."""
    for id in sessions.with_heirs_in(db, deleted):
        sessions.apply(db, id, ForgetHeirs(deleted.session_id))
