"""Building blocks for drawing: make untrusted text harmless, fit text to a width, and choose its style."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.color import Color, blend_rgb
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ...core.base.text import inert, one_line
from ...core.diff.patch import RowKind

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


def clipped_line(text: Text, width: int) -> Line:
    return justified_line(text, Text(), width)


def radio_buttons(choices: Iterable[str], chosen: str, theme: "RenderTheme") -> Text:
    return Text("  ").join(
        inline((f"◉ {choice}", theme.accent) if choice == chosen else (f"○ {choice}", theme.muted))
        for choice in choices
    )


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


# Styles


class BaseColours(NamedTuple):
    background: Color
    foreground: Color
    primary: Color
    secondary: Color
    success: Color
    error: Color
    warning: Color


Tints = Literal["any", "256", "none"]  # the backgrounds that the terminal can show

# With only 256 colours, a faint tint would round to black or white, so these backgrounds are fixed.
# Each pair is for a changed row and for a changed word.
_ON_DARK = {RowKind.ADDED: ("#005f00", "#008700"), RowKind.REMOVED: ("#5f0000", "#870000")}
_ON_LIGHT = {RowKind.ADDED: ("#d7ffd7", "#afffaf"), RowKind.REMOVED: ("#ffd7d7", "#ffafaf")}


class RenderTheme:
    """Every style that the dashboard draws with, derived from a few base colours."""

    def __init__(self, colours: BaseColours, tints: Tints = "any", detailed: bool = True) -> None:
        self._colours, self._tints = colours, tints
        # The first paint is not detailed: it skips syntax colours and Markdown to appear sooner.
        self.detailed = detailed

        self.plain = Style(color=colours.foreground, bgcolor=colours.background)
        self.bold = Style(bold=True)
        self.muted, self.faint = self._faded(0.68), self._faded(0.45)
        self.primary, self.secondary = Style(color=colours.primary), Style(color=colours.secondary)
        self.accent = self.primary + self.bold
        self.good, self.bad = Style(color=colours.success), Style(color=colours.error)
        self.warning = Style(color=colours.warning)

        added, removed = RowKind.ADDED, RowKind.REMOVED
        self.changed_row = {added: self._tint(colours.success, 0.12), removed: self._tint(colours.error, 0.13)}
        self.changed_word = {
            added: self._tint(colours.success, 0.3, fallback="bold underline"),
            removed: self._tint(colours.error, 0.3, fallback="bold underline"),
        }
        self.changed_gutter = self.faint
        if tints == "256":  # these backgrounds are stronger, so their text needs more contrast
            self.changed_gutter = self._faded(0.85)
            is_dark = _lightness(colours.background) < _lightness(colours.foreground)
            for kind, (row, word) in (_ON_DARK if is_dark else _ON_LIGHT).items():
                self.changed_row[kind] = Style(bgcolor=row)
                self.changed_word[kind] = Style(color="#ffffff" if is_dark else None, bgcolor=word)
        self.sign = {added: self.good, removed: self.bad}
        self.card, self.band = self._tint(colours.foreground, 0.05), self._tint(colours.foreground, 0.12)
        self.hunk = self._tint(colours.primary, 0.08)
        self.selected = self._tint(colours.primary, 0.22, fallback="bold")
        self.match = self.warning + Style(reverse=True)

        self.severity = {"blocker": self.bad + self.bold, "major": self.bad, "minor": self.warning, "nit": self.muted}
        self.role = {"proposer": self.primary, "reviewer": self.secondary}
        self.turn = {"running": self.secondary, "succeeded": self.good, "failed": self.bad, "cancelled": self.bad}
        self.status = {
            "agreed": self.good,
            "advised": self.primary,
            "deadlocked": self.bad,
            "awaiting_proposer": self.warning,
            "awaiting_reviewer": self.secondary,
            "closed": self.muted,
        }

    def _over_background(self, colour: Color, strength: float) -> Color:
        background = self._colours.background.get_truecolor()
        blend = Color.from_triplet(blend_rgb(background, colour.get_truecolor(), strength))
        return grey(blend) if self._tints == "256" else blend

    def _tint(self, colour: Color, strength: float, fallback: str = "none") -> Style:
        if self._tints == "none":
            return Style.parse(fallback)
        return Style(bgcolor=self._over_background(colour, strength))

    def _faded(self, strength: float) -> Style:
        if self._tints == "none":
            return Style(dim=True)
        return Style(color=self._over_background(self._colours.foreground, strength))


def _lightness(colour: Color) -> int:
    return sum(colour.get_truecolor()) // 3


def grey(colour: Color) -> Color:
    """Return the grey of the same lightness. Among 256 colours, only the greys have fine steps."""
    lightness = _lightness(colour)
    return Color.from_rgb(lightness, lightness, lightness)


def separated(blocks: Iterable[list[Line]]) -> list[Line]:
    """Join blocks of lines, with a blank line between them. Empty blocks are left out."""
    joined: list[Line] = []
    for block in blocks:
        if joined and block:
            joined.append([])
        joined += block
    return joined
