"""A pair of rows in two columns."""

import re
from itertools import zip_longest

from rich.segment import Segment

from ...core.diff.pairs import Pair
from ...core.quotes.evidence import Side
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
    half = left_width(width)  # for both, so that a line of context wraps alike in each

    def column(row: int | None, side: Side) -> tuple[list[Line], Line]:
        """Its lines, and a blank one."""
        if row is None:
            return [], [Segment(" " * half, theme.card)]
        blank = [Segment(" " * half, theme.changed_row.get(renderer.kind(row)))]
        return renderer.draw(row, half, theme, search, side), blank

    (left, blank_left), (right, blank_right) = column(pair.old, "old"), column(pair.new, "new")
    divider, odd_column = Segment("│", theme.faint), Segment(" ", blank_right[0].style)
    return [[*(old or blank_left), divider, *(new or blank_right), odd_column] for old, new in zip_longest(left, right)]
