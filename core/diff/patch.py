"""One file's patch, as numbered rows. This is the only place that parses a hunk."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ..quotes.evidence import Side

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_RUN = re.compile(r"[-+\\]*")
_HUNK_START = re.compile(r"@|(?<= {7})[-+]")  # git would have started another hunk after so much context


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


class HunkHeader(NamedTuple):
    old_start: int
    old_length: int
    new_start: int
    new_length: int

    @property
    def first_lines(self) -> tuple[int, int]:
        """The old one and the new one. In a header, a side with no lines names the line before the hunk."""
        old = self.old_start if self.old_length else self.old_start + 1
        new = self.new_start if self.new_length else self.new_start + 1
        return old, new


class Hunk(NamedTuple):
    """A hunk with its rows, each with its mark."""

    old: int  # the number of its first line on that side
    new: int
    lines: list[str]
    title: str = ""  # what follows the numbers in its header

    @property
    def end(self) -> tuple[int, int]:
        """The numbers of the old line and of the new line after it."""
        marks = [line[:1] for line in self.lines]
        context = marks.count(" ")
        return self.old + context + marks.count("-"), self.new + context + marks.count("+")

    @property
    def header(self) -> str:
        old_end, new_end = self.end
        return f"@@ -{_as_in_a_header(self.old, old_end)} +{_as_in_a_header(self.new, new_end)} @@{self.title}"


def _as_in_a_header(first: int, end: int) -> str:
    if end == first:
        return f"{first - 1},0"
    return str(first) if end == first + 1 else f"{first},{end - first}"


def without_header(patch: bytes) -> bytes:
    start = patch.find(b"\n@@ ")
    return patch[start + 1 :] if start >= 0 else b""


def _parse_hunk(header: str) -> HunkHeader | None:
    """A length of 1 is left out of a header.

    >>> _parse_hunk("@@ -7 +7,2 @@ def main():")
    Hunk(old_start=7, old_length=1, new_start=7, new_length=2)
    """
    match = _HUNK_HEADER.match(header)
    return HunkHeader(*map(int, match.groups(default="1"))) if match else None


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
        self._last_run = range(0)
        last_header = patch.rfind(b"\n@@ ") + 1
        self._last_hunk = _parse_hunk(patch[last_header : last_header + 100].decode(errors="replace"))

    @classmethod
    def from_hunks(cls, blocks: Iterable[Hunk]) -> "FilePatch":
        rows = (row for block in blocks for row in (block.header, *block.lines))
        return cls("\n".join(["", *rows, ""]).encode())

    def blocks(self) -> Iterator[Hunk]:
        headers = [index for index, line in enumerate(self._lines) if line.startswith(RowKind.HUNK)]
        for start, stop in pairwise([*headers, len(self)]):
            if hunk := _parse_hunk(self._lines[start]):
                title = self._lines[start].split("@@", 2)[2]
                yield Hunk(*hunk.first_lines, self._lines[start + 1 : stop], title)

    def __len__(self) -> int:
        return len(self._lines)

    @cached_property
    def marks(self) -> str:
        """The first character of each row."""
        return "".join([line[:1] or " " for line in self._lines])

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
                old, new = hunk.first_lines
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
        """Each header, and each change that more context has joined to the hunk before it."""
        return (match.start() for match in _HUNK_START.finditer(self.marks))

    def lines_of_hunk(self, index: int, side: Side) -> range:
        """The numbers of the lines in the hunk that has a row."""
        hunk = _parse_hunk(self._lines[self.hunk_of(index)])
        assert hunk
        old, new = hunk.first_lines
        return range(new, new + hunk.new_length) if side == "new" else range(old, old + hunk.old_length)

    def lines_on(self, side: Side) -> int:
        """How many of that side's lines it shows."""
        return sum(self.marks.count(kind) for kind in (NEW_SIDE if side == "new" else OLD_SIDE))

    def rows_matching(self, pattern: re.Pattern[str]) -> Iterator[int]:
        return (index for index, line in enumerate(self._lines) if pattern.search(line, pos=1))

    def run_at(self, index: int) -> range:
        """The unbroken run of removed and added rows around a row. Empty if the row is not in one."""
        marks = self.marks
        if marks[index] in " @" or marks[index - 1 : index + 1] == " \\":
            return range(0)
        if index not in self._last_run:  # a run can be a whole file, and is asked for at each of its rows
            run = _RUN.match(marks, max(marks.rfind(" ", 0, index), marks.rfind("@", 0, index)) + 1)
            assert run
            self._last_run = range(*run.span())
        return self._last_run

    def changes(self, lines: range) -> bool:
        """Whether it removes one of these lines of the old side, or adds lines among them or right beside them."""
        for index in range(max(0, self.find(lines.start - 1, "old")[0]), len(self)):
            row = self.row(index)
            if row.old > lines.stop:
                break
            if row.kind == RowKind.REMOVED and row.old in lines:
                return True
            if (run := self.run_at(index)) and index in (run.start, run.stop - 1):
                removed, added = (self.marks.count(mark, run.start, run.stop) for mark in "-+")
                if added > removed and self.row(run.start).old + removed >= lines.start:
                    return True
        return False
