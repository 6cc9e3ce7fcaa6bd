"""Building blocks for drawing: make untrusted text harmless, and fit text to a width."""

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
    """Join untrusted text into one row, with its control characters and line breaks made visible."""
    text = Text()
    for part in parts:
        words, style = (part, None) if isinstance(part, str) else part
        text.append(one_line(words), style)
    return text


def prose(text: str, style: Style | str = "") -> Text:
    """Return untrusted text with its control characters made visible, and its line breaks kept."""
    return Text(inert(text).expandtabs(4), style)


def as_line(text: Text) -> Line:
    if text.spans:
        return list(text.render(_CONSOLE))
    # `Text.render` would drop the style of a text that has no spans.
    return [Segment(text.plain, _CONSOLE.get_style(text.style))]


def wrapped(text: Text, width: int) -> list[Line]:
    if text.cell_len <= width and "\n" not in text.plain:
        return [as_line(text)]
    return [as_line(part) for part in text.wrap(_CONSOLE, max(2, width), overflow="fold")]


def justified(left: Text, right: Text, width: int) -> Text:
    """Put two texts at opposite ends of a row. If they don't both fit, `left` is cut."""
    left = left.copy()
    left.truncate(max(1, width - right.cell_len - 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " ", right)


def justified_line(left: Text, right: Text, width: int) -> Line:
    return as_line(justified(left, right, width))


def dotted(parts: Iterable[Text], style: Style) -> Text:
    """Join texts with a dot between them."""
    return Text.assemble((" · ", style)).join(parts)


def path_end(path: str, width: int) -> str:
    """Shorten a path to the width by dropping its start, which says less than its end."""
    if cell_len(path) <= width:
        return path
    end = path[-max(1, width - 1) :]
    while len(end) > 1 and cell_len(end) >= width:
        end = end[1:]
    return "…" + end


def indented(lines: Iterable[Line], prefix: str, style: Style | None = None) -> list[Line]:
    return [[Segment(prefix, style), *line] for line in lines]


def hanging(text: Text, width: int, prefix: str, style: Style) -> list[Line]:
    """Wrap text with a hanging indent: `prefix` before the first row, and spaces before the others."""
    first, *rest = wrapped(text, width - len(prefix))
    return indented([first], prefix, style) + indented(rest, " " * len(prefix))


def filled(line: Line, width: int, style: Style) -> Line:
    """Cut or pad a line to the width, and apply `style` underneath the line's own styles."""
    return list(Segment.apply_style(Segment.adjust_line_length(line, width), style))


def columns(left: list[Line], right: list[Line], left_width: int, style: Style) -> list[Line]:
    blank: Line = []
    return [
        [*Segment.adjust_line_length(left_line, left_width), Segment(" │ ", style), *right_line]
        for left_line, right_line in zip_longest(left, right, fillvalue=blank)
    ]
