"""Find the lines of a pull request's diff that a finding's comment can be attached to."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..base.text import inert
from ..diff.patch import NEW_SIDE, FilePatch
from ..model.finding import Finding, Place, Side
from ..quotes.evidence import SnapshotFiles
from ..quotes.replacement import Splice, narrowed, splice


class Anchor(NamedTuple):
    """The lines of a pull request's diff that a comment is attached to."""

    path: str
    side: Side
    first: int
    last: int
    suggested: list[str] | None = None  # the code to suggest in place of the lines

    @property
    def name(self) -> str:
        return f"{self.path}:{self.first}-{self.last}" if self.first < self.last else f"{self.path}:{self.last}"


def find_anchor(
    finding: Finding, round: int, patches: Mapping[str, str], files: SnapshotFiles, on_another_base: Collection[str]
) -> Anchor | None:
    """Find the lines to attach a finding to, or return None if GitHub's diff does not show them.

    GitHub rejects the whole review if one comment is outside a hunk. `patches` are GitHub's own, by
    path. `files` are the round's, and `on_another_base` names those whose old side is not GitHub's.
    """
    place = finding.places.get(round)
    if not (finding.quote_was_found or finding.is_comment) or place is None or place.outdated:
        return None
    if place.file is None or place.line is None or not patches.get(place.file):
        return None
    patch = FilePatch(f"\n{patches[place.file]}\n".encode())
    lines = files.lines(place.file, place.side) or []
    row, is_shown = patch.find(place.line, place.side)
    if not is_shown or place.line > len(lines):
        return None
    if place.side == "old":
        if place.file in on_another_base or patch.text(row).strip() != lines[place.line - 1].strip():
            return None
        return Anchor(place.file, "old", place.line, _last_line(finding, place, lines, patch))
    # If the code has changed since the finding was raised, its replacement may already be applied.
    is_unchanged = place.excerpt == finding.places.get(finding.round, place).excerpt
    change = _suggested_change(finding, place.file, place.line, lines) if is_unchanged else None
    if change and _can_replace(patch, change):
        return Anchor(place.file, "new", change.first, change.last, change.lines)
    return Anchor(place.file, "new", place.line, _last_line(finding, place, lines, patch))


def _last_line(finding: Finding, place: Place, lines: list[str], patch: FilePatch) -> int:
    """Return the end of a quote that starts at the finding's line and stays in its hunk, or else that line."""
    first = place.line or 1
    last = first + finding.quoted_line_count - 1
    if "\n".join(lines[first - 1 : last]).split() != (finding.quote or "").split():
        return first
    (first_row, _), (last_row, is_shown) = patch.find(first, place.side), patch.find(last, place.side)
    return last if is_shown and patch.hunk_of(first_row) == patch.hunk_of(last_row) else first


def _suggested_change(finding: Finding, file: str, line: int, lines: list[str]) -> Splice | None:
    if finding.quote is None or finding.replacement is None:
        return None
    change = splice(file, lines, finding.quote, finding.replacement)
    if change is None or not change.first <= line <= change.last:
        return None
    change = narrowed(change, lines)
    code = "\n".join(change.lines)
    # One click commits a suggestion, so it can't be escaped. Offer it only if it has no hidden
    # characters or wrongly decoded bytes.
    return change if inert(code) == code and "\ufffd" not in code else None


def _can_replace(patch: FilePatch, change: Splice) -> bool:
    first, has_first = patch.find(change.first)
    last, has_last = patch.find(change.last)
    # Our lines were read without the byte order mark, so a suggestion would remove it.
    if not (has_first and has_last) or patch.text(first).startswith("\ufeff"):
        return False
    # GitHub can't commit a suggestion whose range has a deleted row in it, or runs into another hunk.
    return all(patch.kind(row) in NEW_SIDE for row in range(first, last + 1))
