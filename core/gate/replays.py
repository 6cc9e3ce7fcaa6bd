"""Accepted edits that give a file's version when they are merged into another base, as after a rebase."""

from collections.abc import Iterator
from itertools import chain, combinations, islice

from ..diff.changes import Edit
from ..git.merging import Merger
from ..store.edits import Reviewed
from .review_history import Objection, ReviewHistory
from .versions import Versions

_MOST_COMBINED = 12  # of a file's latest edits, of which every choice is tried
_MOST_MERGED = 8  # of those choices


class Replays:
    def __init__(self, history: ReviewHistory, versions: Versions, merger: Merger) -> None:
        self._history, self._versions, self._merger = history, versions, merger
        self.objections: dict[str, Objection] = {}  # to a file's patch as it was on another base

    def to(self, path: str) -> list[Reviewed] | None:
        """Sums of lines only pick what to try. What counts is that merging those edits gives these very bytes."""
        candidates, now = self._candidates(path), self._versions.now(path)
        starts = {name: self._versions.at_the_base(name) for name in {it.edit.old_path for it in candidates}}
        sums = {name: self._merger.line_sum(version, now) for name, version in starts.items()}
        fitting = (_in_sequence(choice) for choice in _choices(candidates) if _sum(choice) in sums.values())
        possible = (choice for choice in fitting if _ends_at(path, choice) and not self._needs_no_merge(choice))
        for choice in islice(possible, _MOST_MERGED):
            for reviewed in choice:
                self._history.unpack(reviewed.session_id, reviewed.round)
            edits = [reviewed.edit for reviewed in choice]
            if _sum(choice) == sums[edits[0].old_path] and self._merger.reproduces(
                starts[edits[0].old_path], edits, now
            ):
                objection = self._objection_on_another_base(choice)
                if objection is None:
                    return choice
                self.objections[path] = objection
        return None

    def _candidates(self, path: str) -> list[Reviewed]:
        """The accepted edits of a file, under its earlier names too. The earliest first."""
        latest: dict[Edit, Reviewed] = {}
        names = [path]
        for name in names:  # it grows with each rename that is found
            for reviewed in self._history.reviews_of(name):
                edit = reviewed.edit
                is_text = not edit.renamed_to and self._history.was_shown(reviewed)
                if is_text and edit not in latest and self._history.was_accepted(reviewed):
                    latest[edit] = reviewed
                    names += [] if edit.old_path in names else [edit.old_path]
        return sorted(latest.values(), key=lambda reviewed: reviewed.order)

    def _needs_no_merge(self, reviews: list[Reviewed]) -> bool:
        """Then it is a chain, and has been turned down as one."""
        edits = [reviewed.edit for reviewed in reviews]
        before = [self._versions.at_the_base(edits[0].old_path), *(edit.new for edit in edits[:-1])]
        return before == [edit.old for edit in edits]

    def _objection_on_another_base(self, reviews: list[Reviewed]) -> Objection | None:
        """To one of these edits, or to the patch of a stretch of them. A rebase is no answer to it."""
        if objection := next(filter(None, map(self._history.objection_since, reviews)), None):
            return objection
        stretches = (reviews[start:stop] for start, stop in combinations(range(len(reviews) + 1), 2))
        for stretch in stretches:
            earliest = min(reviewed.order for reviewed in stretch)
            if objection := self._history.objection_to_a_patch(stretch[-1].edit.path, _sum(stretch), earliest):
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
        made = {(reviewed.edit.path, reviewed.edit.new) for reviewed in waiting}
        sequence.append(next((it for it in waiting if (it.edit.old_path, it.edit.old) not in made), waiting[0]))
        waiting.remove(sequence[-1])
    return sequence


def _ends_at(path: str, reviews: list[Reviewed]) -> bool:
    """Whether each edit finds the file under the name that the one before it left."""
    return [it.edit.path for it in reviews] == [*(it.edit.old_path for it in reviews[1:]), path]
