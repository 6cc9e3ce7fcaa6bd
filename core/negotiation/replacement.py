"""Putting a finding's `replacement` in place of its quote."""

from collections.abc import Sequence
from typing import NamedTuple


class Splice(NamedTuple):
    """Whole lines of a file, and what they become."""

    first: int
    last: int
    lines: list[str]  # without their line ends. There are none if the old ones are deleted


def splice(source: Sequence[str], quote: str, replacement: str) -> Splice | None:
    """None unless the quote is in the source's lines exactly and once, and the replacement changes it.

    >>> splice(["def half(n):", "    return n / 2  # exact"], "n / 2", "n // 2")
    Splice(first=2, last=2, lines=['    return n // 2  # exact'])
    """
    text = "\n".join(line.removesuffix("\r") for line in source)
    old, new = (part.replace("\r\n", "\n").removesuffix("\n") for part in (quote, replacement))
    start = text.find(old)
    if not old.strip() or old == new or start < 0 or text.rfind(old) != start:
        return None
    before = text[:start].rpartition("\n")[2]
    after = text[start + len(old) :].partition("\n")[0]
    first = text.count("\n", 0, start) + 1
    is_deletion = not new and not (before + after).strip()
    return Splice(first, first + old.count("\n"), [] if is_deletion else (before + new + after).split("\n"))
