"""A patch with more of its file's unchanged lines."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from ..quotes.evidence import Side
from . import highlights
from .changes import FileChange
from .patch import FilePatch, Hunk, RowKind

_FIRST_STEP = 10
_WITH_LINES = ("100644", "100755", "")  # modes. A plan has none


class Context(NamedTuple):
    lines: tuple[str, ...]  # the whole file, on one side of the patch
    shown: tuple[range, ...] = ()  # numbers of lines, in order and apart

    def whole(self) -> "Context":
        return self._with(range(1, len(self.lines) + 1))

    def widened(self, around: range) -> "Context":
        """By as many lines each way as there are already, so that a few steps reach the ends of any file.

        >>> Context(("",) * 100).widened(range(5, 8)).widened(range(60, 90)).shown
        (range(1, 18), range(30, 101))
        """
        step = max(_FIRST_STEP, len(around))
        return self._with(range(max(1, around.start - step), min(len(self.lines) + 1, around.stop + step)))

    def _with(self, more: range) -> "Context":
        merged: list[range] = []
        for lines in sorted((*self.shown, more), key=lambda lines: lines.start):
            if merged and lines.start <= merged[-1].stop:
                merged[-1] = range(merged[-1].start, max(merged[-1].stop, lines.stop))
            else:
                merged.append(lines)
        return self._replace(shown=tuple(merged))


def why_no_context(file: FileChange | None) -> str | None:
    if file is None:
        return "Move to a file first."
    if file.additions is not None and file.status in ("added", "deleted"):
        return "The diff has all of this file."
    if file.additions is None or file.old_mode not in _WITH_LINES or file.new_mode not in _WITH_LINES:
        return "This is no text file, so it has no more lines to show."
    return None


def with_context(patch: FilePatch, context: Context, side: Side) -> FilePatch:
    """`side` is the one that the context's lines are of. Hunks that meet become one."""
    merged: list[Hunk] = []
    end = None
    for block in _hunks_with_context(patch, context, side):
        if (block.old, block.new) == end:
            merged[-1].lines.extend(block.lines)
        else:
            merged.append(block)
        end = block.end
    return FilePatch.from_hunks(merged)


def _hunks_with_context(patch: FilePatch, context: Context, side: Side) -> Iterator[Hunk]:
    old = new = 1

    def unchanged_before(stop: int) -> Iterator[Hunk]:
        first = new if side == "new" else old
        for shown in context.shown:
            numbers = range(max(first, shown.start), min(stop, shown.stop))
            if numbers:
                passed = numbers.start - first
                yield Hunk(old + passed, new + passed, [f" {context.lines[number - 1]}" for number in numbers])

    for block in patch.blocks():
        yield from unchanged_before(block.new if side == "new" else block.old)
        old, new = block.end
        yield block
    yield from unchanged_before(len(context.lines) + 1)


# A patch without its changes of whitespace, much as `git diff -w` has it.
#
# It is worked out from the stored patch, a file at a time, so it needs neither the repository nor the other files.


_CONTEXT = 3
_MOST_COMPARED = 1_000  # lines at once, since difflib's time grows with their square
_WHITESPACE = str.maketrans("", "", " \t\r")  # as git has it. A no-break space can break a program


def without_whitespace_changes(patch: FilePatch) -> FilePatch:
    """It never has more rows than the patch."""
    return FilePatch.from_hunks([kept for block in patch.blocks() for kept in _without_whitespace(block)])


def _squeezed(line: str) -> str:
    return line[1:].translate(_WHITESPACE)


def _without_whitespace(block: Hunk) -> list[Hunk]:
    removed = {_squeezed(line) for line in block.lines if line.startswith("-")}
    if not removed or removed.isdisjoint(_squeezed(line) for line in block.lines if line.startswith("+")):
        return [block]
    pieces = [block.lines]
    if len(block.lines) > _MOST_COMPARED:
        pieces = [list(lines) for _, lines in groupby(block.lines, key=lambda line: line.startswith(" "))]
    lines = [line for piece in pieces for line in _compared_again(piece)]
    return list(_trimmed(block._replace(lines=lines))) if len(lines) < len(block.lines) else [block]


def _compared_again(lines: list[str]) -> Iterator[str]:
    """Lines that are the same but for whitespace become context, as they are on the new side."""
    old = [line for line in lines if line.startswith((" ", "-"))]
    new = [line for line in lines if line.startswith((" ", "+"))]
    notes = {line[:1]: [note] for line, note in pairwise(lines) if note.startswith(RowKind.NOTE)}
    old_done = new_done = 0
    for old_start, new_start, length in _matches(list(map(_squeezed, old)), list(map(_squeezed, new))):
        yield from (f"-{line[1:]}" for line in old[old_done:old_start])
        yield from notes.get("-", []) if old_done < old_start == len(old) else []
        yield from (f"+{line[1:]}" for line in new[new_done:new_start])
        yield from notes.get("+", []) if new_done < new_start == len(new) else []
        old_done, new_done = old_start + length, new_start + length
        yield from (f" {line[1:]}" for line in new[new_start:new_done])


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int]]:
    """Where each run of equal lines starts on both sides, and its length. The last one is empty, at both ends."""
    is_huge = len(old) + len(new) > 2 * _MOST_COMPARED  # difflib may then pass over lines that recur, to save time
    old_done = new_done = 0
    while old_done < len(old) and new_done < len(new):
        some_old, some_new = old[old_done : old_done + _MOST_COMPARED], new[new_done : new_done + _MOST_COMPARED]
        matches = _at_the_start(some_old, some_new) if is_huge else []
        matches = matches or SequenceMatcher(None, some_old, some_new, autojunk=is_huge).get_matching_blocks()[:-1]
        yield from ((old_done + it.a, new_done + it.b, it.size) for it in matches)
        last = matches[-1] if matches else Match(len(some_old), len(some_new), 0)
        old_done, new_done = old_done + last.a + last.size, new_done + last.b + last.size
    yield len(old), len(new), 0


def _at_the_start(old: list[str], new: list[str]) -> list[Match]:
    """A long run of equal lines there needs no search."""
    differing = (count for count, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    length = next(differing, min(len(old), len(new)))
    return [Match(0, 0, length)] if length else []


def _trimmed(block: Hunk) -> Iterator[Hunk]:
    """Only the changes, with the usual context."""
    changed = [index for index, line in enumerate(block.lines) if not line.startswith(" ")]
    near = {index + distance for index in changed for distance in range(-_CONTEXT, _CONTEXT + 1)}
    old, new, title = block.old, block.new, block.title
    for is_near, numbered in groupby(enumerate(block.lines), key=lambda pair: pair[0] in near):
        piece = Hunk(old, new, [line for _, line in numbered], title)
        if is_near:
            yield piece
        (old, new), title = piece.end, ""  # the title names what is above the first line


# A patch's rows side by side, with each removed line beside the one that replaces it.
#
# Pairs keep the numbering of the rows, so that a change can be laid out without being parsed. A run of changed rows
# has fewer pairs than rows: its pairs take its first numbers, and the others are skipped.
#
#     row    3    4    5    6
#     patch  -a   -b   +A   +c
#     pair   a|A  b|c  skipped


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
        if len(run) > highlights.LONGEST_REPLACEMENT:
            return _Columns(removed, added)
        text = self._patch.text
        old: list[int | None] = []
        new: list[int | None] = []
        old_done = new_done = 0
        for old_index, new_index in highlights.pair_similar_lines(list(map(text, removed)), list(map(text, added))):
            old += removed[old_done:old_index]
            new += added[new_done:new_index]
            height = max(len(old), len(new))
            old += [None] * (height - len(old))
            new += [None] * (height - len(new))
            old_done, new_done = old_index, new_index
        return _Columns([*old, *removed[old_done:]], [*new, *added[new_done:]])
