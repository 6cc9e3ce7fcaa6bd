"""Asking git whether the work of some sessions is still going on: it may have been deleted or merged.

If git can't say, the work counts as going on. A session that asks needlessly is better than a hidden blocker.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..errors import Refusal
from ..git import base, location
from ..git.base import LOCAL
from ..git.location import Lineage
from ..git.repository import Repository, display, nul_split, open_repository
from ..model.session import Session
from ..model.source import branch_under_review
from ..rules.attention import Retirement
from ..store import snapshots
from ..store.database import Store


def find(store: Store, sessions: Iterable[Session]) -> dict[str, Retirement]:
    """Say, by id, which sessions' work has been deleted or merged."""
    repositories: dict[str, _Refs] = {}
    found = {}
    for session in sessions:
        with suppress(Refusal, OSError):
            if session.git_dir and Path(session.git_dir).is_dir():
                refs = repositories.setdefault(session.git_dir, _Refs(Path(session.git_dir)))
                if retirement := _retirement(store, session, refs):
                    found[session.session_id] = retirement
            elif not Path(session.repo_root).is_dir():
                found[session.session_id] = Retirement.WORKTREE_DELETED
    return found


class _Refs:
    """A repository's branches, read once for all of its sessions, and without loading GitPython."""

    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir

    def _ask(self, *args: str) -> bytes:
        result = location.ask_git(self._git_dir, "--git-dir=.", *args)
        if result.returncode:
            raise Refusal("git_failed", f"git failed in {self._git_dir}.")
        return result.stdout

    @cached_property
    def _rows(self) -> list[list[str]]:
        output = self._ask("for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", LOCAL, base.REMOTE)
        return [row.split(" ", 2) for row in display(output).split("\n") if row.startswith("refs/")]

    @cached_property
    def tips(self) -> dict[str, str]:
        return {ref: commit for ref, commit, _ in self._rows}

    @cached_property
    def _lineages(self) -> dict[str, Lineage]:
        return location.lineages(self._git_dir)

    def present_name(self, branch: str, creation: str | None) -> str | None:
        """Follow a branch through renames. Return None if it was deleted, even if another has its name now."""
        names = [ref.removeprefix(LOCAL) for ref in self.tips if ref.startswith(LOCAL)]
        for name in sorted(names, key=lambda name: name != branch):
            if self._lineages.get(name, Lineage([name])).includes(branch, creation):
                return name
        return None

    def work_tree_of(self, branch: str | None) -> Path | None:
        folders = [Path(folder) for ref, _, folder in self._rows if folder and ref == f"{LOCAL}{branch}"]
        return next(filter(_is_a_work_tree, folders), None)

    def changed_paths(self, old: str, new: str) -> set[str]:
        if old == new:
            return set()
        return set(map(display, nul_split(self._ask("diff-tree", "-r", "-z", "--name-only", old, new))))


def _is_a_work_tree(folder: Path) -> bool:
    return (folder / ".git").exists()


def _retirement(store: Store, session: Session, refs: _Refs) -> Retirement | None:
    reviewed = _local_branch(session)
    creation = session.branch_creation if reviewed == session.branch else None
    branch = refs.present_name(reviewed, creation) if reviewed else None
    # A branch that is checked out somewhere else has moved there, and its findings still stand.
    root = Path(session.repo_root) if _is_a_work_tree(Path(session.repo_root)) else refs.work_tree_of(branch)
    if root is None:
        return Retirement.WORKTREE_DELETED
    if reviewed and branch is None:
        has_no_commit_yet = LOCAL + reviewed not in refs.tips and location.locate(root).branch == reviewed
        return None if has_no_commit_yet else Retirement.BRANCH_DELETED
    if session.kind == "code" and _is_merged(store, session, refs, refs.work_tree_of(branch) or root, branch):
        return Retirement.MERGED
    return None


def _local_branch(session: Session) -> str | None:
    if session.judges_commits and not (session.snapshot.head_ref or "").startswith(LOCAL):
        return None
    return branch_under_review(session, session.snapshot)


def _is_merged(store: Store, session: Session, refs: _Refs, root: Path, branch: str | None) -> bool:
    snapshot = session.snapshot
    tip = refs.tips[LOCAL + branch] if branch else snapshot.head
    if tip is None or snapshot.base_commit is None or tip == snapshot.base_commit:
        return False
    # Any other work, such as an old commit or the whole tree, may have been on the default branch all along.
    if not (session.base_branch or session.pull_request or snapshot.head == snapshot.base_commit):
        return False
    with store.reading() as db:
        paths = {file.path for file in snapshots.files(db, session.session_id, session.round, "whole")}
    if not paths or not _base_may_have_changed(session, refs, paths):
        return False
    with open_repository(location.locate(root)) as repo:
        if session.pull_request:  # its commits may exist only in the store
            with store.reading() as db:
                repo.unpack(snapshots.content(db, session.session_id, session.round))
        for target in base.merge_targets(repo, branch, session.base_branch):
            merged = base.merged_up_to(repo, tip, target)
            if merged and _has_the_reviewed_work(repo, merged, session):
                return True
            # The work may have been edited and committed since the round. Then all of the branch has to be merged.
            if merged == tip and paths & refs.changed_paths(snapshot.base_commit, tip):
                return repo.location.branch != branch or paths.isdisjoint(_uncommitted_paths(repo))
    return False


def _base_may_have_changed(session: Session, refs: _Refs, paths: set[str]) -> bool:
    """Tell cheaply whether a merge is possible: some copy of the base's branch has changed one of the files."""
    if session.base_branch is None or session.pull_request:
        return True
    name = session.base_branch.rpartition("/")[2]
    copies = {commit for ref, commit in refs.tips.items() if ref.endswith(f"/{name}")}
    return any(paths & refs.changed_paths(session.snapshot.base_commit or "", commit) for commit in copies)


def _has_the_reviewed_work(repo: Repository, commit: str, session: Session) -> bool:
    snapshot = session.snapshot
    if repo.resolve(commit, "tree") == snapshot.digest:
        return True
    head = snapshot.head or ""
    return repo.resolve(head, "tree") == snapshot.digest and repo.is_ancestor(head, commit)


def _uncommitted_paths(repo: Repository) -> set[str]:
    repo.copy_index()
    rows = repo.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    return {display(row[3:]) for row in nul_split(rows)}
