"""Telling copies of a line apart by their neighbours, where there is no patch along which to follow the line."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated

from pydantic import Field

from ..base.model import Model
from ..base.text import checksum
from ..model.finding import Place
from .evidence import significant_lines

_NEIGHBOURS = 3  # on each side
_LEAST_LIKENESS = 0.5  # as when only one adjacent line is left, and a new line has come between


class Surroundings(Model):
    """Checksums of a line, and of the nearest significant lines on each side of it."""

    line: Annotated[str, Field(min_length=1)]
    above: Annotated[list[str], Field(max_length=_NEIGHBOURS)]
    below: Annotated[list[str], Field(max_length=_NEIGHBOURS)]

    @classmethod
    def of(cls, place: Place | None) -> "Surroundings | None":
        """Describe a place's line, unless it is gone or has no words."""
        if place is None or place.line is None or place.outdated or not (place.excerpt and _checksum(place.cited_line)):
            return None
        return cls._at(place.excerpt, place.line - place.excerpt_start)

    @classmethod
    def _at(cls, lines: list[str], index: int) -> "Surroundings":
        above = _checksums(lines[number] for number in range(index - 1, -1, -1))
        below = _checksums(lines[number] for number in range(index + 1, len(lines)))
        return cls(line=_checksum(lines[index]), above=above, below=below)

    def resembles(self, other: "Surroundings") -> bool:
        """Tell whether a line is still among its neighbours, and so is not new code that only reads the same."""
        return not (self.above or self.below) or self._likeness_to(other) >= _LEAST_LIKENESS

    def likeliest_line(self, lines: list[str], near: int) -> int | None:
        """Return the copy of the line whose neighbours are most alike and then, of those, the one closest to `near`."""
        numbers = [number for number, text in enumerate(lines, 1) if _checksum(text) == self.line]
        copies = {number: self._at(lines, number - 1) for number in numbers}
        alike = [number for number in numbers if self.resembles(copies[number])]
        return max(alike, key=lambda number: (self._likeness_to(copies[number]), -abs(number - near)), default=None)

    def _likeness_to(self, other: "Surroundings") -> float:
        return _likeness(self.above, other.above) + _likeness(self.below, other.below)


def _likeness(before: list[str], now: list[str]) -> float:
    """Score the neighbours that are still there. The closer that one was and is, the more it counts."""
    return sum(1 / (position + now.index(line) + 1) for position, line in enumerate(before) if line in now)


def _checksums(lines: Iterable[str]) -> list[str]:
    return list(islice(filter(None, map(_checksum, lines)), _NEIGHBOURS))


def _checksum(line: str) -> str:
    """Return a short checksum, since a review's marker holds seven for each finding, or "" for a line without words."""
    significant = significant_lines([line])
    return checksum(*significant)[:4] if significant else ""
