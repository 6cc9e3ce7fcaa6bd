"""The work tree against a base: committed, staged, unstaged and untracked files together."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Literal, get_args

from ..diff import coverage
from ..diff.changes import Patches, SnapshotBundle, Span, size
from ..errors import Refusal
from ..git import base, worktree
from ..git.diffs import Comparison, changed_paths, not_shown_as_text
from ..git.location import Location, locate
from ..git.repository import Repository, opened
from ..git.tree_files import TreeFiles
from ..negotiation.division import PartLimits
from ..negotiation.events import Captured
from ..negotiation.session import Exclusions, Skipped, Snapshot, Subject
from ..store import db, snapshots
from . import history, showing
from .source import Source

Extent = Literal["branch", "uncommitted", "whole_tree"]


def begin(
    location: Location, base_ref: str | None, extent: Extent, exclude: Exclusions, part_limits: PartLimits
) -> tuple[Subject, SnapshotBundle, base.Base]:
    with opened(location) as repo:
        chosen = _choose_base(repo, base_ref, extent)
        tree, left_out = worktree.write_tree(repo, exclude)
        bundle = _bundle(repo, tree, chosen.commit, left_out, exclude)
    subject = Subject(
        kind="code",
        repo_root=str(location.root),
        git_dir=str(location.common_dir),
        branch=location.branch,
        base_ref=chosen.ref,
        base_branch=chosen.branch,
        exclude=list(exclude.globs),
        denied={agent: list(rules) for agent, rules in exclude.denied.items()},
    )
    return subject, showing.divided(bundle, part_limits), chosen


def _choose_base(repo: Repository, base_ref: str | None, extent: Extent) -> base.Base:
    if base_ref is not None:
        return base.named(repo, base_ref)
    if extent == "uncommitted":
        return base.uncommitted(repo)
    if extent == "whole_tree":
        return base.whole_tree(repo)
    return base.default(repo)


def _bundle(
    repo: Repository, tree: str, base_commit: str, left_out: list[Skipped], exclude: Exclusions
) -> SnapshotBundle:
    change = Comparison(repo, base_commit, tree, exclude)
    whole = change.patches()
    not_reviewed = not_shown_as_text(whole) + change.skipped + worktree.invisible_to_git(repo) + left_out
    skipped = {entry.path: entry for entry in not_reviewed}
    snapshot = Snapshot(
        digest=tree,
        base_commit=base_commit,
        head=repo.head,
        whole=size(whole),
        skipped=[skipped[path] for path in sorted(skipped)],
    )
    return SnapshotBundle(Captured(snapshot), change.pack(), whole, since=[])


def newly_left_out(snapshot: Snapshot, left_out: list[Skipped]) -> list[str]:
    """Files that no tree would hold, such as a secret, and that the snapshot did not name as skipped."""
    named = {(entry.path, entry.reason) for entry in snapshot.skipped}
    return sorted(entry.path for entry in left_out if (entry.path, entry.reason) not in named)


class WorkTree(Source):
    editable = True

    def capture(self, part_limits: PartLimits, revised_text: str | None = None) -> SnapshotBundle:
        if revised_text is not None:
            raise Refusal("bad_input", "This session reviews code, so it takes no plan. Leave the plan out.")
        with self._opened_with_its_base() as repo:
            return self._later_bundle(repo, self.session.round + 1, *self._write_tree(repo), part_limits)

    def recapture(self, part_limits: PartLimits) -> SnapshotBundle | None:
        last = self.session.snapshot
        with self._opened_with_its_base() as repo:
            tree, left_out = self._write_tree(repo)
            if tree == last.digest and repo.head == last.head and self.is_divided_within(part_limits):
                return None
            return self._later_bundle(repo, self.session.round, tree, left_out, part_limits)

    def is_divided_within(self, part_limits: PartLimits) -> bool:
        division = self.session.snapshot.division
        return division is not None and division.limits == part_limits

    @contextmanager
    def files(self, cites_files: bool) -> Iterator[TreeFiles]:
        session, snapshot = self.session, self.session.snapshot
        with db.reading() as store:
            changes = snapshots.files(store, session.session_id, session.round, "whole")
        earlier = session.snapshots[session.round - 2].digest if session.round > 1 else None
        with opened(locate(self.root)) as repo:
            repo.unpack(self.stored_content(session.round))
            if earlier:
                repo.unpack(self.stored_content(session.round - 1))
            yield TreeFiles(repo, snapshot.digest, snapshot.base_commit, changes, earlier)

    def changed_files(self) -> list[str]:
        with opened(self._locate_on_its_branch()) as repo:
            tree, left_out = self._write_tree(repo)
            return self.differences(repo, tree) + newly_left_out(self.session.snapshot, left_out)

    def differences(self, repo: Repository, tree: str) -> list[str]:
        """The files in which a tree differs from this round's snapshot."""
        if tree == self.session.snapshot.digest:
            return []
        repo.unpack(self.stored_content(self.session.round))
        return changed_paths(repo, self.session.snapshot.digest, tree)

    def edited_under_the_reviewer(self) -> bool:
        try:
            with opened(locate(self.root)) as repo:
                tree, _ = self._write_tree(repo)
        except Refusal:  # it could be read when the round began, so something has changed
            return True
        return tree != self.session.snapshot.digest

    def _write_tree(self, repo: Repository) -> tuple[str, list[Skipped]]:
        return worktree.write_tree(repo, self.session.exclusions)

    def _locate_on_its_branch(self) -> Location:
        location, branch = self.locate(), self.session.branch
        if location.root != self.root or location.git_dir is None:
            raise self.missing()
        if location.branch != branch:
            now = f"on {location.branch}" if location.branch else "on no branch (is a rebase in progress?)"
            raise Refusal(
                "wrong_branch",
                f"This session reviews {branch or 'a detached HEAD'}, but the work tree is {now}. "
                "Switch back, or start a new review.",
            )
        return location

    @contextmanager
    def _opened_with_its_base(self) -> Iterator[Repository]:
        with opened(self._locate_on_its_branch()) as repo:
            if repo.resolve(self.session.snapshot.base_commit or "", "tree") is None:
                raise Refusal("bad_base", "This session's base is gone from the repository. Start a new review.")
            yield repo

    def _later_bundle(
        self, repo: Repository, round: int, tree: str, left_out: list[Skipped], part_limits: PartLimits
    ) -> SnapshotBundle:
        session = self.session
        for compared_round in {max(1, round - 1), session.round}:  # uncommitted work is in the store alone
            repo.unpack(self.stored_content(compared_round))
        base_commit = base.advance(repo, session.base_branch, session.snapshot, tree)
        bundle = _bundle(repo, tree, base_commit, left_out, session.exclusions)
        if round == 1:
            return showing.divided(bundle, part_limits)
        before = session.snapshots[round - 2]  # the list starts at round 1
        shown = self.stored_patches(round - 1)
        in_files = [finding for finding in session.findings if history.is_in_a_file(finding, round - 1)]
        cited = {finding.places[round - 1].file or "" for finding in in_files}
        # After a rebase, files that only the base branch touched are no part of the argument, and are not read.
        own = _paths(shown) | _paths(bundle.whole)
        never_shown = _unshown(repo, before, shown)
        changed = Comparison(repo, before.digest, tree, session.exclusions, only=(own | cited) - never_shown).patches()
        files = TreeFiles(repo, tree, base_commit, [file for file, _ in bundle.whole])
        places = history.follow_findings(in_files, round - 1, changed, files)
        since = [(file, patch) for file, patch in changed if file.paths & own]
        rebased = set(changed_paths(repo, before.base_commit or "", base_commit))
        dropped = _dropped_from_the_base(repo, before, bundle, rebased, session.exclusions)
        since = _with_unseen(since, shown, bundle.whole, never_shown | rebased, dropped)
        bundle = history.with_history(bundle, since, places)
        return showing.divided(bundle, part_limits, showing.LastRound(before, shown, self._renames_before(round)))

    def _renames_before(self, round: int) -> list[set[str]]:
        id, spans = self.session.session_id, product(range(1, round), get_args(Span))
        with db.reading() as store:
            files = [file for earlier, span in spans for file in snapshots.files(store, id, earlier, span)]
        return [file.paths for file in files if file.status == "renamed"]


def _paths(patches: Patches) -> set[str]:
    return {path for file, _ in patches for path in file.paths}


def _unshown(repo: Repository, snapshot: Snapshot, shown: Patches) -> set[str]:
    """The changed files that a round had no patch for."""
    if not snapshot.skipped:
        return set()
    return set(changed_paths(repo, snapshot.base_commit or "", snapshot.digest)) - _paths(shown)


def _dropped_from_the_base(
    repo: Repository, before: Snapshot, bundle: SnapshotBundle, rebased: set[str], exclude: Exclusions
) -> list[str]:
    """The files whose patch does something against the new base that it does not do against the old one."""
    needed = [(file, patch) for file, patch in bundle.whole if file.paths & rebased]
    if not needed:
        return []
    on_the_old_base = Comparison(repo, before.base_commit or "", bundle.snapshot.digest, exclude, only=_paths(needed))
    return coverage.unseen(needed, on_the_old_base.patches())


def _with_unseen(since: Patches, shown: Patches, whole: Patches, doubtful: set[str], dropped: list[str]) -> Patches:
    """A later round looks at what is new. That takes in a file's whole patch, if it has lines that no round showed.

    So it is where a file is no longer skipped, or where a merge was resolved by dropping the base branch's lines.
    """
    by_path = {file.path: (file, patch) for file, patch in since}
    shown_by_path = {file.path: patch for file, patch in shown}
    for file, patch in whole:
        if file.paths & doubtful:
            step, step_patch = by_path.get(file.path, (file, b""))
            earlier = shown_by_path.get(file.path) or shown_by_path.get(step.old_path, b"")
            was_shown = (earlier or step_patch) and coverage.follows_from(patch, earlier, step_patch)
            if file.path in dropped or not was_shown:
                by_path[file.path] = file, patch
    return [by_path[path] for path in sorted(by_path)]
