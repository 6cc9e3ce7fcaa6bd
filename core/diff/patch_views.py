"""Three other ways to view a patch: with more context, without whitespace changes, and side by side.

Each needs only the stored patch of one file, so the dashboard can compute it while it draws.
"""

import operator
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from functools import lru_cache, partial
from itertools import groupby, pairwise, takewhile, zip_longest
from typing import NamedTuple

from ..model.finding import Side
from .changes import REGULAR_FILE_MODES, FileChange
from .highlights import LONGEST_REPLACEMENT, pair_similar_lines
from .patch import FilePatch, Hunk, RowKind

_TEXT_FILE_MODES = (*REGULAR_FILE_MODES, "")  # a plan has no mode
_DEFAULT_CONTEXT = 3
_MAX_COMPARED_LINES = 1_000  # difflib's time grows with the square of its input
_WHITESPACE = str.maketrans("", "", " \t\r")  # as in git. A no-break space can break a program


# More context


class Context(NamedTuple):
    """The extra lines of a file that the user has asked to see."""

    lines: tuple[str, ...]  # the whole file, on one side of the patch
    shown: tuple[range, ...] = ()  # line numbers, sorted and without overlaps

    def whole(self) -> "Context":
        return self._add(range(1, len(self.lines) + 1))

    def widened(self, around: range) -> "Context":
        """Grow a range by its own length each way (10 lines at least), so that a few steps cover any file.

        >>> Context(("",) * 100).widened(range(5, 8)).widened(range(60, 90)).shown
        (range(1, 18), range(30, 101))
        """
        step = max(10, len(around))
        start, stop = max(1, around.start - step), min(len(self.lines) + 1, around.stop + step)
        return self._add(range(start, stop))

    def _add(self, more: range) -> "Context":
        merged: list[range] = []
        for lines in sorted((*self.shown, more), key=lambda lines: lines.start):
            if merged and lines.start <= merged[-1].stop:
                merged[-1] = range(merged[-1].start, max(merged[-1].stop, lines.stop))
            else:
                merged.append(lines)
        return self._replace(shown=tuple(merged))


def why_no_context(file: FileChange | None) -> str | None:
    """Explain why a file has no more lines to show, or return None if it may have some."""
    if file is None:
        return "Move to a file first."
    is_binary = file.additions is None
    if not is_binary and file.status in ("added", "deleted"):
        return "The diff has all of this file."
    if is_binary or file.old_mode not in _TEXT_FILE_MODES or file.new_mode not in _TEXT_FILE_MODES:
        return "This is not a text file, so it has no more lines to show."
    return None


def with_context(patch: FilePatch, context: Context, side: Side) -> FilePatch:
    """Add the context's lines, which come from `side`, and join the hunks that then touch."""
    merged: list[Hunk] = []
    end = None
    for hunk in _interleave_context(patch, context, side):
        if (hunk.old, hunk.new) == end:
            merged[-1].rows.extend(hunk.rows)
        else:
            merged.append(hunk)
        end = hunk.end
    return FilePatch.from_hunks(merged)


def _interleave_context(patch: FilePatch, context: Context, side: Side) -> Iterator[Hunk]:
    """Yield the patch's hunks in order, with hunks of unchanged lines between them."""
    old = new = 1

    def unchanged_before(stop: int) -> Iterator[Hunk]:
        first = new if side == "new" else old
        for shown in context.shown:
            if numbers := range(max(first, shown.start), min(stop, shown.stop)):
                skipped = numbers.start - first
                rows = [f" {context.lines[number - 1]}" for number in numbers]
                yield Hunk(old + skipped, new + skipped, rows)

    for hunk in patch.hunks():
        yield from unchanged_before(hunk.new if side == "new" else hunk.old)
        old, new = hunk.end
        yield hunk
    yield from unchanged_before(len(context.lines) + 1)


# Without whitespace changes


def without_whitespace_changes(patch: FilePatch) -> FilePatch:
    """Turn the lines that differ only in whitespace into context, much as `git diff -w` does.

    The result never has more rows than the patch, which `Layout` relies on. We don't run git,
    because this is called while drawing, for whichever file has just scrolled into view.
    """
    return FilePatch.from_hunks(kept for hunk in patch.hunks() for kept in _ignore_whitespace(hunk))


def _ignore_whitespace(hunk: Hunk) -> list[Hunk]:
    removed = {_visible_text(row) for row in hunk.rows if row.startswith("-")}
    added = (_visible_text(row) for row in hunk.rows if row.startswith("+"))
    if not removed or removed.isdisjoint(added):
        return [hunk]
    chunks = [hunk.rows]
    if len(hunk.rows) > _MAX_COMPARED_LINES:
        chunks = [list(rows) for _, rows in groupby(hunk.rows, key=lambda row: row.startswith(" "))]
    rows = [row for chunk in chunks for row in _diff_again(chunk)]
    if len(rows) >= len(hunk.rows):
        return [hunk]
    return list(_trim_context(hunk._replace(rows=rows)))


def _visible_text(row: str) -> str:
    return row[1:].translate(_WHITESPACE)


def _diff_again(rows: list[str]) -> Iterator[str]:
    """Compare the two sides without their whitespace. Context rows take the new side's text."""
    old = [row for row in rows if row.startswith((" ", "-"))]
    new = [row for row in rows if row.startswith((" ", "+"))]
    notes = {row[:1]: note for row, note in pairwise(rows) if note.startswith(RowKind.NOTE)}
    old_done = new_done = 0
    for match in _equal_runs(list(map(_visible_text, old)), list(map(_visible_text, new))):
        for mark, side, start, stop in (("-", old, old_done, match.a), ("+", new, new_done, match.b)):
            yield from (mark + row[1:] for row in side[start:stop])
            if mark in notes and start < stop == len(side):
                yield notes[mark]
        old_done, new_done = match.a + match.size, match.b + match.size
        yield from (f" {row[1:]}" for row in new[match.b : new_done])


def _equal_runs(old: list[str], new: list[str]) -> Iterator[Match]:
    """Yield what difflib's `get_matching_blocks` would, but compare a window of lines at a time."""
    is_huge = len(old) + len(new) > 2 * _MAX_COMPARED_LINES
    old_done = new_done = 0
    while old_done < len(old) and new_done < len(new):
        old_window = old[old_done : old_done + _MAX_COMPARED_LINES]
        new_window = new[new_done : new_done + _MAX_COMPARED_LINES]
        if is_huge and old_window[0] == new_window[0]:
            common_start = list(takewhile(bool, map(operator.eq, old_window, new_window)))
            matches = [Match(0, 0, len(common_start))]
        else:
            # With autojunk, difflib saves time by passing over lines that recur often.
            matcher = SequenceMatcher(None, old_window, new_window, autojunk=is_huge)
            matches = matcher.get_matching_blocks()[:-1]
        for match in matches:
            yield Match(old_done + match.a, new_done + match.b, match.size)
        last = matches[-1] if matches else Match(len(old_window), len(new_window), 0)
        old_done += last.a + last.size
        new_done += last.b + last.size
    yield Match(len(old), len(new), 0)


def _trim_context(hunk: Hunk) -> Iterator[Hunk]:
    """Split a hunk into smaller ones that have only the default context around each change."""
    changed = [index for index, row in enumerate(hunk.rows) if not row.startswith(" ")]
    offsets = range(-_DEFAULT_CONTEXT, _DEFAULT_CONTEXT + 1)
    kept = {index + offset for index in changed for offset in offsets}
    old, new, title = hunk.old, hunk.new, hunk.title
    for is_kept, indexes in groupby(range(len(hunk.rows)), key=lambda index: index in kept):
        piece = Hunk(old, new, [hunk.rows[index] for index in indexes], title)
        if is_kept:
            yield piece
        old, new = piece.end
        title = ""  # the title is only known to be right for the hunk's first line


# Side by side


class Pair(NamedTuple):
    """The indexes of the rows on the left and on the right."""

    old: int | None
    new: int | None


_Column = Sequence[int | None]


class Pairs:
    """A patch's rows in two columns, with each removed line beside the line that replaces it.

    Pairs are numbered like rows, so that a change can be laid out before it is parsed. A run of
    changed rows has fewer pairs than rows: the pairs take its first numbers, and the rest are skipped.

        row    3    4    5    6
        patch  -a   -b   +A   +c
        pair   a|A  b|c  skipped

    >>> pairs = Pairs(FilePatch(b"\\n@@ -1,2 +1,3 @@\\n kept\\n-total = 1\\n+import tax\\n+total = 2\\n"))
    >>> [tuple(pairs.at(number)) for number in range(4)], pairs.skipped_at(4), pairs.number_of(2)
    ([(0, 0), (1, 1), (None, 3), (2, 4)], range(4, 5), 3)
    """

    def __init__(self, patch: FilePatch) -> None:
        self._patch = patch
        self._columns = lru_cache(maxsize=64)(partial(_align, patch))

    def at(self, number: int) -> Pair:
        run = self._patch.run_at(number)
        if not run:
            return Pair(number, number)
        old, new = self._columns(run)
        offset = number - run.start
        left = old[offset] if offset < len(old) else None
        right = new[offset] if offset < len(new) else None
        return Pair(left, right)

    def number_of(self, row: int) -> int:
        """Return the number of the pair that shows a row."""
        run = self._patch.run_at(row)
        if not run:
            return row
        old, new = self._columns(run)
        return run.start + (old.index(row) if row in old else new.index(row))

    def skipped_at(self, number: int) -> range:
        """Return the range of skipped numbers that contains this one, or an empty range."""
        if run := self._patch.run_at(number):
            skipped = run[max(map(len, self._columns(run))) :]
            if number in skipped:
                return skipped
        return range(0)


def _align(patch: FilePatch, run: range) -> tuple[_Column, _Column]:
    """Put similar lines beside each other, and pair the lines between them in order."""
    first_added = patch.marks.find("+", run.start, run.stop)
    if first_added < 0:
        return run, ()
    removed, added = range(run.start, first_added), range(first_added, run.stop)
    if len(run) > LONGEST_REPLACEMENT:
        return removed, added
    text = patch.text
    similar = pair_similar_lines(list(map(text, removed)), list(map(text, added)))
    pairs: list[tuple[int | None, int | None]] = []
    for (old, new), (next_old, next_new) in pairwise([(0, 0), *similar, (len(removed), len(added))]):
        pairs += zip_longest(removed[old:next_old], added[new:next_new])
    return [old for old, _ in pairs], [new for _, new in pairs]
