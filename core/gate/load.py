"""The gate's load step: it answers the decision's questions from git and the store, and writes nothing.

The methods that implement a Protocol are documented in `facts.py`.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from .. import settings, sources
from ..agents import registry
from ..diff import coverage
from ..diff.changes import ABSENT, Edit, Patches
from ..errors import Refusal
from ..git import base, worktree
from ..git import index as staged_index
from ..git.base import LOCAL, REMOTE, Base
from ..git.diffs import Comparison, DiffEntry, changed_paths, files_not_shown_as_text, raw_entries
from ..git.merging import Merger, Replay
from ..git.repository import Repository, display
from ..git.trees import FetchedBlobs
from ..model.session import Session
from ..model.source import DenyRules, Exclusions, LocalSource, Skipped
from ..quotes.evidence import significant_lines
from ..rules.verdicts import CitedFile, ReviewedEdit, ReviewedRound, RunResult
from ..sources import team
from ..sources.worktree import newly_left_out
from ..store import gate_index, sessions, snapshots
from ..store.database import Store
from . import excludes
from .facts import AcceptedEdit, Coverage

# The gate looks no further back than this.
_MAX_EDITS_OF_A_FILE = 200
_MAX_BRANCH_SESSIONS = 50
_MAX_UNINDEXED_SESSIONS = 20


def read_content(
    records: "StoredRecords", *, staged: bool, index: Path | None, commit_ref: str | None, base_ref: str | None
) -> "GitContent":
    """Read a commit, the index or the work tree, with the base that the gate measures it from."""
    repo = records.repo
    if commit_ref is not None:
        commit = repo.require_commit(commit_ref)
        content = _content_with_only_a_base(records, base_ref, commit)
        tree = repo.line("rev-parse", f"{commit}^{{tree}}")
        is_elsewhere = repo.full_name(commit_ref) not in ("", "HEAD", f"{LOCAL}{repo.location.branch}")
        content = replace(content, source="commit", tree=tree, is_on_another_branch=is_elsewhere)
    elif staged:
        content = _content_with_only_a_base(records, base_ref, None)
        tree = staged_index.write_tree(repo, index)
        content = replace(content, source="staged", tree=tree, is_from_hook_index=index is not None)
    else:
        content = work_tree_content(records, base_ref)
    return _widen_to_what_a_push_sends(content)


def work_tree_content(records: "StoredRecords", base_ref: str | None) -> "GitContent":
    """Read the work tree. Its base is found first, because the base's rules say which files to capture."""
    content = _content_with_only_a_base(records, base_ref, None)
    tree, uncaptured = worktree.write_tree(content.repo, content.review_excludes)
    return replace(content, tree=tree, uncaptured=uncaptured)


def _content_with_only_a_base(records: "StoredRecords", base_ref: str | None, commit: str | None) -> "GitContent":
    """Return content that is measured from the named or the default base. The caller fills in its tree."""
    repo = records.repo
    if base_ref is not None:
        return GitContent(records, base.from_ref(repo, base_ref, commit), base_ref, commit)
    try:
        return GitContent(records, base.from_default_branch(repo, commit), None, commit)
    except base.UnknownBase:
        return GitContent(records, base.whole_tree(repo), None, commit, base_is_known=False)


def _widen_to_what_a_push_sends(content: "GitContent") -> "GitContent":
    """Move the base back over the default branch's unpushed commits or, for a first push, to the empty tree."""
    repo = content.repo
    if content.base.ahead_of:
        pushed = base.without_unpushed_commits(repo, content.base, content.commit)
        return replace(content, base=pushed, base_ref=pushed.ref, without_unpushed_commits=content)
    can_push = repo.remotes or "PRE_COMMIT_REMOTE_URL" in os.environ  # a push can also go to a bare URL
    is_first_push = content.commit and content.base.is_default and can_push and not content.base_is_on_a_remote()
    if is_first_push:
        return replace(content, base=base.whole_tree(repo), base_ref=repo.empty_tree, without_unpushed_commits=content)
    return content


@dataclass(frozen=True)
class GitContent:
    """The `Content` of a git repository."""

    records: "StoredRecords"
    base: Base
    base_ref: str | None  # None if the base is the default one
    commit: str | None
    base_is_known: bool = True  # if not, the base is the empty tree
    source: Literal["worktree", "staged", "commit"] = "worktree"
    tree: str = ""
    uncaptured: list[Skipped] = field(default_factory=list)
    without_unpushed_commits: "GitContent | None" = None
    is_on_another_branch: bool = False  # the commit was named by a ref that a new commit would not move
    is_from_hook_index: bool = False  # git staged it for one commit only, as `git commit -a` does

    @property
    def repo(self) -> Repository:
        return self.records.repo

    # Files

    @cached_property
    def changed(self) -> dict[str, Edit]:
        return {path: entry.as_edit() for path, entry in self._diff.items()}

    def version(self, path: str) -> str:
        if path in self.changed:
            return self.changed[path].new
        entry = self.repo.entries(self.tree).get(path)
        return f"{entry.mode} {entry.id}" if entry else ABSENT

    def base_version(self, path: str) -> str:
        return self.changed[path].old if path in self.changed else self.version(path)

    def lines(self, path: str) -> set[str]:
        version = self.version(path)
        if version == ABSENT:
            return set()
        _mode, blob_id = version.split()
        blob = self._blobs.get(blob_id) or b""
        return significant_lines(blob.decode(errors="replace").split("\n"))

    def patches(self, paths: Collection[str]) -> Patches:
        with suppress(Refusal):
            return Comparison(self.repo, self.base.commit, self.tree, Exclusions(), only=paths).patches()
        return []

    @cached_property
    def _diff(self) -> dict[str, DiffEntry]:
        return {display(entry.path): entry for entry in raw_entries(self.repo, self.base.commit, self.tree)}

    @cached_property
    def _blobs(self) -> FetchedBlobs:
        return FetchedBlobs(self.repo)

    # Exemptions

    @cached_property
    def settings_excludes(self) -> Exclusions:
        """Return what the user's and the team's settings exclude from every review of this change."""
        rules_commit = base.rules_commit(self.repo, self.base, self.commit)
        team_globs = team.load(self.repo, rules_commit, self.commit).settings.exclude
        globs = [glob.strip() for glob in [*excludes.in_user_settings(), *team_globs] if glob.strip()]
        return Exclusions(globs, rules_commit=rules_commit)

    @cached_property
    def review_excludes(self) -> Exclusions:
        """Return what a new review would skip: by the settings, a person's latest globs or a deny rule."""
        repo = self.repo
        denied: DenyRules = {}
        with suppress(Refusal):
            denied = registry.denied_files(settings.load().agents, repo.root)
        latest = excludes.latest_person_globs(self.records.store, repo.location)
        globs = list(dict.fromkeys([*self.settings_excludes.globs, *latest]))
        return self.settings_excludes._replace(globs=globs, denied=denied)

    @cached_property
    def exemptions(self) -> excludes.Exemptions:
        return excludes.Exemptions(self.repo, self.tree, self._diff, self.settings_excludes)

    def not_exempt(self, session: Session, paths: Iterable[str]) -> list[str]:
        return self.exemptions.not_exempt(paths, excludes.person_globs(session), session.denied.keys())

    def oversized_text_files(self) -> list[str]:
        paths = [entry.path for entry in self.uncaptured if entry.kind == "too_large"]
        return self.exemptions.not_exempt_on_disk(paths, self.review_excludes.globs) if paths else []

    # Comparisons with a session

    def coverage_by(self, session: Session) -> Coverage:
        rules_commit = self.settings_excludes.rules_commit
        has_whole_change, also_skipped = compare_patch(self.records, session, self.base.commit, rules_commit)
        with self.records.store.reading() as db:
            files = snapshots.files(db, session.session_id, session.round, "whole")

        withheld = {entry.path for entry in session.snapshot.skipped if entry.withholds_its_patch}
        withheld |= {entry.path for entry in also_skipped if entry.kind == "too_large"}
        shown: set[str] = set()
        binary = []
        for file in files:
            if file.additions is None:  # release 0.1 did not list binary files as skipped
                binary.append(Skipped(path=file.path, reason="binary"))
            elif file.path not in withheld:
                shown.update(file.paths)
        skipped = {entry.path: entry for entry in binary + also_skipped + session.snapshot.skipped + self.uncaptured}
        newly_uncaptured = newly_left_out(session.snapshot, self.uncaptured)
        return Coverage(has_whole_change, shown, list(skipped.values()), newly_uncaptured)

    def changed_since(self, session: Session) -> list[str]:
        with suppress(Refusal):
            return sources.code_reader_for(self.records.store, session).differences(self.repo, self.tree)
        return []

    # The base

    def base_is_trusted(self) -> bool:
        return self.base_ref is not None or self.base_is_on_a_remote()

    def base_is_on_a_remote(self) -> bool:
        if (self.base.branch or "").startswith(REMOTE):
            return True
        if self.base.commit == self.repo.empty_tree:
            return False
        return bool(self.repo.line("for-each-ref", "--count=1", "--contains", self.base.commit, REMOTE))

    def base_descends_from(self, commit: str) -> bool:
        return commit == self.repo.empty_tree or self.repo.is_ancestor(commit, self.base.commit)

    def base_edits_since(self, commits: Collection[str]) -> list[Edit] | None:
        base_commit = self.base.commit
        if set(commits) <= {base_commit} or base_commit == self.repo.empty_tree:
            return []
        shared = self.repo.line("merge-base", "--octopus", base_commit, *sorted(commits), allow=(1, 128))
        if not shared:
            return None
        if shared == base_commit:
            return []
        return [entry.as_edit() for entry in raw_entries(self.repo, shared, base_commit)]

    # Replaying a rebase

    def prefetch(self, paths: Iterable[str]) -> None:
        self._merger.load(version for path in paths for version in (self.base_version(path), self.version(path)))

    def line_sum(self, old_path: str, path: str) -> int | None:
        return self._merger.line_sum(self.base_version(old_path), self.version(path))

    def reproduced_by(self, edits_by_path: Mapping[str, Sequence[AcceptedEdit]]) -> list[str]:
        replays = {}
        for path, edits in edits_by_path.items():
            for reviewed in edits:
                self.records.unpack(reviewed.session_id, reviewed.round)
            start = self.base_version(edits[0].edit.old_path)
            replays[path] = Replay(start, tuple(reviewed.edit for reviewed in edits))
        return self._merger.reproduced(replays, {path: self.version(path) for path in replays})

    @cached_property
    def _merger(self) -> Merger:
        return Merger(self.repo)


class PatchComparison(NamedTuple):
    has_whole_change: bool  # the session's patch holds every line of the change
    also_skipped: list[Skipped]  # if so, any further files that the change skips


def compare_patch(
    records: "StoredRecords", session: Session, base_commit: str, rules_commit: str | None = None
) -> PatchComparison:
    """Compare the session's last patch with the change from `base_commit` to the same content.

    `rules_commit` is for sessions of earlier releases, which recorded none.
    """
    repo, snapshot = records.repo, session.snapshot
    if snapshot.base_commit == base_commit and not session.paths:
        return PatchComparison(True, [])
    exclude = session.exclusions._replace(rules_commit=session.rules_commit or rules_commit)
    try:
        records.unpack(session.session_id, session.round)
        if session.paths and not all(map(exclude.is_within_paths, changed_paths(repo, base_commit, snapshot.digest))):
            return PatchComparison(False, [])
        change = Comparison(repo, base_commit, snapshot.digest, exclude)
        needed = change.patches()
    except Refusal:  # the change is too large, or has a file that the session skipped and so did not keep
        return PatchComparison(False, [])
    if coverage.unseen_files(needed, records.patches_in(session.session_id, session.round)):
        return PatchComparison(False, [])
    return PatchComparison(True, change.skipped + files_not_shown_as_text(needed))


class StoredRecords:
    """The `Records` of a repository in the store. What is asked for repeatedly is read once."""

    def __init__(self, store: Store, repo: Repository) -> None:
        self.store = store
        self.repo = repo
        self._git_dir = str(repo.common_dir)
        self.session = cache(self._session)
        self.reviewed_edits = cache(self._reviewed_edits)
        self.edits_in = cache(self._edits_in)
        self.patches_in = cache(self._patches_in)
        self.unpack = cache(self._unpack)

    def sessions_on(self, tree: str) -> Iterator[tuple[Session, bool]]:
        with self.store.reading() as db:
            verdicts = sessions.verdicts_on(db, self._git_dir, tree)
        for session_id, is_advice in verdicts:
            session = self.session(session_id)
            if session.kind == "code":
                yield session, is_advice

    def branch_sessions(self) -> Iterator[Session]:
        with self.store.reading() as db:
            ids = sessions.of_repository(db, self._git_dir, self.repo.location.lineage, _MAX_BRANCH_SESSIONS)
        for session in map(self.session, ids):
            if session.mode == "negotiate" and isinstance(session.source, LocalSource):
                yield session

    def sessions_with_objections(self) -> Iterator[Session]:
        with self.store.reading() as db:
            ids = sessions.with_objections(db, self._git_dir)
        return (session for session in map(self.session, ids) if session.kind == "code" and session.mode != "advise")

    def has_session(self, session_id: str) -> bool:
        with self.store.reading() as db:
            return sessions.exists(db, session_id)

    def cited_files(self, after: int) -> list[CitedFile]:
        with self.store.reading() as db:
            return gate_index.cited_files(db, self._git_dir, after)

    def runs_on(self, tree: str) -> list[RunResult]:
        with self.store.reading() as db:
            return gate_index.runs_on(db, self._git_dir, tree)

    def _session(self, session_id: str) -> Session:
        with self.store.reading() as db:
            return sessions.load(db, session_id)

    def _reviewed_edits(self, path: str) -> list[ReviewedEdit]:
        with self.store.reading() as db:
            reviewed = gate_index.edits_of_file(db, self._git_dir, path, _MAX_EDITS_OF_A_FILE)
        reviewed += self._unindexed_edits(path)
        return sorted(reviewed, key=lambda reviewed: reviewed.order, reverse=True)

    def _edits_in(self, session_id: str, round: int) -> list[Edit]:
        with self.store.reading() as db:
            if gate_index.is_indexed(db, session_id, round):
                return gate_index.edits_of_round(db, session_id, round)
        session = self.session(session_id)  # it is from release 0.1: see below
        snapshot = session.round_at(round).snapshot
        with suppress(Refusal):  # the round's base is gone
            self.unpack(session_id, round)
            change = Comparison(self.repo, snapshot.base_commit or "", snapshot.digest, session.exclusions)
            return change.edits(self.patches_in(session_id, round))
        return []

    def _patches_in(self, session_id: str, round: int) -> Patches:
        return sources.reader_for(self.store, self.session(session_id)).stored_patches(round)

    def _unpack(self, session_id: str, round: int) -> None:
        """Make a round's stored content readable by git, in the repository's scratch folder."""
        sources.reader_for(self.store, self.session(session_id)).unpack(self.repo, round)

    # Release 0.1 did not index a round's edits. The store's migration can't add them, because they
    # name blobs that only the repository knows. So `_edits_in` derives them, for the files asked about.

    def _unindexed_edits(self, path: str) -> Iterator[ReviewedEdit]:
        for (session_id, round, order), names in self._unindexed_rounds.items():
            # Either name may be a folder that stands for many files.
            if any(path.startswith(name) or name.startswith(path) for name in names):
                for edit in self.edits_in(session_id, round):
                    if edit.path == path:
                        yield ReviewedEdit(edit, session_id, round, order)

    @cached_property
    def _unindexed_rounds(self) -> dict[ReviewedRound, set[str]]:
        """Map each such round of the branch to its changed files."""
        with self.store.reading() as db:
            rows = gate_index.unindexed_verdicts(db, self._git_dir, self.repo.location.branch, _MAX_UNINDEXED_SESSIONS)
        rounds = {}
        for session_id, round, digest, order in rows:
            session = self.session(session_id)
            snapshot = session.round_at(round).snapshot
            if session.kind == "code" and snapshot.digest == digest:
                with self.store.reading() as db:
                    files = snapshots.files(db, session_id, round, "whole")
                names = {path for file in files for path in file.paths}
                rounds[ReviewedRound(session_id, round, order)] = names | {entry.path for entry in snapshot.skipped}
        return rounds
