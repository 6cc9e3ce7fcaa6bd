"""Where on a pull request's diff a finding can be put. One comment outside a hunk would fail the whole review."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..base.text import inert
from ..diff.patch import NEW_SIDE, FilePatch
from ..model.finding import Finding
from ..quotes.evidence import Side, Sources
from ..quotes.replacement import Splice, narrowed, splice


class Anchor(NamedTuple):
    path: str
    side: Side
    first: int
    last: int
    suggested: list[str] | None = None  # what those lines should become


def anchor(
    finding: Finding, round: int, patches: Mapping[str, str], files: Sources, on_another_base: Collection[str]
) -> Anchor | None:
    """`patches` are GitHub's, by path, and `files` are those of the round, in which some had another old side."""
    place = finding.places.get(round)
    if not finding.quote_was_found or place is None or place.outdated:
        return None
    if place.file is None or place.line is None or not patches.get(place.file):
        return None
    patch = FilePatch(f"\n{patches[place.file]}\n".encode())
    lines = files.lines(place.file, place.side) or []
    row, is_shown = patch.find(place.line, place.side)
    if not is_shown or place.line > len(lines):
        return None
    if place.side == "old":
        is_the_same_line = (
            place.file not in on_another_base and patch.text(row).strip() == lines[place.line - 1].strip()
        )
        return Anchor(place.file, "old", place.line, place.line) if is_the_same_line else None
    is_as_it_was_found = place.excerpt == finding.places.get(finding.round, place).excerpt  # or it may be applied
    change = _suggestion(finding, place.file, place.line, lines) if is_as_it_was_found else None
    if change and _can_replace(patch, change):
        return Anchor(place.file, "new", change.first, change.last, change.lines)
    return Anchor(place.file, "new", place.line, place.line)


def _suggestion(finding: Finding, file: str, line: int, lines: list[str]) -> Splice | None:
    if finding.quote is None or finding.replacement is None:
        return None
    change = splice(file, lines, finding.quote, finding.replacement)
    if change is None or not change.first <= line <= change.last:
        return None
    change = narrowed(change, lines)
    code = "\n".join(change.lines)
    # A click commits it as it is, so it can't be escaped, and must not hide anything or hold a wrongly decoded byte.
    return change if inert(code) == code and "\ufffd" not in code else None


def _can_replace(patch: FilePatch, change: Splice) -> bool:
    first, has_first = patch.find(change.first)
    last, has_last = patch.find(change.last)
    if not (has_first and has_last) or patch.text(first).startswith("\ufeff"):  # the lines were read without it
        return False
    # GitHub can't commit a suggestion whose range has a deleted row in it, or runs into another hunk.
    return all(patch.kind(row) in NEW_SIDE for row in range(first, last + 1))
