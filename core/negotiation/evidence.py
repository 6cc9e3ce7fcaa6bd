"""Checking a finding's quote against the text that was judged, and following it as that text changes."""

import posixpath
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple, Protocol

from ..base.text import clip
from .answer import NewFinding
from .session import Evidence, Finding, Place

Side = Literal["new", "old"]
_EXCERPT_LINES = 6  # on each side of a finding's own
_EXCERPT_LINE_CHARS = 400


class Sources(Protocol):
    """The files of one snapshot, by name. The name None is the plan."""

    def lines(self, file: str | None, side: Side) -> list[str] | None: ...


@dataclass(frozen=True)
class Checked:
    """What the check made of a new finding: its file and line, corrected where the quote allows."""

    file: str | None
    line: int | None
    evidence: Evidence | None
    place: Place | None


class _Match(NamedTuple):
    span: tuple[int, int]  # its first and last line
    side: Side
    file_lines: list[str]


class _SearchText(NamedTuple):
    """A file's lines that are not blank, as one text with single spaces."""

    text: str
    offsets: list[int]  # where each line starts in it, and then its end
    line_numbers: list[int]


def _squeeze(line: str) -> str:
    return " ".join(line.split())


def _spellings(quote: str, side: Side) -> list[list[str]]:
    """The lines that a quote may stand for, since a model may have copied it from a patch.

    They are tried in order: as it stands, without a diff's marks, and as one side of that diff.

    >>> _spellings("-x = 1\\n+x = 2", "new")
    [['-x = 1', '+x = 2'], ['x = 1', 'x = 2'], ['x = 2']]
    """
    lines = quote.replace("\r\n", "\n").split("\n")
    own_mark, other_mark = ("+", "-") if side == "new" else ("-", "+")
    # In several lines, a space before a + or - is the diff's mark for context. In one, it is only indentation.
    marked = [lines[0].lstrip()] if len(lines) == 1 else lines
    spellings = [lines, [line[1:] if line.startswith(("+", "-")) else line for line in marked]]
    if any(line.startswith(own_mark) for line in marked):
        spellings.append([line.removeprefix(own_mark) for line in marked if not line.startswith((other_mark, "@@ "))])
    squeezed = ([_squeeze(line) for line in spelling if line.strip()] for spelling in spellings)
    return [spelling for spelling in squeezed if spelling]


def find(quote: str, lines: list[str], near: int | None, side: Side = "new") -> tuple[int, int] | None:
    """The first and last line of the match that is nearest to `near`. Blank lines and spacing don't count.

    >>> find("if ok:\\n  go()", ["if ok:", "    go()", "if ok:", "", "    go()"], near=4)
    (3, 5)
    """
    text, offsets, line_numbers = _search_text(tuple(lines))
    for spelling in _spellings(quote, side):
        sought = "\n".join(spelling)  # it may start and end in the middle of a line
        spans = []
        offset = text.find(sought)
        while offset >= 0:
            first = bisect_right(offsets, offset) - 1
            spans.append((line_numbers[first], line_numbers[first + len(spelling) - 1]))
            offset = text.find(sought, offsets[first + 1])
        if spans:
            return min(spans, key=lambda span: _distance(span, near or 1))
    return None


@lru_cache(maxsize=4)
def _search_text(lines: tuple[str, ...]) -> _SearchText:
    by_number = {number: line for number, line in enumerate(map(_squeeze, lines), 1) if line}
    offsets = accumulate((len(line) + 1 for line in by_number.values()), initial=0)
    return _SearchText("\n".join(by_number.values()), list(offsets), list(by_number))


def _distance(span: tuple[int, int], line: int) -> int:
    first, last = span
    return max(first - line, line - last, 0)


def _place(file: str | None, line: int | None, lines: list[str], side: Side = "new") -> Place:
    if line is None or not 1 <= line <= len(lines):
        return Place(file=file)
    start = max(1, line - _EXCERPT_LINES)
    excerpt = [clip(text, _EXCERPT_LINE_CHARS) for text in lines[start - 1 : line + _EXCERPT_LINES]]
    return Place(file=file, line=line, side=side, excerpt_start=start, excerpt=excerpt)


def _name_in_snapshot(file: str | None, sources: Sources, root: str) -> str | None:
    """The snapshot's own name for a file that was cited as `./x`, by its whole path or, from a patch, as `b/x`."""
    if not file:
        return None
    name = file
    if ".." not in file.split("/"):
        name = posixpath.normpath(file).removeprefix(f"{root}/" if root else "")
    candidates = [name, name[2:]] if name.startswith(("a/", "b/")) else [name]
    for candidate in candidates:
        if sources.lines(candidate, "new") is not None or sources.lines(candidate, "old") is not None:
            return candidate
    return file


def check(finding: NewFinding, sources: Sources, root: str = "") -> Checked:
    file = _name_in_snapshot(finding.file, sources, root)
    line = finding.line if finding.line and finding.line > 0 else None
    quote = finding.quote if finding.quote and finding.quote.strip() else None
    match = _best_match(quote, file, line, sources) if quote else None
    if match is None:
        lines = sources.lines(file, "new")
        place = _place(file, line, lines or []) if file or lines else None
        return Checked(file, line, "unverified" if quote else None, place)
    if line is not None and _distance(match.span, line) == 0:
        return Checked(file, line, "verified", _place(file, line, match.file_lines, match.side))
    first_line = match.span[0]
    return Checked(file, first_line, "relocated", _place(file, first_line, match.file_lines, match.side))


def _best_match(quote: str, file: str | None, line: int | None, sources: Sources) -> _Match | None:
    """Text that is on both sides counts as the new side's, unless it was cited at a copy that was deleted."""
    new = _match_on("new", quote, file, line, sources)
    old = _match_on("old", quote, file, line, sources)
    if new is None or old is None:
        return new or old
    if not _cites_a_deleted_copy(old, new, line):
        return new
    in_order_of_likelihood = (old, new) if quote.startswith("-") else (new, old)
    return min(in_order_of_likelihood, key=lambda match: _distance(match.span, line or 1))


def _match_on(side: Side, quote: str, file: str | None, line: int | None, sources: Sources) -> _Match | None:
    lines = sources.lines(file, side) or []
    span = find(quote, lines, line, side)
    return _Match(span, side, lines) if span else None


def _cites_a_deleted_copy(old: _Match, new: _Match, line: int | None) -> bool:
    text = _squeeze(old.file_lines[old.span[0] - 1])
    copies_before = sum(_squeeze(other) == text for other in old.file_lines)
    copies_after = sum(_squeeze(other) == text for other in new.file_lines)
    return _distance(old.span, line or 0) == 0 and copies_before > copies_after > 0


def follow(finding: Finding, was: Place, file: str | None, moved: tuple[int, bool], sources: Sources) -> Place:
    """Where a finding is in a new snapshot. `moved` is its line by the diff, and whether that survived."""
    if was.line is None:
        return Place(file=file)
    quote = finding.quote if finding.evidence != "unverified" else None
    if was.side == "old":
        old_lines = sources.lines(file, "old") or []
        span = find(quote or "", old_lines, was.line, "old")
        return _place(file, span[0], old_lines, "old") if span else was.model_copy(update={"outdated": True})
    lines = sources.lines(file, "new") or []
    line, survived = moved
    if survived and not was.outdated:
        return _place(file, line, lines)
    if quote and (span := find(quote, lines, line)):
        return _place(file, span[0], lines)
    nearest_line = max(1, min(line, len(lines)))
    return _place(file, nearest_line, lines).model_copy(update={"outdated": True})
