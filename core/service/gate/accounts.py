"""Accounting for each changed file: the accepted edits that lead from its version at the base to the one at hand."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, combinations, islice
from typing import Literal, NamedTuple

from ...diff import coverage
from ...diff.changes import FileChange
from ...diff.edits import ABSENT, Edit, crowded_folders, line_sum
from ...errors import Refusal
from ...git import merging
from ...git.diffs import Comparison, raw_entries
from ...git.repository import Repository
from ...git.trees import FetchedBlobs
from ...negotiation.session import Exclusions
from ...store.edits import Reviewed
from .record import Record

_MOST_COMBINED = 12  # of a file's latest edits, of which every choice is tried
_MOST_TRIED = 8  # patches or merges, for one file


class Account(NamedTuple):
    reviews: list[Reviewed]  # the earliest edit first
    how: Literal["exact", "within", "replayed"] = "exact"  # within a wider patch; made again on another base


class Accounts:
    def __init__(self, repo: Repository, record: Record, base: str, tree: str) -> None:
        self._repo, self._record, self._base, self._tree = repo, record, base, tree
        self._blobs = FetchedBlobs(repo)
        self.needed = {edit.path: edit for edit in (entry.as_edit() for entry in raw_entries(repo, base, tree))}
        self.by_path: dict[str, Account] = {}
        self.objections: dict[str, Reviewed] = {}  # that stand in the way, by path
        for path, edit in self.needed.items():
            if reviews := self._chain(edit, self._is_clean) or self._chain(edit, lambda _: True):
                self.by_path[path] = Account(reviews)
            elif objection := record.objection(path, 0, edit.new):
                self._note_if_it_stands(objection)
        self._account_for_crowded_folders()
        self._account_by_patches()

    @property
    def missing(self) -> list[str]:
        return [path for path in self.needed if path not in self.by_path]

    def version(self, path: str) -> str:
        """As the content has it."""
        if path in self.needed:
            return self.needed[path].new
        entry = self._repo.entries(self._tree).get(path)
        return f"{entry.mode} {entry.id}" if entry else ABSENT

    def _at_the_base(self, path: str) -> str:
        return self.needed[path].old if path in self.needed else self.version(path)

    def _note_if_it_stands(self, objection: Reviewed) -> None:
        path = objection.edit.path
        if not any(self._record.accepted(path, self.version(path))):
            self.objections[path] = objection

    def _is_clean(self, reviewed: Reviewed) -> bool:
        return not (self._record.skipped(reviewed) or self._record.flags(reviewed.session_id, reviewed.round))

    def _chain(self, needed: Edit, may_use: Callable[[Reviewed], bool]) -> list[Reviewed] | None:
        """The shortest, sought backwards. What no patch showed was accepted as it is, wherever it came from."""
        start = (needed.path, needed.new)
        queue: deque[tuple[tuple[str, str], list[Reviewed]]] = deque([(start, [])])
        seen = {start}
        while queue:
            (path, version), later = queue.popleft()
            for reviewed in self._record.accepted(path, version):
                if not (may_use(reviewed) and self._holds_here(reviewed.edit)):
                    continue
                edit, reviews = reviewed.edit, [reviewed, *later]
                if edit.line_sum is None or edit.old == self._at_the_base(edit.old_path):
                    return reviews
                if (earlier := (edit.old_path, edit.old)) not in seen:
                    seen.add(earlier)
                    queue.append((earlier, reviews))
        return None

    def _holds_here(self, edit: Edit) -> bool:
        """A rename showed neither the lines that it would overwrite, nor those that are lost without its other half."""
        if edit.renamed_to:
            return self.version(edit.renamed_to) != ABSENT or any(self._record.accepted(edit.renamed_to, ABSENT))
        return edit.old_path == edit.path or self._at_the_base(edit.path) == ABSENT

    def _account_for_crowded_folders(self) -> None:
        for folder, inside in crowded_folders(self.needed[path] for path in self.missing).items():
            if reviewed := next(self._record.accepted(folder.path, folder.new), None):
                self.by_path |= {edit.path: Account([reviewed]) for edit in inside}

    def _account_by_patches(self) -> None:
        """For files whose versions differ from those that were reviewed, though their patch may not."""
        hopeful = {path for path in self.missing if path not in self.objections and self._record.reviews_of(path)}
        if not hopeful:
            return
        with suppress(Refusal):  # it is too large to compare
            for file, patch in Comparison(self._repo, self._base, self._tree, Exclusions(), only=hopeful).patches():
                if file.additions is not None and (found := self._within(file, patch) or self._replayed(file, patch)):
                    self.by_path |= dict.fromkeys(file.paths, found)

    def _within(self, file: FileChange, patch: bytes) -> Account | None:
        """A review from an earlier base may have shown every line."""
        for reviewed in islice(self._record.accepted(file.path, self.version(file.path)), _MOST_TRIED):
            shown = self._record.patches_of(reviewed.session_id, reviewed.round)
            if reviewed.edit.line_sum is not None and not coverage.unseen([(file, patch)], shown):
                return Account([reviewed], "within")
        return None

    def _replayed(self, file: FileChange, patch: bytes) -> Account | None:
        """The sums of lines only pick what to try. What counts is that merging those edits gives these very bytes."""
        latest: dict[Edit, Reviewed] = {}
        for reviewed in (reviewed for path in file.paths for reviewed in self._record.reviews_of(path)):
            is_text = reviewed.edit.line_sum is not None and not reviewed.edit.renamed_to
            if is_text and reviewed.edit not in latest and self._record.stands(reviewed):
                latest[reviewed.edit] = reviewed
        candidates, wanted = sorted(latest.values(), key=lambda reviewed: reviewed.order), line_sum(patch)
        fitting = (choice for choice in _choices(candidates) if _sum(choice) == wanted)
        for choice in map(_in_sequence, islice(fitting, _MOST_TRIED)):
            if self._leads_here(file, choice):
                objection = self._objection_on_another_base(choice)
                if objection is None:
                    self.objections.pop(file.path, None)
                    return Account(choice, "replayed")
                self.objections[file.path] = objection
        return None

    def _leads_here(self, file: FileChange, reviews: list[Reviewed]) -> bool:
        edits = [reviewed.edit for reviewed in reviews]
        if [file.old_path, *(edit.path for edit in edits)] != [*(edit.old_path for edit in edits), file.path]:
            return False
        for reviewed in reviews:
            self._record.unpack(reviewed.session_id, reviewed.round)
        whole = self.needed[file.path]._replace(old=self._at_the_base(file.old_path))
        return merging.gives(self._repo, self._blobs, edits, whole)

    def _objection_on_another_base(self, reviews: list[Reviewed]) -> Reviewed | None:
        """To one of these edits, or to all of them up to some point. A rebase is no answer to it."""
        for number, reviewed in enumerate(reviews, 1):
            for run in (reviews[:number], [reviewed]):
                latest = max(it.order for it in run)
                if objection := self._record.objection(reviewed.edit.path, latest, reviewed.edit.new, _sum(run)):
                    return objection
        return None


def _sum(reviews: list[Reviewed]) -> int:
    return sum(reviewed.edit.line_sum or 0 for reviewed in reviews)


def _choices(reviews: list[Reviewed]) -> Iterator[list[Reviewed]]:
    """Any of the latest, the fewest first. Then longer runs of consecutive ones."""
    latest = reviews[-_MOST_COMBINED:][::-1]
    subsets = (list(subset) for size in range(1, len(latest) + 1) for subset in combinations(latest, size))
    starts = range(len(reviews) - len(latest))
    runs = (reviews[start:stop] for start in reversed(starts) for stop in range(len(reviews), start, -1))
    return chain(subsets, runs)


def _in_sequence(reviews: list[Reviewed]) -> list[Reviewed]:
    """By their verdicts, but each after the one whose version it starts from: commits are reviewed in any order."""
    waiting, sequence = sorted(reviews, key=lambda reviewed: reviewed.order), []
    while waiting:
        made = {reviewed.edit.new for reviewed in waiting}
        sequence.append(next((it for it in waiting if it.edit.old not in made), waiting[0]))
        waiting.remove(sequence[-1])
    return sequence
