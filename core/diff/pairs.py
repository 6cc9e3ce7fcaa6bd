"""A patch's rows side by side, with each removed line beside the one that replaces it.

Pairs keep the numbering of the rows, so that a change can be laid out without being parsed. A run of changed rows
has fewer pairs than rows: its pairs take its first numbers, and the others are skipped.

    row    3    4    5    6
    patch  -a   -b   +A   +c
    pair   a|A  b|c  skipped
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from . import words
from .patch import FilePatch


class Pair(NamedTuple):
    """The rows on the left and on the right."""

    old: int | None
    new: int | None


class _Columns(NamedTuple):
    old: Sequence[int | None]
    new: Sequence[int | None]


class Pairs:
    """
    >>> pairs = Pairs(FilePatch(b"\\n@@ -1,2 +1,3 @@\\n kept\\n-total = 1\\n+import tax\\n+total = 2\\n"))
    >>> [tuple(pairs.at(number)) for number in range(4)], pairs.skipped_at(4), pairs.number_of(2)
    ([(0, 0), (1, 1), (None, 3), (2, 4)], range(4, 5), 3)
    """

    def __init__(self, patch: FilePatch) -> None:
        self._patch = patch
        self._columns = lru_cache(maxsize=64)(self._align)

    def at(self, number: int) -> Pair:
        run = self._patch.run_at(number)
        if not run:
            return Pair(number, number)
        old, new = self._columns(run)
        offset = number - run.start
        return Pair(old[offset] if offset < len(old) else None, new[offset] if offset < len(new) else None)

    def number_of(self, row: int) -> int:
        run = self._patch.run_at(row)
        if not run:
            return row
        old, new = self._columns(run)
        return run.start + (old.index(row) if row in old else new.index(row))

    def skipped_at(self, number: int) -> range:
        """The numbers around this one that no pair has. Empty if a pair has it."""
        if run := self._patch.run_at(number):
            skipped = run[max(map(len, self._columns(run))) :]
            if number in skipped:
                return skipped
        return range(0)

    def _align(self, run: range) -> _Columns:
        """Lines that are alike stand together, and those between them are paired in their order."""
        first_added = self._patch.marks.find("+", run.start, run.stop)
        if first_added < 0:
            return _Columns(run, ())
        removed, added = range(run.start, first_added), range(first_added, run.stop)
        if len(run) > words.LONGEST_REPLACEMENT:
            return _Columns(removed, added)
        text = self._patch.text
        old: list[int | None] = []
        new: list[int | None] = []
        old_done = new_done = 0
        for old_index, new_index in words.alike_lines(list(map(text, removed)), list(map(text, added))):
            old += removed[old_done:old_index]
            new += added[new_done:new_index]
            height = max(len(old), len(new))
            old += [None] * (height - len(old))
            new += [None] * (height - len(new))
            old_done, new_done = old_index, new_index
        return _Columns([*old, *removed[old_done:]], [*new, *added[new_done:]])
