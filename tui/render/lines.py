"""Fitting text to a width."""

from collections.abc import Iterable
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ...core.base.text import inert, one_line

Line = list[Segment]  # one row of the terminal
_CONSOLE = Console(color_system="truecolor", markup=False, emoji=False, highlight=False, width=80, height=25)


def inline(*parts: str | tuple[str, Style]) -> Text:
    """Anyone's text, made harmless and put on one row."""
    return Text.assemble(*(one_line(part) if isinstance(part, str) else (one_line(part[0]), part[1]) for part in parts))


def prose(text: str, style: Style | str = "") -> Text:
    """Anyone's text, made harmless, with its line breaks."""
    return Text(inert(text).expandtabs(4), style)


def as_line(text: Text) -> Line:
    if text.spans:
        return list(text.render(_CONSOLE))
    return [Segment(text.plain, _CONSOLE.get_style(text.style))]  # `render` drops the style of a text without spans


def wrapped(text: Text, width: int) -> list[Line]:
    if text.cell_len <= width and "\n" not in text.plain:
        return [as_line(text)]
    return [as_line(part) for part in text.wrap(_CONSOLE, max(2, width), overflow="fold")]


def justified(left: Text, right: Text, width: int) -> Text:
    """With `right` at the end of the row. If both don't fit, `left` is cut."""
    left = left.copy()
    left.truncate(max(1, width - right.cell_len - 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " ", right)


def justified_line(left: Text, right: Text, width: int) -> Line:
    return as_line(justified(left, right, width))


def dotted(parts: Iterable[Text], style: Style) -> Text:
    return Text.assemble((" · ", style)).join(parts)


def path_end(path: str, width: int) -> str:
    """A path that is too long loses its start, since its end says more."""
    if cell_len(path) <= width:
        return path
    end = path[-max(1, width - 1) :]
    while len(end) > 1 and cell_len(end) >= width:
        end = end[1:]
    return "…" + end


def indented(lines: Iterable[Line], prefix: str, style: Style | None = None) -> list[Line]:
    return [[Segment(prefix, style), *line] for line in lines]


def hanging(text: Text, width: int, prefix: str, style: Style) -> list[Line]:
    """Wrapped, with `prefix` before the first row and spaces before the others."""
    first, *rest = wrapped(text, width - len(prefix))
    return indented([first], prefix, style) + indented(rest, " " * len(prefix))


def filled(line: Line, width: int, style: Style) -> Line:
    """Cut or padded to the width, with `style` beneath its own."""
    return list(Segment.apply_style(Segment.adjust_line_length(line, width), style))


def columns(left: list[Line], right: list[Line], left_width: int, style: Style) -> list[Line]:
    blank: Line = []
    return [
        [*Segment.adjust_line_length(left_line, left_width), Segment(" │ ", style), *right_line]
        for left_line, right_line in zip_longest(left, right, fillvalue=blank)
    ]
