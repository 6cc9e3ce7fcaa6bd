"""Taking a round's snapshot, and reading a stored one back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import limits
from ..errors import Refusal
from ..files import read_file
from ..negotiation import evidence
from ..negotiation.events import Captured
from ..negotiation.session import Place, Session, Snapshot, Subject
from . import base, plans, worktree
from .diffs import diff, raw_entries
from .location import Location, locate
from .patches import Capture, Patches, move_line, size
from .repository import Repository, display, opened
from .sources import SnapshotSources

Contents = dict[int, bytes]  # the stored content of a session's last two rounds


def workplace(subject: Subject) -> Location:
    """The session's work tree, if it is still there and on the session's branch."""
    root = Path(subject.repo_root)
    location = locate(root) if root.is_dir() else None
    if location is None or (subject.kind == "code" and (location.root != root or location.git_dir is None)):
        raise Refusal(
            "repository_missing",
            f"The repository at {root} is missing. Put it back to go on, or start a new review where it is now.",
        )
    if subject.kind == "code" and subject.branch != location.branch:
        now = f"on {location.branch}" if location.branch else "on no branch (is a rebase in progress?)"
        raise Refusal(
            "wrong_branch",
            f"This session reviews {subject.branch or 'a detached HEAD'}, but the work tree is {now}. "
            "Switch back, or start a new review.",
        )
    return location


def first_of_code(repo: Repository, base_commit: str, exclude: list[str]) -> Capture:
    tree, left_out = worktree.write_tree(repo)
    return _of_tree(repo, Snapshot(digest=tree, base_commit=base_commit, skipped=left_out), exclude)


def _of_tree(repo: Repository, snapshot: Snapshot, exclude: list[str]) -> Capture:
    tree, base_commit = snapshot.digest, snapshot.base_commit or repo.empty_tree
    whole, kept_out = diff(repo, base_commit, tree, exclude)
    skipped = {entry.path: entry for entry in snapshot.skipped + kept_out + worktree.unseen(repo)}
    snapshot.skipped = [skipped[path] for path in sorted(skipped)]
    snapshot.whole, snapshot.head = size(whole), repo.head
    return Capture(Captured(snapshot), repo.pack(tree, base_commit), whole, [])


def first_of_plan(plan: str, head: str | None) -> Capture:
    limits.check_text("The plan", plan, limits.PLAN_CHARS)
    if not plan.strip():
        raise Refusal("nothing_to_review", "The plan is empty. Write it first.")
    whole = plans.diff("", plan)
    snapshot = Snapshot(digest=plans.digest(plan), base_commit=head, whole=size(whole))
    return Capture(Captured(snapshot), plan.encode(), whole, [])


def later(session: Session, round: int, contents: Contents, plan: str | None = None) -> Capture | None:
    """The work as it is now, for the next round or again for this one. None if this one's still holds."""
    location = workplace(session)
    if session.kind == "code":
        with opened(location) as repo:
            return _later_code(repo, session, round, contents)
    if plan is None:
        path = session.plan_path
        plan = read_file(Path(path), limits.PLAN_CHARS) if path else contents[session.round].decode()
    if round == session.round and plans.digest(plan) == session.snapshot.digest:
        return None
    taken = first_of_plan(plan, session.snapshot.base_commit)
    if round == 1:
        return taken
    since = plans.diff(contents[round - 1].decode(), plan)
    return _with_history(taken, since, _follow(session, round, since, SnapshotSources(None, None, None, plan)))


def _later_code(repo: Repository, session: Session, round: int, contents: Contents) -> Capture | None:
    last = session.snapshot
    if repo.resolve(last.base_commit or "", "tree") is None:
        raise Refusal("bad_base", "This session's base is gone from the repository. Start a new review.")
    tree, left_out = worktree.write_tree(repo)
    if round == session.round and (tree, repo.head) == (last.digest, last.head):
        return None
    for content in contents.values():
        repo.unpack(content)
    base_commit = base.advance(repo, session.base_branch, last, tree)
    taken = _of_tree(repo, Snapshot(digest=tree, base_commit=base_commit, skipped=left_out), session.exclude)
    if round == 1:
        return taken
    before = session.snapshots[round - 2]
    changed, _ = diff(repo, before.digest, tree, session.exclude)
    # After a rebase, files that only the base branch touched are no part of the argument.
    ours = {display(entry.path) for entry in raw_entries(repo, before.base_commit or "", before.digest)}
    ours |= {file.path for file, _ in taken.whole}
    since = [(file, patch) for file, patch in changed if {file.path, file.old_path} & ours]
    sources = SnapshotSources(repo, tree, base_commit, None)
    return _with_history(taken, since, _follow(session, round, changed, sources))


def _with_history(taken: Capture, since: Patches, places: dict[str, Place]) -> Capture:
    snapshot = taken.captured.snapshot.model_copy(update={"since": size(since)})
    return Capture(Captured(snapshot, places), taken.content, taken.whole, since)


def _follow(session: Session, round: int, changed: Patches, sources: SnapshotSources) -> dict[str, Place]:
    by_old_path = {file.old_path: (file.path, patch) for file, patch in changed}
    places = {}
    for finding in session.findings:
        was = finding.places.get(round - 1)
        if was and (was.file is None) == (session.kind == "plan"):
            path, patch = by_old_path.get(was.file or plans.NAME, (was.file, b""))
            moved = move_line(patch, was.line or 1)
            places[finding.id] = evidence.follow(finding, was, was.file and path, moved, sources)
    return places


@contextmanager
def stored(session: Session, content: bytes, cites_files: bool) -> Iterator[SnapshotSources]:
    """The files that the current round judges. For a plan, those are the plan and the work tree as it is."""
    location = locate(Path(session.repo_root))
    if session.kind == "plan" and not (location.git_dir and cites_files):
        yield SnapshotSources(None, None, None, content.decode())
        return
    with opened(location) as repo:
        if session.kind == "plan":
            yield SnapshotSources(repo, worktree.write_tree(repo)[0], None, content.decode())
        else:
            repo.unpack(content)
            yield SnapshotSources(repo, session.snapshot.digest, session.snapshot.base_commit, None)


def tree_moved(session: Session) -> bool:
    """Whether the work tree differs from the current round's snapshot."""
    if session.kind == "plan":
        return False
    try:
        with opened(locate(Path(session.repo_root))) as repo:
            return worktree.write_tree(repo)[0] != session.snapshot.digest
    except Refusal:  # it could be read when the round began
        return True
