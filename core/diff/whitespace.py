"""A patch without its changes of whitespace, much as `git diff -w` has it.

It is worked out from the stored patch, a file at a time, so it needs neither the repository nor the other files.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby

from .patch import Block, FilePatch

_CONTEXT = 3
_MOST_COMPARED = 1_000  # rows at once, since difflib's time grows with their square


def ignored(patch: FilePatch) -> FilePatch:
    """It never has more rows than the patch."""
    return FilePatch.of_blocks([kept for block in patch.blocks() for kept in _without_whitespace(block)])


def _squeezed(line: str) -> str:
    return "".join(line[1:].split())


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
    old_done = new_done = 0
    for old_start, new_start, length in _matches(list(map(_squeezed, old)), list(map(_squeezed, new))):
        yield from (f"-{line[1:]}" for line in old[old_done:old_start])
        yield from (f"+{line[1:]}" for line in new[new_done:new_start])
        old_done, new_done = old_start + length, new_start + length
        yield from (f" {line[1:]}" for line in new[new_start:new_done])


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int]]:
    """Where each run of equal lines starts on both sides, and its length. The last one reaches both ends."""
    head = _equal_at_start(old, new)
    tail = _equal_at_start(old[head:][::-1], new[head:][::-1])
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    yield 0, 0, head
    if len(old_middle) + len(new_middle) <= 2 * _MOST_COMPARED:  # beyond that they stay changed, which hides nothing
        for match in SequenceMatcher(None, old_middle, new_middle).get_matching_blocks()[:-1]:
            yield head + match.a, head + match.b, match.size
    yield len(old) - tail, len(new) - tail, tail


def _equal_at_start(old: list[str], new: list[str]) -> int:
    differing = (count for count, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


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
