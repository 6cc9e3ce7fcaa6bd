"""What all sources of code share: each round is a git tree, compared with a base commit.

Taking a snapshot has two steps. `CodeReader.read` returns a tree-only `Snapshot`, which only names the tree and says
where it came from. `capture_change` then compares that tree with the base, and fills in the rest.
"""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import ClassVar, get_args

from ..diff.changes import Capture, Patches, size
from ..diff.options import why_no_edits
from ..errors import Refusal
from ..git import checkout, fetch, worktree
from ..git.checkout import Checkout
from ..git.diffs import Comparison, changed_paths, files_not_shown_as_text
from ..git.location import Location
from ..git.repository import Repository, open_repository
from ..git.trees import TreeFiles
from ..model.source import DenyRules, Exclusions, PartLimits, Snapshot, Span, Subject
from ..store import snapshots
from . import rounds, team
from .reader import SourceReader

_COMMITS_SEARCHED = 10


def capture_change(repo: Repository, subject: Subject, tree_only: Snapshot, base_commit: str) -> Capture:
    """Compare a tree-only snapshot's tree with a base, and collect everything that the store keeps for a round."""
    exclusions = subject.exclusions
    comparison = Comparison(repo, base_commit, tree_only.digest, exclusions)
    patches = comparison.patches()
    invisible = worktree.invisible_to_git(repo) if repo.reads_the_work_tree else []
    invisible = [entry for entry in invisible if exclusions.is_within_paths(entry.path)]
    skipped = [*files_not_shown_as_text(patches), *comparison.skipped, *invisible, *tree_only.skipped]
    details = {
        "base_commit": base_commit,
        "paths_digest": _paths_digest(repo, tree_only.digest, exclusions) if exclusions.paths else None,
        "whole": size(patches),
        "skipped": rounds.last_for_each_path(skipped),
    }
    # No ref keeps a pull request's commits in the user's repository, so the store has to.
    fetched = fetch.unreferenced_objects(repo, [tree_only.head or ""]) if subject.pull_request else []
    snapshot = tree_only.model_copy(update=details)
    return Capture(snapshot, comparison.pack(fetched), patches, since=[], edits=comparison.edits(patches))


def _paths_digest(repo: Repository, tree: str, exclusions: Exclusions) -> str:
    files = [(name, *entry) for name, entry in repo.entries(tree).items() if exclusions.is_within_paths(name)]
    return hashlib.sha256(ascii(files).encode()).hexdigest()


class CodeReader(SourceReader):
    reads_the_work_tree: ClassVar[bool] = False  # False for the index and for commits

    @abstractmethod
    def read(self, repo: Repository, head_ref: str | None = None) -> Snapshot:
        """Return a tree-only snapshot of the content as it is now. It has a base only if the source dictates one."""

    @abstractmethod
    def next_base(self, repo: Repository, current: Snapshot) -> str:
        """Return the commit that a later round would compare `current` with."""

    def reread_this_round(self, repo: Repository) -> Snapshot:
        """Read the current round's content again, with any edits made between the reply and the reviewer's turn."""
        return self.read(repo)

    def would_have_base_of(self, first_round: Capture) -> bool:
        """Tell whether this session's next round would have the same base as a new session on the same content."""
        current = first_round.snapshot
        with self._open_with_base() as repo:
            self.unpack(repo)
            repo.unpack(first_round.content)
            return self.next_base(repo, current) == current.base_commit

    # Capturing a round

    def capture(self, part_limits: PartLimits, revised_text: str | None = None, head_ref: str | None = None) -> Capture:
        if revised_text is not None:
            raise Refusal("bad_input", "This session reviews code, so it takes no plan. Leave the plan out.")
        with self._open_with_base() as repo:
            capture = self._capture_round(repo, self.session.round + 1, self.read(repo, head_ref), part_limits)
            return team.check_edited_copy(repo, self.session, capture)

    def recapture(self, part_limits: PartLimits, follows_the_head: bool = False) -> Capture | None:
        """Capture the round again. A review of commits stays on its commit, unless `follows_the_head` is set."""
        stored = self.session.snapshot
        with self._open_with_base() as repo:
            current = self.read(repo) if follows_the_head else self.reread_this_round(repo)
            if (current.digest, current.head) == (stored.digest, stored.head) and self.is_divided_within(part_limits):
                return None
            capture = self._capture_round(repo, self.session.round, current, part_limits)
            return rounds.follow_new_comments(repo, self.session, capture)

    def is_divided_within(self, part_limits: PartLimits) -> bool:
        division = self.session.snapshot.division
        return division is not None and division.limits == part_limits

    @contextmanager
    def _open_with_base(self) -> Iterator[Repository]:
        with open_repository(self.location_to_read()) as repo:
            if self.session.pull_request:  # its base may exist only in the store
                self.unpack(repo)
            if repo.resolve(self.session.snapshot.base_commit or "", "tree") is None:
                raise Refusal("bad_base", "This session's base is gone from the repository. Start a new review.")
            yield repo

    def _capture_round(self, repo: Repository, round: int, current: Snapshot, part_limits: PartLimits) -> Capture:
        for compared_round in {max(1, round - 1), self.session.round}:
            self.unpack(repo, compared_round)
        capture = capture_change(repo, self.session, current, current.base_commit or self.next_base(repo, current))
        if round == 1:
            return rounds.divide(capture, part_limits)
        previous = self._previous_round(round - 1)
        capture = rounds.compare_with_previous(repo, self.session, capture, previous)
        return rounds.divide(capture, part_limits, previous)

    def _previous_round(self, number: int) -> rounds.PreviousRound:
        files = []
        with self.store.reading() as db:
            for round, span in product(range(1, number + 1), get_args(Span)):
                files += snapshots.files(db, self.session.session_id, round, span)
        renames = [file.paths for file in files if file.status == "renamed"]
        snapshot = self.session.round_at(number).snapshot
        return rounds.PreviousRound(number, snapshot, self.stored_patches(number), renames)

    # Opening a stored round

    @contextmanager
    def files(self, cites_files: bool, round: int | None = None) -> Iterator[TreeFiles]:
        round = round or self.session.round
        snapshot = self.session.round_at(round).snapshot
        with self.store.reading() as db:
            changes = snapshots.files(db, self.session.session_id, round, "whole")
        with open_repository(self.locate()) as repo:
            repo.reads_the_work_tree = self.reads_the_work_tree
            self.unpack(repo, round)
            previous_tree = None
            if round > 1:
                self.unpack(repo, round - 1)
                previous_tree = self.session.round_at(round - 1).snapshot.digest
            yield TreeFiles(repo, snapshot.digest, snapshot.base_commit, changes, previous_tree)

    def checkout(self, place: Path, denied: DenyRules) -> Checkout:
        snapshot, folder = self.session.snapshot, checkout.folder_path(place, self.root)
        with open_repository(self.locate()) as repo:
            self.unpack(repo)
            # An amended commit may have been pruned, but the store still has its content.
            head = repo.resolve(snapshot.head or "") or repo.resolve(snapshot.base_commit or "")
            omitted = checkout.sparse_omitted_files(repo) if self.reads_the_work_tree else []
            return checkout.write(repo, folder, snapshot.digest, head, snapshot.base_commit, denied, omitted)

    def tree_to_run(self, repo: Repository, with_edits: bool) -> str:
        """Load and return the current round's tree or, with edits, the tree that a reply would send now."""
        self.unpack(repo)
        return self.read(repo).digest if with_edits else self.session.snapshot.digest

    # Comparing the current round with the content as it is now

    def changed_files(self) -> list[str]:
        with open_repository(self.location_to_read()) as repo:
            return self.differences(repo, self.read(repo).digest)

    def edits(self, revised_text: str | None = None) -> Patches:
        if reason := why_no_edits(self.session):
            raise Refusal("bad_input", reason)
        with open_repository(self.location_to_read()) as repo:
            tree = self.read(repo).digest
            if tree == self.session.snapshot.digest:
                return []
            self.unpack(repo)
            return Comparison(repo, self.session.snapshot.digest, tree, self.session.exclusions).patches()

    def differences(self, repo: Repository, tree: str) -> list[str]:
        """List the files under review in which a tree differs from the current round's snapshot."""
        if tree == self.session.snapshot.digest:
            return []
        self.unpack(repo)
        changed = changed_paths(repo, self.session.snapshot.digest, tree)
        return [path for path in changed if self.session.exclusions.is_within_paths(path)]

    def _was_committed(self, repo: Repository, tip: str | None) -> bool:
        """Tell whether one of the first commits between the base and `tip` holds the current round's content."""
        if not tip:
            return False
        base_commit = self.session.snapshot.base_commit
        after_base = [] if base_commit == repo.empty_tree else [f"^{base_commit}"]
        list_trees = ("rev-list", "--no-commit-header", "--format=%T", "--topo-order", "--reverse")
        trees = repo.line(*list_trees, tip, *after_base).split()[:_COMMITS_SEARCHED]
        if self.session.snapshot.digest in trees:
            return True
        # A review of some paths also matches a commit that differs only outside them.
        return bool(self.session.paths) and any(not self.differences(repo, tree) for tree in trees)

    def location_to_read(self) -> Location:
        """Locate the repository. Refuse if it is gone, or if the content is on a branch that is not checked out."""
        location = self.locate()
        if location.root != self.root or location.git_dir is None:
            raise self._missing_repository_error()
        if not self.session.judges_commits:
            self._require_same_branch(location)
        return location

    def _require_same_branch(self, location: Location) -> None:
        if location.branch != self.session.branch and self.session.branch not in location.lineage.names:
            now = f"on {location.branch}" if location.branch else "on no branch (is a rebase in progress?)"
            raise Refusal(
                "wrong_branch",
                f"This session reviews {self.session.branch or 'a detached HEAD'}, but the work tree is {now}. "
                "Switch back, or start a new review.",
            )
