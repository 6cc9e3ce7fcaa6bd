"""A pair of rows in two columns."""

import re
from itertools import zip_longest

from rich.segment import Segment

from ...core.diff.pairs import Pair
from ...core.negotiation.evidence import Side
from .lines import Line
from .patch import PatchRenderer
from .theme import RenderTheme


def left_width(width: int) -> int:
    """The divider comes after it."""
    return (width - 1) // 2


def draw(
    renderer: PatchRenderer, pair: Pair, width: int, theme: RenderTheme, search: re.Pattern[str] | None
) -> list[Line]:
    if pair.old is not None and pair.old == pair.new and not renderer.is_code(pair.old):
        return renderer.draw(pair.old, width, theme, search)

    def column(row: int | None, side: Side, width: int) -> tuple[list[Line], Line]:
        """Its lines, and what goes below them where the other column has more."""
        if row is None:
            return [], [Segment(" " * width, theme.card)]
        below = [Segment(" " * width, theme.changed_row.get(renderer.kind(row)))]
        return renderer.draw(row, width, theme, search, side), below

    left, below_left = column(pair.old, "old", left_width(width))
    right, below_right = column(pair.new, "new", width - left_width(width) - 1)
    divider = Segment("│", theme.faint)
    return [[*(old or below_left), divider, *(new or below_right)] for old, new in zip_longest(left, right)]
