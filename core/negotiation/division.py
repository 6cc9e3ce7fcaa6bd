"""How a round's patch is divided into parts, each of which fits in one prompt. `core/diff/parts.py` cuts them."""

from typing import Literal, NamedTuple

from ..base import limits
from ..base.model import Model

Span = Literal["whole", "since"]  # against the base, or against the round before


class PartLimits(NamedTuple):
    part_size: int = limits.USUAL_PART_CHARS
    max_parts: int = limits.USUAL_PARTS


class Piece(NamedTuple):
    """Rows `start` up to `stop` of one file's patch."""

    span: Span
    path: str
    start: int
    stop: int
    line: int = 1  # where it takes up the file, on the new side


Part = list[Piece]


class Division(Model):
    limits: PartLimits
    parts: list[Part]  # at least one, which may be empty
    needed: int  # how many there would be with no `max_parts`

    @property
    def max_parts_to_suggest(self) -> int:
        """Enough for all of the change, if that many are allowed."""
        return min(self.needed, limits.PARTS)
