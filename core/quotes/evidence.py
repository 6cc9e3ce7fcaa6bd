"""Checking a finding's quote against the text that was judged, and following it as that text changes.

The search itself is imported where it is used, since showing a session loads this module and looks for no quote.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, Protocol

from ..base.text import clip
from ..model.answer import NewFinding
from ..model.finding import Evidence, Finding, Place

Side = Literal["new", "old"]
NOT_FOUND: tuple[Evidence, ...] = ("unverified", "unchecked")  # such a finding's place is only the reviewer's word
_EXCERPT_LINES = 6  # on each side of a finding's own
_EXCERPT_LINE_CHARS = 400
_QUOTED_LINES = 100  # kept from each end of a quote, whose `...` may stand for thousands


class SnapshotFiles(Protocol):
    """The files of one snapshot, by name. The name None is the plan. `quotes.lookup.Files` can say more."""

    def lines(self, file: str | None, side: Side) -> list[str] | None: ...


@dataclass(frozen=True)
class Checked:
    """What the check made of a new finding: its file and line, corrected where the quote allows."""

    file: str | None
    line: int | None
    evidence: Evidence | None
    place: Place | None


def check(finding: NewFinding, sources: SnapshotFiles, root: str = "") -> Checked:
    from .lookup import Files, OnlyLines, cited, look_up

    files = sources if isinstance(sources, Files) else OnlyLines(sources.lines)
    where = cited(finding.file, files, root)
    line = finding.line if finding.line and finding.line > 0 else where.citation and where.citation.line
    quote = finding.quote if finding.quote and finding.quote.strip() else None
    match = look_up(quote, where, line, files) if quote else None
    if match is None:
        lines = files.lines(where.name, "new")
        place = _place(where.name, line, lines or []) if where.name or lines else None
        missing: Evidence = "unchecked" if files.is_unreadable(where.name) else "unverified"
        return Checked(where.name, line, missing if quote else None, place)
    first, last = match.span
    evidence: Evidence = "verified"
    if line is None or not first <= line <= last or match.file not in where.files:
        evidence, line = "relocated", first
    if match.side == "earlier":
        place = _outdated_place(match.file, line, files.lines(match.file, "new") or [])
    else:
        lines = files.lines(match.file, match.side) or []
        covered = lines[first - 1 : last]
        quoted = sorted(significant_lines([*covered[:_QUOTED_LINES], *covered[-_QUOTED_LINES:]]))
        place = _place(match.file, line, lines, match.side).model_copy(update={"quoted": quoted})
    return Checked(match.file, line, evidence, place)


def at_line(file: str | None, line: int, lines: list[str], side: Side) -> Checked:
    """For a finding that was made on a line, and so needs no search."""
    text = lines[line - 1]
    place = _place(file, line, lines, side).model_copy(update={"quoted": sorted(significant_lines([text]))})
    return Checked(file, line, "verified" if text.strip() else None, place)


def quoted_lines(finding: Finding) -> tuple[Side, set[str]]:
    """The `telling_lines` that its quote covered, and their side. Release 0.1 kept only the line that it cited."""
    place = finding.places.get(finding.round)
    if place is None or place.line is None or place.outdated:
        return "new", set()
    cited = place.line - place.excerpt_start
    return place.side, significant_lines([*place.quoted, place.excerpt[cited]])


def significant_lines(lines: Iterable[str]) -> set[str]:
    """In one form, whether from a file, a patch or a place. A blank line or a lone bracket could be any edit's."""
    plain = (clip(line.removeprefix("\ufeff"), _EXCERPT_LINE_CHARS).strip() for line in lines)
    return {line for line in plain if any(map(str.isalnum, line))}


def follow(
    finding: Finding,
    was: Place,
    file: str | None,
    moved: tuple[int, bool],
    sources: SnapshotFiles,
    added: Collection[int] | None = None,
) -> Place:
    """Where a finding is in a new snapshot. `moved` is its line by the diff, and whether that survived.

    Its code can only have moved to lines that the diff `added`. Any other match is a twin, which was there before.
    """
    from .lookup import on_side

    if was.line is None:
        return Place(file=file)
    quote = finding.quote if finding.evidence not in NOT_FOUND else None
    if was.side == "old":
        old_lines = sources.lines(file, "old") or []
        span = on_side(quote or "", file, old_lines, was.line, "old")
        return _place(file, span[0], old_lines, "old") if span else was.model_copy(update={"outdated": True})
    lines = sources.lines(file, "new") or []
    line, survived = moved
    if survived and not was.outdated:
        return _place(file, line, lines)
    span = on_side(quote, file, lines, line, "new") if quote else None
    if quote and span and added is not None and not any(span[0] <= number <= span[1] for number in added):
        only_added = [text if number in added else "" for number, text in enumerate(lines, 1)]
        span = on_side(quote, file, only_added, line, "new")
    return _place(file, span[0], lines) if span else _outdated_place(file, line, lines)


def _place(file: str | None, line: int | None, lines: list[str], side: Side = "new") -> Place:
    if line is None or not 1 <= line <= len(lines):
        return Place(file=file)
    start = max(1, line - _EXCERPT_LINES)
    excerpt = [clip(text, _EXCERPT_LINE_CHARS) for text in lines[start - 1 : line + _EXCERPT_LINES]]
    return Place(file=file, line=line, side=side, excerpt_start=start, excerpt=excerpt)


def _outdated_place(file: str | None, line: int, lines: list[str]) -> Place:
    nearest_line = max(1, min(line, len(lines)))
    return _place(file, nearest_line, lines).model_copy(update={"outdated": True})
