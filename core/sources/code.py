"""What all sources of code share. Each round is a git tree against a base, wherever the tree comes from."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import ClassVar, NamedTuple, get_args

from ..diff.changes import Capture, Patches, size
from ..diff.options import why_no_edits
from ..errors import Refusal
from ..git import checkout, worktree
from ..git.base import Base
from ..git.checkout import Checkout
from ..git.diffs import Comparison, changed_paths, files_not_shown_as_text
from ..git.location import Location
from ..git.repository import Repository, open_repository
from ..git.trees import TreeFiles
from ..model.source import CodeKind, DenyRules, Exclusions, PartLimits, PullRequest, Skipped, Snapshot, Span
from ..store import snapshots
from . import showing, since
from .source import Source

_COMMITS_SEARCHED = 10


class Version(NamedTuple):
    """A source's content at one moment. Most of its fields are those of a `Snapshot`."""

    tree: str
    head: str | None
    left_out: Sequence[Skipped] = ()  # in the work tree, but in no tree
    head_ref: str | None = None
    title: str = ""
    description: str = ""
    base: str | None = None  # where the source itself says what that is
    fetched: Sequence[str] = ()  # ids of objects that the user's repository lacks, or may drop


class Target(NamedTuple):
    """What a new session is to be about."""

    source: CodeKind
    base: Base
    version: Version | None = None  # None for the work tree, which is read once it is known what is excluded
    pull_request: PullRequest | None = None


def take_snapshot(repo: Repository, version: Version, base_commit: str, exclude: Exclusions) -> Capture:
    change = Comparison(repo, base_commit, version.tree, exclude)
    whole = change.patches()
    unseen = worktree.invisible_to_git(repo) if repo.reads_the_work_tree else []
    unseen = [entry for entry in unseen if exclude.is_within_paths(entry.path)]
    skipped = {
        entry.path: entry for entry in [*files_not_shown_as_text(whole), *change.skipped, *unseen, *version.left_out]
    }
    snapshot = Snapshot(
        digest=version.tree,
        base_commit=base_commit,
        head=version.head,
        head_ref=version.head_ref,
        title=version.title,
        description=version.description,
        paths_digest=_digest_of_the_paths(repo, version.tree, exclude) if exclude.paths else None,
        whole=size(whole),
        skipped=[skipped[path] for path in sorted(skipped)],
    )
    return Capture(snapshot, change.pack(version.fetched), whole, [], change.edits(whole))


def _digest_of_the_paths(repo: Repository, tree: str, exclude: Exclusions) -> str:
    files = [(name, *entry) for name, entry in repo.entries(tree).items() if exclude.is_within_paths(name)]
    return hashlib.sha256(ascii(files).encode()).hexdigest()


class Code(Source):
    reads_the_work_tree: ClassVar[bool] = False  # and not only the index or commits

    @abstractmethod
    def read(self, repo: Repository, head_ref: str | None = None) -> Version:
        """The content as it is now. `head_ref` names another commit, for a source that has one."""

    @abstractmethod
    def next_base(self, repo: Repository, version: Version) -> str:
        """What a later round measures that content from."""

    def read_this_round_again(self, repo: Repository) -> Version:
        """Edits that come between a reply and its turn are taken in, where the source has such a thing."""
        return self.read(repo)

    def location_to_read(self) -> Location:
        location = self.locate()
        if location.root != self.root or location.git_dir is None:
            raise self.missing()
        if not self.session.judges_commits:  # the work tree and the index belong to a branch
            self.require_its_branch(location)
        return location

    def require_its_branch(self, location: Location) -> None:
        if location.branch != (branch := self.session.branch):
            now = f"on {location.branch}" if location.branch else "on no branch (is a rebase in progress?)"
            raise Refusal(
                "wrong_branch",
                f"This session reviews {branch or 'a detached HEAD'}, but the work tree is {now}. "
                "Switch back, or start a new review.",
            )

    def capture(self, part_limits: PartLimits, revised_text: str | None = None, head_ref: str | None = None) -> Capture:
        if revised_text is not None:
            raise Refusal("bad_input", "This session reviews code, so it takes no plan. Leave the plan out.")
        with self._opened_with_its_base() as repo:
            return self._later_bundle(repo, self.session.round + 1, self.read(repo, head_ref), part_limits)

    def recapture(self, part_limits: PartLimits) -> Capture | None:
        last = self.session.snapshot
        with self._opened_with_its_base() as repo:
            version = self.read_this_round_again(repo)
            if (version.tree, version.head) == (last.digest, last.head) and self.is_divided_within(part_limits):
                return None
            bundle = self._later_bundle(repo, self.session.round, version, part_limits)
            return bundle._replace(places={**bundle.places, **since.places_of_new_comments(repo, self.session, bundle)})

    def is_divided_within(self, part_limits: PartLimits) -> bool:
        division = self.session.snapshot.division
        return division is not None and division.limits == part_limits

    @contextmanager
    def files(self, cites_files: bool) -> Iterator[TreeFiles]:
        session, snapshot = self.session, self.session.snapshot
        with self.store.reading() as db:
            changes = snapshots.files(db, session.session_id, session.round, "whole")
        earlier = session.round_at(session.round - 1).snapshot.digest if session.round > 1 else None
        with open_repository(self.locate()) as repo:
            repo.reads_the_work_tree = self.reads_the_work_tree
            repo.unpack(self.stored_content(session.round))
            if earlier:
                repo.unpack(self.stored_content(session.round - 1))
            yield TreeFiles(repo, snapshot.digest, snapshot.base_commit, changes, earlier)

    def changed_files(self) -> list[str]:
        with open_repository(self.location_to_read()) as repo:
            return self.differences(repo, self.read(repo).tree)

    def edits(self, revised_text: str | None = None) -> Patches:
        if reason := why_no_edits(self.session):
            raise Refusal("bad_input", reason)
        with open_repository(self.location_to_read()) as repo:
            tree = self.read(repo).tree
            if tree == self.session.snapshot.digest:
                return []
            repo.unpack(self.stored_content(self.session.round))
            return Comparison(repo, self.session.snapshot.digest, tree, self.session.exclusions).patches()

    def differences(self, repo: Repository, tree: str) -> list[str]:
        """The files under review in which a tree differs from this round's snapshot."""
        if tree == self.session.snapshot.digest:
            return []
        repo.unpack(self.stored_content(self.session.round))
        changed = changed_paths(repo, self.session.snapshot.digest, tree)
        return list(filter(self.session.exclusions.is_within_paths, changed))

    def was_committed(self, repo: Repository, tip: str | None) -> bool:
        """Whether one of the first commits from the base to `tip` holds what this round judged."""
        base_commit = self.session.snapshot.base_commit
        before = [] if base_commit == repo.empty_tree else [f"^{base_commit}"]
        listing = ("rev-list", "--no-commit-header", "--format=%T", "--topo-order", "--reverse")
        trees = repo.line(*listing, tip, *before).split()[:_COMMITS_SEARCHED] if tip else []
        if self.session.snapshot.digest in trees:
            return True
        return bool(self.session.paths) and not all(self.differences(repo, tree) for tree in trees)

    def checkout(self, place: Path, denied: DenyRules) -> Checkout:
        snapshot, folder = self.session.snapshot, checkout.folder_path(place, self.root)
        with open_repository(self.locate()) as repo:
            repo.unpack(self.stored_content(self.session.round))
            # An amended commit may have been pruned since. Its content is ours still.
            head = repo.resolve(snapshot.head or "") or repo.resolve(snapshot.base_commit or "")
            unwanted = checkout.sparse_omitted_files(repo) if self.reads_the_work_tree else []
            return checkout.write(repo, folder, snapshot.digest, head, snapshot.base_commit, denied, unwanted)

    def tree_to_run(self, repo: Repository, with_edits: bool) -> str:
        """This round's content or, with edits, what a reply would send now. `repo` is given its objects."""
        repo.unpack(self.stored_content(self.session.round))
        return self.read(repo).tree if with_edits else self.session.snapshot.digest

    @contextmanager
    def _opened_with_its_base(self) -> Iterator[Repository]:
        with open_repository(self.location_to_read()) as repo:
            if self.session.pull_request:  # its base may be in the store alone
                repo.unpack(self.stored_content(self.session.round))
            if repo.resolve(self.session.snapshot.base_commit or "", "tree") is None:
                raise Refusal("bad_base", "This session's base is gone from the repository. Start a new review.")
            yield repo

    def _later_bundle(self, repo: Repository, round: int, version: Version, part_limits: PartLimits) -> Capture:
        session = self.session
        for compared_round in {max(1, round - 1), session.round}:  # uncommitted work is in the store alone
            repo.unpack(self.stored_content(compared_round))
        bundle = take_snapshot(repo, version, version.base or self.next_base(repo, version), session.exclusions)
        if round == 1:
            return showing.divided(bundle, part_limits)
        shown = self.stored_patches(round - 1)
        last_round = showing.LastRound(session.round_at(round - 1).snapshot, shown, self._renames_before(round))
        return showing.divided(since.with_what_is_new(repo, session, round, shown, bundle), part_limits, last_round)

    def _renames_before(self, round: int) -> list[set[str]]:
        id, spans = self.session.session_id, product(range(1, round), get_args(Span))
        with self.store.reading() as db:
            files = [file for earlier, span in spans for file in snapshots.files(db, id, earlier, span)]
        return [file.paths for file in files if file.status == "renamed"]
