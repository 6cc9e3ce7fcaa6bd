"""The base of every pane: a long list of items, of which only those in view are ever drawn.

An item may wrap to any number of lines, so a position is an item and a line of it, never a line of the whole.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ...core.text import one_line
from ..drawing.lines import BLANK, filled
from ..drawing.look import Look

if TYPE_CHECKING:
    from ..app import NegotiatorApp

Position = tuple[int, int]
_KEPT = 600
_MARGIN = 3


class Rows(Widget, can_focus=True):
    BINDINGS = [
        Binding("j,down", "move(1)", tooltip="Down a line", show=False, priority=True),
        Binding("k,up", "move(-1)", tooltip="Up a line", show=False, priority=True),
        Binding("ctrl+d", "page(0.5)", tooltip="Down half a page", show=False, priority=True),
        Binding("ctrl+u", "page(-0.5)", tooltip="Up half a page", show=False, priority=True),
        Binding("pagedown,space", "page(1)", tooltip="Down a page", show=False, priority=True),
        Binding("pageup", "page(-1)", tooltip="Up a page", show=False, priority=True),
        Binding("g,home", "edge(-1)", tooltip="To the top", show=False, priority=True),
        Binding("G,end", "edge(1)", tooltip="To the bottom", show=False, priority=True),
    ]
    cursor_kind: Literal["line", "item"] | None = None
    app: "NegotiatorApp"

    class Moved(Message):
        """The person put the cursor on another item, or chose the one that it is on."""

        def __init__(self, rows: "Rows", chosen: bool = False) -> None:
            super().__init__()
            self.rows, self.chosen = rows, chosen

    def __init__(self, id: str, title: str = "") -> None:
        super().__init__(id=id)
        self.top: Position = (0, 0)
        self.cursor: Position = (0, 0)
        self.touched = False  # the person has scrolled it
        self.tab = title
        self.news = False  # its tab points out that it has something unread
        self._drawn: dict[int, list[Strip]] = {}
        self._drawn_for: tuple[int, Look] | None = None
        self._window: list[tuple[Position, Strip]] | None = None
        self._bar: list[Segment] = []
        self._labels = ("", "")
        self.label(title)

    @property
    def length(self) -> int:
        raise NotImplementedError

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        raise NotImplementedError

    def marks(self, look: Look) -> Iterable[tuple[int, Style]]:
        """The items to point out on the scrollbar."""
        return ()

    def moved(self) -> None:
        """Called when the cursor or the view has moved, for whatever reason."""

    def label(self, title: str, subtitle: str = "") -> None:
        if self._labels != (title, subtitle):
            self._labels = title, subtitle
            self.border_title, self.border_subtitle = Content(one_line(title)), Content(one_line(subtitle))

    def redraw(self) -> None:
        self._drawn.clear()
        self._repaint()

    def _repaint(self) -> None:
        self._window = None
        self.refresh()

    @property
    def _width(self) -> int:
        return max(20, (self.size.width or self.app.size.width - 2) - 2)  # less the cursor's and the bar's columns

    @property
    def _height(self) -> int:
        return self.size.height or self.app.size.height // 2

    def _base(self, look: Look) -> Style:
        return Style(color=look.plain.color) if self.cursor_kind == "item" else look.plain

    def _lines(self, index: int) -> list[Strip]:
        if (drawn := self._drawn.get(index)) is None:
            look, width = self.app.look, self._width
            self._drawn_for = width, look
            drawn = [filled(it, width, self._base(look)).simplify() for it in self.draw(index, width, look) or [BLANK]]
            if len(self._drawn) > _KEPT:
                del self._drawn[next(iter(self._drawn))]
            self._drawn[index] = drawn
        return drawn

    def _step(self, position: Position, lines: int) -> Position:
        """A position so many lines further, as far as there are any."""
        if not self.length:
            return 0, 0
        index = min(position[0], self.length - 1)
        offset = min(position[1], len(self._lines(index)) - 1) + lines
        while offset < 0 and index > 0:
            index -= 1
            offset += len(self._lines(index))
        while offset >= len(self._lines(index)) and index < self.length - 1:
            offset -= len(self._lines(index))
            index += 1
        return index, max(0, min(offset, len(self._lines(index)) - 1))

    def _from(self, top: Position) -> list[tuple[Position, Strip]]:
        found: list[tuple[Position, Strip]] = []
        (index, offset), height, length = top, self._height, self.length
        while len(found) < height and index < length:
            part = self._lines(index)[offset : offset + height - len(found)]
            found += [((index, at), it) for at, it in enumerate(part, offset)]
            index, offset = index + 1, 0
        return found

    @property
    def window(self) -> list[tuple[Position, Strip]]:
        """The lines in view. `top` is pulled back where it would leave the end of the pane empty."""
        if self._drawn_for != (self._width, self.app.look):
            self._drawn.clear()
            self._window = None
        if self._window is None or len(self._bar) != self._height:
            self.cursor = self._step(self.cursor, 0)
            self._window = self._from(self._step(self.top, 0))
            if self._window and (missing := self._height - len(self._window)):
                self._window = self._from(self._step(self._window[0][0], -missing))
            self._bar = self._scrollbar([position for position, _ in self._window])
        return self._window

    @property
    def at_end(self) -> bool:
        return not self.window or self._step(self.window[-1][0], 1) == self.window[-1][0]

    def _scrollbar(self, shown: list[Position]) -> list[Segment]:
        look, height = self.app.look, self._height
        bar = [Segment(" ", look.plain)] * height
        if shown and (shown[0] != (0, 0) or self._step(shown[-1], 1) != shown[-1]):
            ends = ((shown[0][0], shown[0][1]), (shown[-1][0], shown[-1][1] + 1))
            first, last = ((index + at / len(self._lines(index))) / self.length * height for index, at in ends)
            for y in range(int(first), min(height, max(int(first) + 1, round(last)))):
                bar[y] = Segment("▐", look.plain + look.faint)
            for index, style in self.marks(look):
                bar[min(height - 1, index * height // self.length)] = Segment("•", look.plain + style)
        return bar

    def render_line(self, y: int) -> Strip:
        window, look = self.window if y == 0 or self._window is None else self._window, self.app.look
        if y >= len(window):
            return Strip.blank(self.size.width, look.plain)
        position, content = window[y]
        here = (
            position[0] == self.cursor[0]
            if self.cursor_kind == "item"
            else self.cursor_kind and position == self.cursor
        )
        pointer = (
            Segment("▌", look.plain + (look.primary if self.has_focus else look.faint))
            if here
            else Segment(" ", look.plain)
        )
        if self.cursor_kind == "item":
            content = content.apply_style(look.plain + (look.selected if here else None))
        return Strip([pointer, *content, self._bar[y]], content.cell_length + 2)

    def on_resize(self) -> None:
        self._window = None
        if self.cursor_kind and self.touched:
            self._follow_cursor()

    def _follow_cursor(self) -> None:
        top, height = self.window[0][0] if self.window else (0, 0), self._height
        margin = min(_MARGIN, (height - 1) // 2) if self.cursor_kind == "line" else 0
        last = self.cursor if self.cursor_kind == "line" else self._step((self.cursor[0], 10**9), 0)
        self.top = min(self._step(self.cursor, -margin), max(top, self._step(last, margin + 1 - height)))
        self._repaint()

    def go(self, index: int, above: int | None = None) -> None:
        """Put the cursor on an item: with so many lines above it, or else by scrolling as little as will do."""
        self.cursor, self.touched = (max(0, min(index, self.length - 1)), 0), True
        if above is None:
            self._follow_cursor()
        else:
            self.top = self._step(self.cursor, -above)
            self._repaint()
        self.moved()

    def _shift(self, view: int, cursor: Position) -> None:
        before, self.touched = self.cursor[0], True
        if view and self.window:
            self.top = self._step(self.window[0][0], view)
            self._repaint()
        if self.cursor_kind:
            self.cursor = (cursor[0], 0) if self.cursor_kind == "item" else cursor
            self._follow_cursor()
            if self.cursor[0] != before:
                self.post_message(self.Moved(self))
        self.moved()

    def action_move(self, lines: int) -> None:
        start = (self.cursor[0], 10**9 if lines > 0 else 0) if self.cursor_kind == "item" else self.cursor
        self._shift(0 if self.cursor_kind else lines, self._step(start, lines))

    def action_page(self, pages: float) -> None:
        self._scroll_by(int(pages * max(2, self._height - 1)))

    def _scroll_by(self, lines: int) -> None:
        self._shift(lines, self._step(self.cursor, lines))

    def action_edge(self, direction: int) -> None:
        self._jump((0, 0) if direction < 0 else (self.length, 10**9))

    def _jump(self, position: Position) -> None:
        self.top = self._step(position, 0)
        self._repaint()
        self._shift(0, self.top)

    def _on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._scroll_by(1 if self.cursor_kind == "item" else 3)

    def _on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._scroll_by(-1 if self.cursor_kind == "item" else -3)

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is None or at.y >= len(self.window):
            return
        if at.x == self.size.width - 1:
            self._jump((self.length * at.y // max(1, self._height - 1), 0))
        elif self.cursor_kind:
            index, offset = self.window[at.y][0]
            self.cursor, self.touched = (index, offset if self.cursor_kind == "line" else 0), True
            self._repaint()
            self.moved()
            self.post_message(self.Moved(self, chosen=event.chain > 1))


class Listing(Rows):
    """Rows of which one is selected."""

    BINDINGS = [Binding("enter", "choose", tooltip="Go to the selected row", show=False, priority=True)]
    cursor_kind: Literal["item"] | None = "item"

    def action_choose(self) -> None:
        self.post_message(self.Moved(self, chosen=True))
