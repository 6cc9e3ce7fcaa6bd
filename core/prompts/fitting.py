"""Fitting a long argument into a prompt. What is cut stays in a file, which the prompt names."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import limits
from ..base.text import clip, fenced

_RETRY_CHARS = 25_000  # a second try adds the first answer, and what was wrong with it
_SHORTEST_PASSAGE = 300  # where even that is too much, fewer are shown
_FIRST_TEXTS, _LAST_TEXTS = 5, 2  # a finding itself, and the last exchange about it


class Passage(NamedTuple):
    """Someone else's words, under a heading of ours."""

    heading: str
    texts: list[str]
    is_current: bool = True  # this turn is about it, so it is the last to be cut

    def whole(self) -> str:
        return f"{self.heading}\n\n" + fenced("\n".join(self.texts))

    def within(self, room: int) -> str:
        if len(whole := self.whole()) <= room:
            return whole
        texts = self.texts
        if len(texts) > _FIRST_TEXTS + _LAST_TEXTS:
            texts = [*texts[:_FIRST_TEXTS], "…", *texts[-_LAST_TEXTS:]]
        frame = self._replace(texts=[""] * len(texts)).whole()
        length = max(1, fair_length([len(text) for text in texts], room - len(frame)))
        while len(short := self._replace(texts=[clip(text, length) for text in texts]).whole()) > room and length > 1:
            length //= 2  # a run of backticks lengthens its fence
        return short


Part = str | Passage  # plain text is never cut


def fair_length(lengths: list[int], room: int) -> int:
    """The greatest length to cut texts to, so that together they fit. Short ones stay whole.

    >>> fair_length([10, 500, 900], room=210)
    100
    """
    for index, length in enumerate(sorted(lengths)):
        share = room // (len(lengths) - index)
        if length > share:
            return max(0, share)
        room -= length
    return max(lengths, default=0)


def joined(parts: Sequence[Part]) -> str:
    return "\n\n".join(filter(None, (part if isinstance(part, str) else part.whole() for part in parts)))


def fitted(parts: Sequence[Part], record: Path | None, most_chars: int | None = None) -> str:
    """The parts as one prompt. The first is its heading, and `record` is a file with all that the passages say."""
    own_words = joined([part for part in parts if isinstance(part, str)])
    most_chars = min(most_chars or limits.PROMPT_CHARS - _RETRY_CHARS, len(own_words) + limits.ARGUMENT_CHARS)
    prompt = joined(parts)
    if len(prompt) <= most_chars or record is None:
        return prompt
    heading, *rest = parts
    notice = (
        f"This is too long to give whole, so some texts below end in … or are left out. All of it is in {record}. "
        "Read what is missing there, in pieces, before you answer: each open finding most of all."
    )
    room = max(0, most_chars - len(own_words) - len(notice))
    while len(prompt := joined([heading, notice, *_shortened(rest, room)])) > most_chars and room:
        room = room * 9 // 10  # the blank lines between them count too
    return prompt


def _shortened(parts: list[Part], room: int) -> list[str]:
    passages = {index: part for index, part in enumerate(parts) if isinstance(part, Passage)}
    current = {index: passage for index, passage in passages.items() if passage.is_current}
    earlier = {index: passage for index, passage in passages.items() if not passage.is_current}
    needed = sum(len(passage.whole()) for passage in current.values())
    shown = _sharing(earlier, max(room - needed, room // 10))
    shown |= _sharing(current, room - sum(map(len, shown.values())))
    return [part if isinstance(part, str) else shown.get(index, "") for index, part in enumerate(parts)]


def _sharing(passages: dict[int, Passage], room: int) -> dict[int, str]:
    latest_first = sorted(passages, reverse=True)
    kept = {index: passages[index] for index in latest_first[: max(0, room // _SHORTEST_PASSAGE)]}
    length = fair_length([len(passage.whole()) for passage in kept.values()], room)
    return {index: passage.within(length) for index, passage in kept.items()}
