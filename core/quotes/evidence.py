"""What is recorded about a finding's quote. The search, which is slower to import, is in `lookup`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

from ..base.text import clip
from ..model.finding import Evidence, Finding, Place, Side

Keywords = list[list[str]]  # a file can contain a quote only if it has all the words of one list

# With this evidence, we have only the reviewer's word for where the finding is.
NOT_FOUND: tuple[Evidence, ...] = ("unverified", "unchecked")
_EXCERPT_LINES = 6  # on each side of a finding's line
_EXCERPT_LINE_CHARS = 400
_QUOTED_LINES = 100  # kept from each end of a quote, whose `...` may stand for thousands of lines


class SnapshotFiles(Protocol):
    """The files of one snapshot.

    A subclass needs only `lines`. The other methods help to find a quote whose path is wrong.
    """

    def lines(self, file: str | None, side: Side) -> list[str] | None:
        """Return a file's lines, or None if that side has no such file."""

    def earlier_lines(self, file: str | None) -> list[str] | None:
        """Return a file's lines as they were in the previous round."""
        return None

    def names(self) -> Collection[str]:
        """List the files that are on either side."""
        return []

    def changed(self) -> list[str | None]:
        """List the files that differ between the two sides."""
        return []

    def is_known(self, file: str) -> bool:
        return self.lines(file, "new") is not None or self.lines(file, "old") is not None

    def canonical_name(self, file: str) -> str | None:
        """Return the target of a symlink, the new name of a renamed file, or else the same name."""
        return file

    def leads_outside(self, file: str) -> bool:
        """Tell whether a path leaves the repository through a symlink."""
        return False

    def is_unreadable(self, file: str | None) -> bool:
        """Tell whether a file exists, but `lines` can't give its real content."""
        return False

    def filter_by_keywords(self, files: list[str | None], keywords: Keywords) -> list[str | None]:
        """Quickly rule out files that lack the keywords. Keeping too many files is harmless."""
        return files


@dataclass(frozen=True)
class Checked:
    """The result of checking a new finding's quote, with its file and line corrected if possible."""

    file: str | None
    line: int | None
    evidence: Evidence | None  # None if the finding has no quote
    place: Place | None


def at_lines(file: str | None, first: int, last: int, lines: list[str], side: Side) -> Checked:
    """Return the result for a comment that was made on known lines, and so needs no search."""
    quoted = lines[first - 1 : last]
    place = quoted_place(file, first, lines, side, quoted)
    return Checked(file, first, "verified" if "".join(quoted).strip() else None, place)


def place_at(file: str | None, line: int | None, lines: list[str], side: Side = "new") -> Place:
    """Return the place of a line, with an excerpt. If there is no such line, name only the file."""
    if line is None or not 1 <= line <= len(lines):
        return Place(file=file)
    start = max(1, line - _EXCERPT_LINES)
    excerpt = [clip(text, _EXCERPT_LINE_CHARS) for text in lines[start - 1 : line + _EXCERPT_LINES]]
    return Place(file=file, line=line, side=side, excerpt_start=start, excerpt=excerpt)


def quoted_place(file: str | None, line: int, lines: list[str], side: Side, quoted: list[str]) -> Place:
    """Return the place of a line, and record in it the lines that the quote covers."""
    kept = significant_lines([*quoted[:_QUOTED_LINES], *quoted[-_QUOTED_LINES:]])
    return place_at(file, line, lines, side).model_copy(update={"quoted": sorted(kept)})


def outdated_place(file: str | None, line: int, lines: list[str]) -> Place:
    """Return the nearest place for a finding whose code is no longer there."""
    nearest_line = max(1, min(line, len(lines)))
    return place_at(file, nearest_line, lines).model_copy(update={"outdated": True})


def quoted_lines(finding: Finding) -> tuple[Side, set[str]]:
    """Return the side and the significant lines that a finding cited or quoted when it was raised."""
    place = finding.places.get(finding.round)
    if place is None or place.line is None or place.outdated:
        return "new", set()
    return place.side, significant_lines([*place.quoted, place.cited_line])


def significant_lines(lines: Iterable[str]) -> set[str]:
    """Normalise lines, so that those from a file, a patch and an excerpt can be compared.

    Lines without a letter or a digit are dropped, since a lone bracket could belong to any edit.
    """
    normalised = (clip(line.removeprefix("\ufeff"), _EXCERPT_LINE_CHARS).strip() for line in lines)
    return {line for line in normalised if any(map(str.isalnum, line))}
