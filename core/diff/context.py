"""A patch with more of its file's unchanged lines."""

from collections.abc import Iterator
from typing import NamedTuple

from ..quotes.evidence import Side
from .changes import FileChange
from .patch import Block, FilePatch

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


def expanded(patch: FilePatch, context: Context, side: Side) -> FilePatch:
    """`side` is the one that the context's lines are of. Hunks that meet become one."""
    merged: list[Block] = []
    end = None
    for block in _with_context(patch, context, side):
        if (block.old, block.new) == end:
            merged[-1].lines.extend(block.lines)
        else:
            merged.append(block)
        end = block.end
    return FilePatch.of_blocks(merged)


def _with_context(patch: FilePatch, context: Context, side: Side) -> Iterator[Block]:
    old = new = 1

    def unchanged_before(stop: int) -> Iterator[Block]:
        first = new if side == "new" else old
        for shown in context.shown:
            numbers = range(max(first, shown.start), min(stop, shown.stop))
            if numbers:
                passed = numbers.start - first
                yield Block(old + passed, new + passed, [f" {context.lines[number - 1]}" for number in numbers])

    for block in patch.blocks():
        yield from unchanged_before(block.new if side == "new" else block.old)
        old, new = block.end
        yield block
    yield from unchanged_before(len(context.lines) + 1)
