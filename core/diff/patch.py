"""One file's patch, as numbered rows. This is the only place that parses a hunk."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from ..negotiation.evidence import Side

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class RowKind(StrEnum):
    """Each is the character that starts such a row."""

    CONTEXT = " "
    ADDED = "+"
    REMOVED = "-"
    HUNK = "@"
    NOTE = "\\"  # "No newline at end of file"


OLD_SIDE = (RowKind.CONTEXT, RowKind.REMOVED)
NEW_SIDE = (RowKind.CONTEXT, RowKind.ADDED)
_KINDS = {kind.value: kind for kind in RowKind}


class Row(NamedTuple):
    """On a side that does not have the row, its number is that of the side's next line."""

    kind: RowKind
    text: str
    old: int
    new: int


class Hunk(NamedTuple):
    old_start: int
    old_length: int
    new_start: int
    new_length: int


def without_header(patch: bytes) -> bytes:
    start = patch.find(b"\n@@ ")
    return patch[start + 1 :] if start >= 0 else b""


def _parse_hunk(header: str) -> Hunk | None:
    """A length of 1 is left out of a header.

    >>> _parse_hunk("@@ -7 +7,2 @@ def main():")
    Hunk(old_start=7, old_length=1, new_start=7, new_length=2)
    """
    match = _HUNK_HEADER.match(header)
    return Hunk(*map(int, match.groups(default="1"))) if match else None


class FilePatch:
    """Rows are numbered only as far as they are asked for, so that a huge file opens at once.

    >>> patch = FilePatch(b"+++ b/a.py\\n@@ -7,2 +7,3 @@\\n kept\\n-gone\\n+one\\n+two\\n")
    >>> patch.row(4)
    Row(kind=<RowKind.ADDED: '+'>, text='two', old=9, new=9)
    >>> patch.find(8), patch.find(8, "old"), patch.find(50)
    ((3, True), (2, True), (4, False))
    >>> patch.follow(8), patch.follow(50)
    ((8, False), (51, True))
    """

    def __init__(self, patch: bytes) -> None:
        # Not splitlines(), which also breaks at the form feeds that source files contain.
        self._lines = without_header(patch).decode(errors="backslashreplace").split("\n")[:-1]
        self._old, self._new = array("l"), array("l")  # the numbers of the rows that have been numbered
        self._next_numbers = (0, 0)
        self._hunk_rows: list[int] = []
        last_header = patch.rfind(b"\n@@ ") + 1
        self._last_hunk = _parse_hunk(patch[last_header : last_header + 100].decode(errors="replace"))

    def __len__(self) -> int:
        return len(self._lines)

    @property
    def end(self) -> int:
        """One past the highest line number on either side."""
        if hunk := self._last_hunk:
            return max(hunk.old_start + hunk.old_length, hunk.new_start + hunk.new_length)
        return 0

    def kind(self, index: int) -> RowKind:
        return _KINDS.get(self._lines[index][:1], RowKind.CONTEXT)

    def text(self, index: int) -> str:
        """A line of code without its mark, or a hunk's header or a note as it stands."""
        line = self._lines[index]
        return line if self.kind(index) in (RowKind.HUNK, RowKind.NOTE) else line[1:]

    def row(self, index: int) -> Row:
        self._number_through(index)
        return Row(self.kind(index), self.text(index), self._old[index], self._new[index])

    def _number_through(self, last: int) -> None:
        old, new = self._next_numbers
        for index in range(len(self._old), last + 1):
            line = self._lines[index]
            mark = line[:1]  # not `kind`: this loop may run over a million rows
            if mark == "@" and (hunk := _parse_hunk(line)):
                # A side with no lines names the line before the hunk.
                old = hunk.old_start if hunk.old_length else hunk.old_start + 1
                new = hunk.new_start if hunk.new_length else hunk.new_start + 1
                self._hunk_rows.append(index)
            self._old.append(old)
            self._new.append(new)
            if mark in " -":
                old += 1
            if mark in " +":
                new += 1
        self._next_numbers = old, new

    def hunk_of(self, index: int) -> int:
        """The row of the header above a row."""
        self._number_through(index)
        return self._hunk_rows[bisect_right(self._hunk_rows, index) - 1]

    def find(self, line: int, side: Side = "new") -> tuple[int, bool]:
        """The row that shows a line, and True. Or, if none does, the row that it would follow, and False."""
        kinds, numbers = (NEW_SIDE, self._new) if side == "new" else (OLD_SIDE, self._old)
        for index in range(len(self)):
            self._number_through(index)
            if numbers[index] > line:
                return index - 1, False
            if numbers[index] == line and self.kind(index) in kinds:
                return index, True
        return len(self) - 1, False

    @cached_property
    def added_lines(self) -> set[int]:
        return {self.row(index).new for index in range(len(self)) if self.kind(index) == RowKind.ADDED}

    def follow(self, old_line: int) -> tuple[int, bool]:
        """Where a line of the old side is on the new side, and whether it survived unchanged."""
        index, shown = self.find(old_line, "old")
        if index < 0:
            return old_line, True
        row = self.row(index)
        if shown:
            return row.new, row.kind == RowKind.CONTEXT
        next_old = row.old + 1 if row.kind in OLD_SIDE else row.old
        next_new = row.new + 1 if row.kind in NEW_SIDE else row.new
        return old_line + next_new - next_old, True

    def lengths(self) -> Iterator[tuple[int, bool]]:
        """Each row's, with its mark, and whether it is a changed line."""
        return ((len(line), line.startswith(("+", "-"))) for line in self._lines)

    def hunk_rows(self) -> Iterator[int]:
        return (index for index, line in enumerate(self._lines) if line.startswith(RowKind.HUNK))

    def rows_matching(self, pattern: re.Pattern[str]) -> Iterator[int]:
        return (index for index, line in enumerate(self._lines) if pattern.search(line, pos=1))

    def replacement_at(self, index: int, longest: int) -> range:
        """The unbroken run of removed and added rows around a row, cut to `longest`. Empty if it starts further up."""
        changed = (RowKind.REMOVED, RowKind.ADDED, RowKind.NOTE)
        start = index
        while self.kind(start - 1) in changed:  # a hunk's header ends the search at the latest
            start -= 1
            if index - start >= longest - 1:
                return range(0)
        stop = index + 1
        while stop < min(len(self), start + longest) and self.kind(stop) in changed:
            stop += 1
        return range(start, stop)
