"""One file's patch, as a list of rows. This is the only module that parses hunks.

A row is a line of the patch, and has an index that starts at 0. A line is a line of the old or the
new file, and has a number that starts at 1. A row's mark is its first character.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ..model.finding import Side

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# These two patterns match `FilePatch.marks`.
_RUN = re.compile(r"[-+\\]*")
_HUNK_START = re.compile(r"@|(?<= {7})[-+]")  # git starts a new hunk after seven unchanged lines


class RowKind(StrEnum):
    """The kinds of row. Each value is the mark that starts such a row."""

    CONTEXT = " "
    ADDED = "+"
    REMOVED = "-"
    HUNK = "@"
    NOTE = "\\"  # "No newline at end of file"


OLD_SIDE = (RowKind.CONTEXT, RowKind.REMOVED)
NEW_SIDE = (RowKind.CONTEXT, RowKind.ADDED)
_KINDS = {kind.value: kind for kind in RowKind}


class Row(NamedTuple):
    """A row with its line numbers. A side that lacks the row gives the number of its next line."""

    kind: RowKind
    text: str
    old: int
    new: int


class Hunk(NamedTuple):
    """A hunk in a form that can be edited. Its header is computed from its rows."""

    old: int  # the number of its first line on each side
    new: int
    rows: list[str]  # with their marks
    title: str = ""  # the text after the numbers in its header

    @property
    def end(self) -> tuple[int, int]:
        """Return the numbers of the old line and the new line that follow the hunk."""
        marks = [row[:1] for row in self.rows]
        context = marks.count(" ")
        return self.old + context + marks.count("-"), self.new + context + marks.count("+")

    @property
    def header(self) -> str:
        old_end, new_end = self.end
        old, new = _format_range(self.old, old_end), _format_range(self.new, new_end)
        return f"@@ -{old} +{new} @@{self.title}"


class FilePatch:
    """A parsed patch. Line numbers are computed only as far as needed, so a huge file opens at once.

    >>> patch = FilePatch(b"+++ b/a.py\\n@@ -7,2 +7,3 @@\\n kept\\n-gone\\n+one\\n+two\\n")
    >>> patch.row(4)
    Row(kind=<RowKind.ADDED: '+'>, text='two', old=9, new=9)
    >>> patch.find(8), patch.find(8, "old"), patch.find(50)
    ((3, True), (2, True), (4, False))
    >>> patch.follow(8), patch.follow(50)
    ((8, False), (51, True))
    """

    def __init__(self, patch: bytes) -> None:
        # splitlines() would also break at the form feeds that some source files contain.
        self.raw_rows = without_header(patch).decode(errors="backslashreplace").split("\n")[:-1]
        self._old, self._new = array("l"), array("l")  # the line numbers computed so far, by row
        self._next_numbers = (0, 0)
        self._header_rows: list[int] = []
        self._last_run = range(0)
        start = patch.rfind(b"\n@@ ") + 1
        last_hunk = _parse_header(patch[start : start + 100].decode(errors="replace")) or ()
        # The highest line number that the patch names on either side, plus one.
        self.end = max((lines.stop if lines else lines.start - 1 for lines in last_hunk), default=0)

    @classmethod
    def from_hunks(cls, hunks: Iterable[Hunk]) -> "FilePatch":
        rows = (row for hunk in hunks for row in (hunk.header, *hunk.rows))
        return cls("\n".join(["", *rows, ""]).encode())

    # Rows

    def __len__(self) -> int:
        return len(self.raw_rows)

    @cached_property
    def marks(self) -> str:
        """Return the marks of all the rows, as one string."""
        return "".join([row[:1] or " " for row in self.raw_rows])

    def kind(self, index: int) -> RowKind:
        return _KINDS.get(self.raw_rows[index][:1], RowKind.CONTEXT)

    def text(self, index: int) -> str:
        """Return a line of code without its mark, or a whole hunk header or note."""
        row = self.raw_rows[index]
        return row if self.kind(index) in (RowKind.HUNK, RowKind.NOTE) else row[1:]

    def row(self, index: int) -> Row:
        self._number_through(index)
        return Row(self.kind(index), self.text(index), self._old[index], self._new[index])

    def _number_through(self, last: int) -> None:
        old, new = self._next_numbers
        for index in range(len(self._old), last + 1):
            row = self.raw_rows[index]
            mark = row[:1]  # `kind` is too slow for a loop that may cover a million rows
            if mark == "@" and (header := _parse_header(row)):
                old, new = header[0].start, header[1].start
                self._header_rows.append(index)
            self._old.append(old)
            self._new.append(new)
            if mark in " -":
                old += 1
            if mark in " +":
                new += 1
        self._next_numbers = old, new

    def rows_matching(self, pattern: re.Pattern[str]) -> Iterator[int]:
        return (index for index, row in enumerate(self.raw_rows) if pattern.search(row, pos=1))

    def run_at(self, index: int) -> range:
        """Return the unbroken run of removed and added rows that contains a row, or an empty range."""
        marks = self.marks
        if marks[index] in " @" or marks[index - 1 : index + 1] == " \\":
            return range(0)
        # A run can be a whole file, and callers ask for it at each of its rows.
        if index not in self._last_run:
            start = max(marks.rfind(" ", 0, index), marks.rfind("@", 0, index)) + 1
            run = _RUN.match(marks, start)
            assert run
            self._last_run = range(*run.span())
        return self._last_run

    # Hunks

    def hunks(self) -> Iterator[Hunk]:
        starts = [index for index, row in enumerate(self.raw_rows) if row.startswith(RowKind.HUNK)]
        for start, stop in pairwise([*starts, len(self)]):
            if header := _parse_header(self.raw_rows[start]):
                old, new = header
                title = self.raw_rows[start].split("@@", 2)[2]
                yield Hunk(old.start, new.start, self.raw_rows[start + 1 : stop], title)

    def hunk_rows(self) -> Iterator[int]:
        """Yield the rows where hunks start, including hunks that extra context has joined together."""
        return (match.start() for match in _HUNK_START.finditer(self.marks))

    def hunk_of(self, index: int) -> int:
        """Return the index of the hunk header above a row."""
        self._number_through(index)
        return self._header_rows[bisect_right(self._header_rows, index) - 1]

    def lines_of_hunk(self, index: int, side: Side) -> range:
        """Return the line numbers that the hunk around a row covers on one side."""
        header = _parse_header(self.raw_rows[self.hunk_of(index)])
        assert header
        old, new = header
        return new if side == "new" else old

    # Lines of the old and the new file

    @cached_property
    def added_lines(self) -> set[int]:
        return {self.row(index).new for index in range(len(self)) if self.kind(index) == RowKind.ADDED}

    def lines_on(self, side: Side) -> int:
        """Count the lines of one side that the patch shows."""
        return sum(self.marks.count(kind) for kind in (NEW_SIDE if side == "new" else OLD_SIDE))

    def find(self, line: int, side: Side = "new") -> tuple[int, bool]:
        """Return the row that shows a line and True, or else the row before that line and False."""
        kinds, numbers = (NEW_SIDE, self._new) if side == "new" else (OLD_SIDE, self._old)
        for index in range(len(self)):
            self._number_through(index)
            if numbers[index] > line:
                return index - 1, False
            if numbers[index] == line and self.kind(index) in kinds:
                return index, True
        return len(self) - 1, False

    def follow(self, old_line: int) -> tuple[int, bool]:
        """Return an old line's number on the new side, and whether the line is unchanged."""
        index, is_shown = self.find(old_line, "old")
        if index < 0:
            return old_line, True
        row = self.row(index)
        if is_shown:
            return row.new, row.kind == RowKind.CONTEXT
        next_old = row.old + 1 if row.kind in OLD_SIDE else row.old
        next_new = row.new + 1 if row.kind in NEW_SIDE else row.new
        return old_line + next_new - next_old, True

    def changes(self, lines: range) -> bool:
        """Tell whether the patch removes any of these old lines, or adds lines among or beside them."""
        first_row, _ = self.find(lines.start - 1, "old")
        for index in range(max(0, first_row), len(self)):
            row = self.row(index)
            if row.old > lines.stop:
                break
            if row.kind == RowKind.REMOVED and row.old in lines:
                return True
            run = self.run_at(index)
            if run and index in (run.start, run.stop - 1):
                removed = self.marks.count("-", run.start, run.stop)
                added = self.marks.count("+", run.start, run.stop)
                if added > removed and self.row(run.start).old + removed >= lines.start:
                    return True
        return False


def without_header(patch: bytes) -> bytes:
    """Drop everything before the first hunk."""
    start = patch.find(b"\n@@ ")
    return patch[start + 1 :] if start >= 0 else b""


def _parse_header(row: str) -> tuple[range, range] | None:
    """Return the old and the new lines that a hunk header names.

    Git leaves out a length of 1. For a side without lines, it names the line before the hunk.

    >>> _parse_header("@@ -7 +7,2 @@ def main():"), _parse_header("@@ -0,0 +1 @@")
    ((range(7, 8), range(7, 9)), (range(1, 1), range(1, 2)))
    """
    match = _HUNK_HEADER.match(row)
    if match is None:
        return None
    old, old_length, new, new_length = map(int, match.groups(default="1"))
    if old_length == 0:
        old += 1
    if new_length == 0:
        new += 1
    return range(old, old + old_length), range(new, new + new_length)


def _format_range(first: int, end: int) -> str:
    """Write one side's lines as git does in a hunk header."""
    if end == first:
        return f"{first - 1},0"
    return str(first) if end == first + 1 else f"{first},{end - first}"
