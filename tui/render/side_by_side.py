"""A pair of rows in two columns."""

import re
from itertools import zip_longest

from rich.segment import Segment

from ...core.diff.pairs import Pair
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
    half = left_width(width)
    left = [] if pair.old is None else renderer.draw(pair.old, half, theme, search, "old")
    right = [] if pair.new is None else renderer.draw(pair.new, half, theme, search, "new")
    blank, divider = [Segment(" " * half, theme.card)], Segment("│", theme.faint)
    return [[*old, divider, *new] for old, new in zip_longest(left, right, fillvalue=blank)]
