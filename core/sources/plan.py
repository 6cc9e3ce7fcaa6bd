"""A plan as a source. Its text comes from a file that each round reads again, or lives only in the session."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base import limits
from ..base.encodings import text_lines
from ..base.files import read_file
from ..base.paths import contains_home
from ..diff.changes import PLAN_NAME, Capture, Patches, size
from ..errors import Refusal
from ..git import checkout, diffs, worktree
from ..git.checkout import Checkout
from ..git.location import Location, locate
from ..git.repository import Repository, open_repository
from ..git.trees import TreeFiles
from ..model.finding import Side
from ..model.source import DenyRules, Exclusions, PartLimits, Snapshot
from ..quotes.evidence import Keywords, SnapshotFiles
from . import rounds
from .reader import SourceReader


def read(file: Path) -> str:
    return read_file(file, limits.PLAN_CHARS)


def path_to_read_again(file: Path | None) -> str | None:
    """Return the path that later rounds read. A pipe, as from `<(…)`, can be read only once, so it has none."""
    if file is None or not file.is_file() or file.is_relative_to("/dev"):
        return None
    limits.check_text("The plan's path", str(file.resolve()), limits.MESSAGE_CHARS)
    return str(file.resolve())


def capture_text(text: str, base_commit: str | None) -> Capture:
    """Capture a plan. It is not compared with `base_commit`, but its review rules are read from there."""
    limits.check_text("The plan", text, limits.PLAN_CHARS)
    if not text.strip():
        raise Refusal("nothing_to_review", "The plan is empty. Write it first.")
    whole = diffs.diff_texts(PLAN_NAME, "", text)
    snapshot = Snapshot(digest=_digest(text), base_commit=base_commit, whole=size(whole))
    return Capture(snapshot, text.encode(), whole, since=[])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class PlanReader(SourceReader):
    def capture(self, part_limits: PartLimits, revised_text: str | None = None, head_ref: str | None = None) -> Capture:
        self.locate()  # refuses if the folder is gone, since an agent will need it
        return self._capture_round(self.session.round + 1, self._current_text(revised_text))

    def recapture(self, part_limits: PartLimits) -> Capture | None:
        self.locate()
        session, text = self.session, self._current_text()
        if _digest(text) == session.snapshot.digest:
            return None
        capture = self._capture_round(session.round, text)
        comments = [finding for finding in session.findings if finding.round == session.round and finding.file is None]
        edits = diffs.diff_texts(PLAN_NAME, self.document(), text) if comments else []
        places = rounds.follow_findings(comments, session.round, edits, _PlanFiles(text))
        return capture._replace(places={**capture.places, **places})

    def _capture_round(self, round: int, text: str) -> Capture:
        capture = capture_text(text, self.session.snapshot.base_commit)
        if round == 1:
            return capture
        since = diffs.diff_texts(PLAN_NAME, self._stored_text(round - 1), text)
        findings = [finding for finding in self.session.findings if not rounds.cited_file(finding, round - 1)]
        return capture.with_since(since, rounds.follow_findings(findings, round - 1, since, _PlanFiles(text)))

    @contextmanager
    def files(self, cites_files: bool, round: int | None = None) -> Iterator[SnapshotFiles]:
        round = round or self.session.round
        text = self._stored_text(round)
        earlier_text = self._stored_text(round - 1) if round > 1 else ""
        location = locate(self.root)
        if not (location.git_dir and cites_files):
            yield _PlanFiles(text, earlier_text)
            return
        with open_repository(location) as repo:
            tree = _write_project_tree(repo, self.session.exclusions)
            yield _PlanFiles(text, earlier_text, TreeFiles(repo, tree, base=None))

    def changed_files(self) -> list[str]:
        path = self.session.plan_path
        if path is None or _digest(read(Path(path))) == self.session.snapshot.digest:
            return []
        return [Path(path).name]

    def edits(self, revised_text: str | None = None) -> Patches:
        """Return the edits with the whole plan as their context, since a plan is read as one text."""
        text = self._current_text(revised_text)
        return diffs.diff_texts(PLAN_NAME, self.document(), text, context=limits.PLAN_CHARS)

    def checkout(self, place: Path, denied: DenyRules) -> Checkout:
        return checkout_project(self.locate(), place, denied)

    def document(self) -> str:
        return self._stored_text(self.session.round)

    def _stored_text(self, round: int) -> str:
        return self.stored_content(round).decode()

    def _current_text(self, revised_text: str | None = None) -> str:
        if revised_text is not None:
            return revised_text
        return read(Path(self.session.plan_path)) if self.session.plan_path else self.document()


# A plan is checked against the project's files as they are now.


def checkout_project(location: Location, place: Path, denied: DenyRules) -> Checkout:
    """Copy the work tree for a reviewer. Outside git the copy is empty, since any file there might be private."""
    folder = checkout.folder_path(place, location.root)
    if location.git_dir is None:
        folder.mkdir(parents=True)
        return Checkout(folder, is_repository=False)
    with open_repository(location) as repo:
        tree = _write_project_tree(repo, Exclusions(denied=denied))
        return checkout.write(repo, folder, tree, repo.head, repo.head, denied, checkout.sparse_omitted_files(repo))


def _write_project_tree(repo: Repository, exclusions: Exclusions) -> str:
    """Write the work tree as a git tree. Take only the tracked files if it holds the home folder, or is too large."""
    if not contains_home(repo.root):
        try:
            return worktree.write_tree(repo, exclusions)[0]
        except Refusal as refusal:
            if refusal.code != "too_large":
                raise
    repo.copy_index()
    if repo.run("ls-files", "-z"):
        repo.run("add", "--update", "--sparse")
    return repo.write_tree()


class _NoFiles(SnapshotFiles):
    def lines(self, file: str | None, side: Side) -> None:
        return None


class _PlanFiles:
    """The files that a finding on a plan may cite: the plan itself, and the repository's files."""

    def __init__(self, text: str, earlier_text: str = "", repository: TreeFiles | None = None) -> None:
        self._lines, self._earlier_lines = text_lines(text.encode()), text_lines(earlier_text.encode())
        self._repository: SnapshotFiles = repository or _NoFiles()

    def _is_the_plan(self, file: str | None) -> bool:
        return file is None or (file == PLAN_NAME and not self._repository.is_known(file))

    def lines(self, file: str | None, side: Side) -> list[str] | None:
        if self._is_the_plan(file):
            return self._lines if side == "new" else None
        return self._repository.lines(file, side)

    def earlier_lines(self, file: str | None) -> list[str] | None:
        return self._earlier_lines if self._is_the_plan(file) else None

    def names(self) -> Collection[str]:
        return self._repository.names()

    def changed(self) -> list[str | None]:
        return [None]

    def is_known(self, file: str) -> bool:
        return self._is_the_plan(file) or self._repository.is_known(file)

    def canonical_name(self, file: str) -> str | None:
        return None if self._is_the_plan(file) else self._repository.canonical_name(file)

    def leads_outside(self, file: str) -> bool:
        return self._repository.leads_outside(file)

    def is_unreadable(self, file: str | None) -> bool:
        return not self._is_the_plan(file) and self._repository.is_unreadable(file)

    def filter_by_keywords(self, files: list[str | None], keywords: Keywords) -> list[str | None]:
        return files if None in files else self._repository.filter_by_keywords(files, keywords)
