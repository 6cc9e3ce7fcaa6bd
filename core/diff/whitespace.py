"""A patch without its changes of whitespace, much as `git diff -w` has it.

It is worked out from the stored patch, a file at a time, so it needs neither the repository nor the other files.
"""

from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import groupby, pairwise

from .patch import Block, FilePatch, RowKind

_CONTEXT = 3
_MOST_COMPARED = 1_000  # lines at once, since difflib's time grows with their square
_WHITESPACE = str.maketrans("", "", " \t\r")  # as git has it. A no-break space can break a program


def ignored(patch: FilePatch) -> FilePatch:
    """It never has more rows than the patch."""
    return FilePatch.of_blocks([kept for block in patch.blocks() for kept in _without_whitespace(block)])


def _squeezed(line: str) -> str:
    return line[1:].translate(_WHITESPACE)


def _without_whitespace(block: Block) -> list[Block]:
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


def _trimmed(block: Block) -> Iterator[Block]:
    """Only the changes, with the usual context."""
    changed = [index for index, line in enumerate(block.lines) if not line.startswith(" ")]
    near = {index + distance for index in changed for distance in range(-_CONTEXT, _CONTEXT + 1)}
    old, new, title = block.old, block.new, block.title
    for is_near, numbered in groupby(enumerate(block.lines), key=lambda pair: pair[0] in near):
        piece = Block(old, new, [line for _, line in numbered], title)
        if is_near:
            yield piece
        (old, new), title = piece.end, ""  # the title names what is above the first line
