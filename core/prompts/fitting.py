"""Fitting a long argument into a prompt. What is cut stays in a file, which the prompt names."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import limits
from ..base.text import clip, fenced

_RETRY_CHARS = 25_000  # room for a retry, which adds the first answer and what was wrong with it
_SHORTEST_PASSAGE = 300  # if passages would have to be shorter than this, fewer are shown
_FIRST_TEXTS, _LAST_TEXTS = 5, 2  # enough for a finding and the last exchange about it


class Passage(NamedTuple):
    """Quoted text under one of our headings. Only passages are ever cut."""

    heading: str
    texts: list[str]
    is_current: bool = True  # current passages are the last to be cut

    def whole(self) -> str:
        return f"{self.heading}\n\n" + fenced("\n".join(self.texts))

    def shortened_to(self, room: int) -> str:
        """Drop the middle texts and clip the others, until the passage fits in `room` characters."""
        if len(self.whole()) <= room:
            return self.whole()
        texts = self.texts
        if len(texts) > _FIRST_TEXTS + _LAST_TEXTS:
            texts = [*texts[:_FIRST_TEXTS], "…", *texts[-_LAST_TEXTS:]]
        frame = Passage(self.heading, [""] * len(texts)).whole()
        length = max(1, fair_length([len(text) for text in texts], room - len(frame)))
        while True:
            short = Passage(self.heading, [clip(text, length) for text in texts]).whole()
            if len(short) <= room or length == 1:
                return short
            length //= 2  # a run of backticks has made the fence longer than expected


Block = str | Passage  # a prompt is a list of these


def fit(blocks: Sequence[Block], record: Path | None, max_chars: int | None = None) -> str:
    """Join the blocks into one prompt, and shorten its passages if it is too long.

    The first block is the heading. `record` is a file with the full text, which a shortened prompt
    points to. Without that file, nothing is cut.
    """
    fixed_text = join([block for block in blocks if isinstance(block, str)])
    max_chars = min(max_chars or limits.PROMPT_CHARS - _RETRY_CHARS, len(fixed_text) + limits.ARGUMENT_CHARS)
    prompt = join(blocks)
    if len(prompt) <= max_chars or record is None:
        return prompt
    heading, *rest = blocks
    notice = (
        f"This is too long to give whole, so some texts below end in … or are left out. All of it is in {record}. "
        "Read what is missing there, in pieces, before you answer: each open finding most of all."
    )
    room = max(0, max_chars - len(fixed_text) - len(notice))
    while True:
        prompt = join([heading, notice, *_shorten(rest, room)])
        if len(prompt) <= max_chars or room == 0:
            return prompt
        room = room * 9 // 10  # the blank lines between passages take room too


def join(blocks: Sequence[Block]) -> str:
    return "\n\n".join(filter(None, (block if isinstance(block, str) else block.whole() for block in blocks)))


def _shorten(blocks: list[Block], room: int) -> list[str]:
    """Give current passages the room that they need, but keep a tenth for the earlier passages."""
    passages = {index: block for index, block in enumerate(blocks) if isinstance(block, Passage)}
    current = {index: passage for index, passage in passages.items() if passage.is_current}
    earlier = {index: passage for index, passage in passages.items() if not passage.is_current}
    needed = sum(len(passage.whole()) for passage in current.values())
    shown = _share_room(earlier, max(room - needed, room // 10))
    shown |= _share_room(current, room - sum(map(len, shown.values())))
    return [block if isinstance(block, str) else shown.get(index, "") for index, block in enumerate(blocks)]


def _share_room(passages: dict[int, Passage], room: int) -> dict[int, str]:
    """Shorten passages evenly to fit in `room`. If there are too many, keep the latest."""
    latest_first = sorted(passages, reverse=True)
    kept = {index: passages[index] for index in latest_first[: max(0, room // _SHORTEST_PASSAGE)]}
    length = fair_length([len(passage.whole()) for passage in kept.values()], room)
    return {index: passage.shortened_to(length) for index, passage in kept.items()}


def fair_length(lengths: list[int], room: int) -> int:
    """Return the greatest length to which texts can be cut so that together they fit in `room`.

    >>> fair_length([10, 500, 900], room=210)
    100
    """
    for index, length in enumerate(sorted(lengths)):
        share = room // (len(lengths) - index)
        if length > share:
            return max(0, share)
        room -= length
    return max(lengths, default=0)
