"""Fitting text to a width."""

from collections.abc import Iterable

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from ...core.text import inert, one_line

CONSOLE = Console(color_system="truecolor", markup=False, emoji=False, highlight=False, width=80, height=25)
BLANK = Strip([], 0)
Part = str | tuple[str, Style]


def line(*parts: Part) -> Text:
    """Anyone's text on one row."""
    return Text.assemble(*(one_line(it) if isinstance(it, str) else (one_line(it[0]), it[1]) for it in parts))


def prose(text: str, style: Style | str = "") -> Text:
    return Text(inert(text).expandtabs(4), style)


def strip(text: Text) -> Strip:
    return Strip(text.render(CONSOLE) if text.spans else [Segment(text.plain, CONSOLE.get_style(text.style))])


def wrapped(text: Text, width: int) -> list[Strip]:
    if text.cell_len <= width and "\n" not in text.plain:
        return [strip(text)]
    return [strip(part) for part in text.wrap(CONSOLE, max(2, width), overflow="fold")]


def apart(left: Text, right: Text, width: int) -> Text:
    """One row, with `right` at its end. What gives way is the end of `left`."""
    left = left.copy()
    left.truncate(max(1, width - right.cell_len - 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " ", right)


def spread(left: Text, right: Text, width: int) -> Strip:
    return strip(apart(left, right, width))


def dotted(parts: Iterable[Text], style: Style) -> Text:
    return Text.assemble((" · ", style)).join(parts)


def tail(text: str, width: int) -> str:
    """A path that is too long loses its start, since its end says more."""
    return text if len(text) <= width else "…" + text[len(text) - max(1, width - 1) :]


def indented(strips: Iterable[Strip], prefix: str, style: Style | None = None) -> list[Strip]:
    return [Strip([Segment(prefix, style), *it]) for it in strips]


def filled(it: Strip, width: int, style: Style) -> Strip:
    return it.adjust_cell_length(width).apply_style(style)


def columns(left: list[Strip], right: list[Strip], half: int, style: Style) -> list[Strip]:
    rows = max(len(left), len(right))
    left, right = (side + [BLANK] * (rows - len(side)) for side in (left, right))
    return [Strip([*a.adjust_cell_length(half), Segment(" │ ", style), *b]) for a, b in zip(left, right, strict=True)]
