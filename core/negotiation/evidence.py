"""Checking a finding's quote against the text that was judged, and following it as that text changes."""

import posixpath
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Literal, Protocol

from ..text import clip
from .answer import NewFinding
from .session import Evidence, Finding, Place

Side = Literal["new", "old"]
_AROUND = 6
_LINE_CHARS = 400


class Sources(Protocol):
    """The files of one snapshot, by name. The name None is the plan."""

    def lines(self, file: str | None, side: Side) -> list[str] | None: ...


@dataclass(frozen=True)
class Checked:
    file: str | None
    line: int | None
    evidence: Evidence | None
    place: Place | None


def _squeeze(line: str) -> str:
    return " ".join(line.split())


def _readings(quote: str, side: Side) -> list[list[str]]:
    """The quote as it stands, then as a piece of a diff seen from one side."""
    lines = quote.replace("\r\n", "\n").split("\n")
    own, other = ("+", "-") if side == "new" else ("-", "+")
    marked = [line.lstrip() if line.lstrip()[:1] in "+-" and len(lines) == 1 else line for line in lines]
    unmarked = [line[1:] if line[:1] in "+-" else line for line in marked]
    one_side = [line.removeprefix(own) for line in marked if not line.startswith((other, "@@ "))]
    readings = [lines, unmarked]
    if any(line.startswith(own) for line in marked):
        readings.append(one_side)
    return [kept for reading in readings if (kept := [text for text in map(_squeeze, reading) if text])]


def find(quote: str, lines: list[str], near: int | None, side: Side = "new") -> tuple[int, int] | None:
    """The first and last line of the match that is nearest to `near`. Blank lines and spacing don't count."""
    text, starts, numbers = _searchable(tuple(lines))
    for wanted in _readings(quote, side):
        # A quote may start and end in the middle of a line.
        sought, spans, at = "\n".join(wanted), [], 0
        while (at := text.find(sought, at)) >= 0:
            first = bisect_right(starts, at) - 1
            spans.append((numbers[first], numbers[first + len(wanted) - 1]))
            at = starts[first + 1]
        if spans:
            return min(spans, key=lambda span: _distance(span, near or 1))
    return None


@lru_cache(maxsize=4)
def _searchable(lines: tuple[str, ...]) -> tuple[str, list[int], list[int]]:
    """The lines that are not blank as one text, where each starts in it, and its number."""
    kept = {number: text for number, text in enumerate(map(_squeeze, lines), 1) if text}
    return "\n".join(kept.values()), list(accumulate((len(text) + 1 for text in kept.values()), initial=0)), list(kept)


def _distance(span: tuple[int, int], line: int) -> int:
    return max(span[0] - line, line - span[1], 0)


def _place(file: str | None, line: int | None, lines: list[str], side: Side = "new") -> Place:
    if line is None or not 1 <= line <= len(lines):
        return Place(file=file)
    start = max(1, line - _AROUND)
    excerpt = [clip(text, _LINE_CHARS) for text in lines[start - 1 : line + _AROUND]]
    return Place(file=file, line=line, side=side, excerpt_start=start, excerpt=excerpt)


def _name(file: str | None, sources: Sources, root: str) -> str | None:
    """The snapshot's own name for a file that was cited as `./x`, by its whole path or, from a patch, as `b/x`."""
    if not file:
        return None
    plain = file if ".." in file.split("/") else posixpath.normpath(file).removeprefix(root and f"{root}/")
    for name in (plain, plain[2:]) if plain.startswith(("a/", "b/")) else (plain,):
        if sources.lines(name, "new") is not None or sources.lines(name, "old") is not None:
            return name
    return file


def check(finding: NewFinding, sources: Sources, root: str = "") -> Checked:
    file, line = _name(finding.file, sources, root), finding.line if (finding.line or 0) > 0 else None
    quote = finding.quote if finding.quote and finding.quote.strip() else None
    matches: list[tuple[tuple[int, int], Side, list[str]]] = []
    sides: tuple[Side, ...] = ("old", "new") if quote and quote.startswith("-") else ("new", "old")
    for side in sides:
        lines = sources.lines(file, side)
        if quote and lines and (span := find(quote, lines, line, side)):
            matches.append((span, side, lines))
    if len(matches) == 2 and not _deleted(matches, line):
        matches = [match for match in matches if match[1] == "new"]
    if not matches:
        lines = sources.lines(file, "new")
        place = _place(file, line, lines or []) if file or lines else None
        return Checked(file, line, "unverified" if quote else None, place)
    span, side, lines = min(matches, key=lambda match: _distance(match[0], line or 1))
    if line is not None and _distance(span, line) == 0:
        return Checked(file, line, "verified", _place(file, line, lines, side))
    return Checked(file, span[0], "relocated", _place(file, span[0], lines, side))


def _deleted(matches: list[tuple[tuple[int, int], Side, list[str]]], line: int | None) -> bool:
    """Whether text that is on both sides was cited at a copy that the change removed."""
    span, _, old = next(match for match in matches if match[1] == "old")
    new = next(match[2] for match in matches if match[1] == "new")
    text = _squeeze(old[span[0] - 1])
    copies = [sum(_squeeze(other) == text for other in lines) for lines in (old, new)]
    return _distance(span, line or 0) == 0 and copies[0] > copies[1] > 0


def follow(finding: Finding, was: Place, file: str | None, moved: tuple[int, bool], sources: Sources) -> Place:
    """Where a finding is in a new snapshot. `moved` is its line by the diff, and whether that survived."""
    lines = sources.lines(file, "new") or []
    if was.line is None:
        return Place(file=file)
    quote = finding.quote if finding.evidence != "unverified" else None
    if was.side == "old":
        old = sources.lines(file, "old") or []
        span = find(quote or "", old, was.line, "old")
        return _place(file, span[0], old, "old") if span else was.model_copy(update={"outdated": True})
    line, survived = moved
    if survived and not was.outdated:
        return _place(file, line, lines)
    if quote and (span := find(quote, lines, line)):
        return _place(file, span[0], lines)
    return _place(file, max(1, min(line, len(lines))), lines).model_copy(update={"outdated": True})
