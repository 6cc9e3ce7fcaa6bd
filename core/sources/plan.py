"""A plan: one text, from a file that each round reads again, or kept in the session alone."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base import limits
from ..base.encodings import text_lines
from ..base.files import read_file
from ..diff.changes import PLAN_NAME, Capture, Patches, size
from ..errors import Refusal
from ..git import diffs
from ..git.checkout import Checkout
from ..git.location import Location, locate
from ..git.repository import open_repository
from ..git.trees import TreeFiles
from ..model.source import DenyRules, PartLimits, PlanSource, Snapshot, Subject
from ..quotes.evidence import Keywords, Side, SnapshotFiles
from . import history, project
from .source import Source


def begin(location: Location, text: str, file: Path | None) -> tuple[Subject, Capture]:
    subject = Subject(
        source=PlanSource(path=path_to_read_again(file)),
        repo_root=str(location.root),
        git_dir=str(location.common_dir) if location.common_dir else None,
        branch=location.branch,
    )
    return subject, _bundle(text, _head(location))


def read(file: Path) -> str:
    return read_file(file, limits.PLAN_CHARS)


def path_to_read_again(file: Path | None) -> str | None:
    """None for a pipe, as from `<(…)`, which can be read only once."""
    if file is None or not file.is_file() or file.is_relative_to("/dev"):
        return None
    limits.check_text("The plan's path", str(file.resolve()), limits.MESSAGE_CHARS)
    return str(file.resolve())


def _head(location: Location) -> str | None:
    """A plan has no base to differ from, but its review rules are read from this commit."""
    if location.git_dir is None:
        return None
    with open_repository(location) as repo:
        return repo.head


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _bundle(text: str, base_commit: str | None) -> Capture:
    limits.check_text("The plan", text, limits.PLAN_CHARS)
    if not text.strip():
        raise Refusal("nothing_to_review", "The plan is empty. Write it first.")
    whole = diffs.diff_texts(PLAN_NAME, "", text)
    snapshot = Snapshot(digest=_digest(text), base_commit=base_commit, whole=size(whole))
    return Capture(snapshot, text.encode(), whole, since=[])


class _NoFiles(SnapshotFiles):
    def lines(self, file: str | None, side: Side) -> None:
        return None


class _PlanFiles:
    """The plan, which is all that changed, and the repository's files, which a finding on a plan may cite too."""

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


class Plan(Source):
    editable = False  # a revision comes back as text

    def capture(self, part_limits: PartLimits, revised_text: str | None = None, head_ref: str | None = None) -> Capture:
        self.locate()  # an agent will need its folder
        text = self._current_text() if revised_text is None else revised_text
        return self._later_bundle(self.session.round + 1, text)

    def recapture(self, part_limits: PartLimits) -> Capture | None:
        self.locate()
        text = self._current_text()
        if _digest(text) == self.session.snapshot.digest:
            return None
        session, bundle = self.session, self._later_bundle(self.session.round, text)
        comments = [it for it in session.findings if session.is_new_comment(it) and it.file is None]
        edits = diffs.diff_texts(PLAN_NAME, self.document(), text) if comments else []
        places = history.follow_findings(comments, session.round, edits, _PlanFiles(text))
        return bundle._replace(places={**bundle.places, **places})

    @contextmanager
    def files(self, cites_files: bool) -> Iterator[_PlanFiles]:
        location = locate(self.root)
        earlier = self.stored_content(self.session.round - 1).decode() if self.session.round > 1 else ""
        if not (location.git_dir and cites_files):
            yield _PlanFiles(self.document(), earlier)
            return
        with open_repository(location) as repo:
            tree = project.tree(repo, self.session.exclusions)
            yield _PlanFiles(self.document(), earlier, TreeFiles(repo, tree, base=None))

    def changed_files(self) -> list[str]:
        path = self.session.plan_path
        if path is None or _digest(read(Path(path))) == self.session.snapshot.digest:
            return []
        return [Path(path).name]

    def edits(self, revised_text: str | None = None) -> Patches:
        """With the whole plan as their context, since it is read as one text."""
        text = self._current_text() if revised_text is None else revised_text
        return diffs.diff_texts(PLAN_NAME, self.document(), text, context=limits.PLAN_CHARS)

    def checkout(self, place: Path, denied: DenyRules) -> Checkout:
        return project.write_checkout(self.locate(), place, denied)

    def document(self) -> str:
        return self.stored_content(self.session.round).decode()

    def _current_text(self) -> str:
        return read(Path(self.session.plan_path)) if self.session.plan_path else self.document()

    def _later_bundle(self, round: int, text: str) -> Capture:
        bundle = _bundle(text, self.session.snapshot.base_commit)
        if round == 1:
            return bundle
        since = diffs.diff_texts(PLAN_NAME, self.stored_content(round - 1).decode(), text)
        in_the_plan = [finding for finding in self.session.findings if not history.is_in_a_file(finding, round - 1)]
        places = history.follow_findings(in_the_plan, round - 1, since, _PlanFiles(text))
        return history.with_history(bundle, since, places)
