"""The base class of every pane: a scrolling list of items, with a cursor and a scrollbar.

Only the items in view are ever drawn. An item may wrap to any number of lines, so a position is an
item and a line within that item. Textual's scroll views need the total height instead, which would
mean wrapping every item first.
"""

from collections.abc import Callable, Iterable, Sequence, Sized
from functools import partial
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar, runtime_checkable

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from ...core.base.text import one_line
from .. import actions
from ..actions import Handler, Handlers
from ..appearance import Appearance
from ..render.lines import Line, RenderTheme, filled

Entry = TypeVar("Entry")

BORDER_LINES = 2  # what a pane's border adds to its height

_PAGES_CACHED = 3
_CURSOR_MARGIN = 3  # lines kept in view above and below the cursor
_LAST_LINE = 10**9  # stands for an item's last line, however many lines the item has


class Position(NamedTuple):
    item: int
    line: int = 0


class CursorMove(NamedTuple):
    """The user moved the cursor to another item, or chose the item under the cursor."""

    rows: "Rows"
    chosen: bool


@runtime_checkable
class CursorListener(Protocol):
    """A screen that wants to know when the user moves the cursor in one of its panes."""

    def cursor_moved(self, move: CursorMove) -> None: ...


class Rows(Widget, can_focus=True):
    """A scrolling pane. A subclass implements `length` and `draw`."""

    # The cursor is on one line, or on a whole item. None means that the pane only scrolls.
    cursor_kind: Literal["line", "item"] | None = None

    def __init__(self, appearance: Appearance, id: str, title: str = "") -> None:
        super().__init__(id=id)
        self.appearance = appearance
        self.top = self.cursor = Position(0)
        self.touched = False  # the user has scrolled, or moved the cursor
        self.marks_cursor = True
        self.tab = title  # the label of the pane's tab
        self.has_unread = False
        self._ruler = Ruler(lambda: self.length, self._strips, self.nearest_shown)
        self._drawn: dict[int, list[Strip]] = {}
        self._drawn_for: tuple[int, RenderTheme] | None = None
        self._window: list[tuple[Position, Strip]] | None = None
        self._scrollbar: list[Segment] = []
        self._titles = ("", "")
        self.set_titles(title)

    @property
    def length(self) -> int:
        """Return the number of items."""
        raise NotImplementedError

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        """Return the lines of one item."""
        raise NotImplementedError

    def nearest_shown(self, index: int, step: int) -> int:
        """Return the nearest item that is not hidden, searching in the direction of `step`."""
        return index

    def scrollbar_marks(self, theme: RenderTheme) -> Iterable[tuple[int, Style]]:
        """Return the index and style of each item that gets a dot on the scrollbar."""
        return ()

    def cursor_line_matters(self, index: int) -> bool:
        """Tell whether the screen must hear of moves within an item, as when a line and its thread offer other keys."""
        return False

    def after_move(self) -> None:
        """React to any movement of the cursor or the view."""

    def handlers(self) -> Handlers:
        return {
            actions.LINE_DOWN: Handler(partial(self._move, 1)),
            actions.LINE_UP: Handler(partial(self._move, -1)),
            actions.HALF_PAGE_DOWN: Handler(partial(self._turn_pages, 0.5)),
            actions.HALF_PAGE_UP: Handler(partial(self._turn_pages, -0.5)),
            actions.PAGE_DOWN: Handler(partial(self._turn_pages, 1)),
            actions.PAGE_UP: Handler(partial(self._turn_pages, -1)),
            actions.TOP: Handler(partial(self._jump, Position(0))),
            actions.BOTTOM: Handler(partial(self._jump, Position(self.length, _LAST_LINE))),
        }

    def set_titles(self, title: str, subtitle: str = "") -> None:
        if self._titles != (title, subtitle):
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = Content(one_line(title)), Content(one_line(subtitle))

    # Drawing

    def redraw(self) -> None:
        """Discard the cached lines, because the items have changed."""
        self._drawn.clear()
        self._repaint()

    def _repaint(self) -> None:
        self._window = None
        self.refresh()

    @property
    def item_width(self) -> int:
        # A widget has no size until the first layout.
        width = self.size.width or self.appearance.terminal_size().width - 2
        return max(20, width - 2)  # the cursor and the scrollbar take a column each

    @property
    def lines_in_view(self) -> int:
        return self.size.height or self.appearance.terminal_size().height // 2

    def height_of(self, index: int) -> int:
        return len(self._strips(index))

    def _strips(self, index: int) -> list[Strip]:
        if index not in self._drawn:
            width, theme = self._drawn_for = self.item_width, self.appearance.theme
            # Selectable items get their background in `render_line`, which knows the selection.
            base = Style(color=theme.plain.color) if self.cursor_kind == "item" else theme.plain
            lines = self.draw(index, width, theme) or [[]]
            if len(self._drawn) > _PAGES_CACHED * self.lines_in_view:
                del self._drawn[next(iter(self._drawn))]
            self._drawn[index] = [Strip(Segment.simplify(filled(line, width, base)), width) for line in lines]
        return self._drawn[index]

    @property
    def window(self) -> list[tuple[Position, Strip]]:
        """Return the lines that are in view, each with its position."""
        if self._drawn_for != (self.item_width, self.appearance.theme):
            self._drawn.clear()
            self._window = None
        if self._window is None or len(self._scrollbar) != self.lines_in_view:
            self.cursor = self._ruler.step(self.cursor)
            positions = self._ruler.window(self.top, self.lines_in_view)
            self._window = [(position, self._strips(position.item)[position.line]) for position in positions]
            self._scrollbar = self._draw_scrollbar(positions)
        return self._window

    @property
    def first_in_view(self) -> Position:
        return self.window[0][0] if self.window else Position(0)

    @property
    def at_end(self) -> bool:
        return not self.window or self._ruler.is_last(self.window[-1][0])

    def in_view(self, index: int) -> bool:
        return any(position.item == index for position, _ in self.window)

    def _draw_scrollbar(self, shown: list[Position]) -> list[Segment]:
        theme, height = self.appearance.theme, self.lines_in_view
        bar = [Segment(" ", theme.plain)] * height
        if not shown or (shown[0] == Position(0) and self._ruler.is_last(shown[-1])):
            return bar
        end = Position(shown[-1].item, shown[-1].line + 1)
        start = int(self._ruler.fraction_above(shown[0]) * height)
        stop = round(self._ruler.fraction_above(end) * height)
        for y in range(start, min(height, max(start + 1, stop))):
            bar[y] = Segment("▐", theme.plain + theme.faint)
        for index, style in self.scrollbar_marks(theme):
            bar[min(height - 1, index * height // self.length)] = Segment("•", theme.plain + style)
        return bar

    def render_line(self, y: int) -> Strip:
        # Checking that the window is fresh costs too much to do for every line.
        window = self.window if y == 0 or self._window is None else self._window
        theme = self.appearance.theme
        if y >= len(window):
            return Strip.blank(self.size.width, theme.plain)
        position, content = window[y]
        if self.cursor_kind == "item":
            at_cursor = self.marks_cursor and position.item == self.cursor.item
            content = content.apply_style(theme.plain + theme.selected if at_cursor else theme.plain)
        else:
            at_cursor = self.cursor_kind == "line" and position == self.cursor
        line = Strip([Segment(" ", theme.plain), *content, self._scrollbar[y]], content.cell_length + 2)
        if not at_cursor:
            return line
        colour = theme.primary if self.has_focus else theme.faint
        pointer = Strip([Segment("▌", theme.plain + colour)], 1)
        column = self.pointer_column
        return Strip.join([line.crop(0, column), pointer, line.crop(column + 1)])

    @property
    def pointer_column(self) -> int:
        """Return the column in which the cursor is drawn."""
        return 0

    # Moving

    def go(self, index: int, lines_above: int | None = None) -> None:
        """Put the cursor on an item, `lines_above` lines from the top or with the least scrolling."""
        self.cursor = Position(max(0, min(index, self.length - 1)))
        self.touched = True
        if lines_above is None:
            self._scroll_to_cursor()
        else:
            self.top = self._ruler.step(self.cursor, -lines_above)
            self._repaint()
        self.after_move()

    def _scroll_to_cursor(self) -> None:
        top, height = self.first_in_view, self.lines_in_view
        if self.cursor_kind == "line":
            margin, cursor_end = min(_CURSOR_MARGIN, (height - 1) // 2), self.cursor
        else:
            margin, cursor_end = 0, self._ruler.step(Position(self.cursor.item, _LAST_LINE))
        earliest_top = self._ruler.step(cursor_end, margin + 1 - height)
        latest_top = self._ruler.step(self.cursor, -margin)
        self.top = min(latest_top, max(top, earliest_top))
        self._repaint()

    def _shift(self, view_by: int, cursor_to: Position) -> None:
        """Scroll the view and move the cursor, as the user asked."""
        before = self.cursor
        self.touched = True
        if view_by:
            self.top = self._ruler.step(self.first_in_view, view_by)
            self._repaint()
        if self.cursor_kind:
            self.cursor = Position(cursor_to.item) if self.cursor_kind == "item" else cursor_to
            self._scroll_to_cursor()
        self.after_move()
        if self.cursor.item != before.item or (self.cursor != before and self.cursor_line_matters(before.item)):
            self.report_move()

    def report_move(self, chosen: bool = False) -> None:
        """Tell the screen that the cursor has moved.

        A Textual message could arrive after the next key, which would then act on the wrong item.
        """
        if isinstance(self.screen, CursorListener):
            self.screen.cursor_moved(CursorMove(self, chosen))

    def _move(self, lines: int) -> None:
        start = self.cursor
        if self.cursor_kind == "item" and lines > 0:
            start = Position(start.item, _LAST_LINE)
        self._shift(0 if self.cursor_kind else lines, self._ruler.step(start, lines))

    def _turn_pages(self, pages: float) -> None:
        self._scroll_by(int(pages * max(2, self.lines_in_view - 1)))

    def _scroll_by(self, lines: int) -> None:
        self._shift(lines, self._ruler.step(self.cursor, lines))

    def _jump(self, position: Position) -> None:
        self.top = self._ruler.step(position)
        self._repaint()
        self._shift(0, self.top)

    def on_resize(self) -> None:
        self._window = None
        if self.cursor_kind and self.touched:
            self._scroll_to_cursor()

    def _on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._scroll_by(1 if self.cursor_kind == "item" else 3)

    def _on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._scroll_by(-1 if self.cursor_kind == "item" else -3)

    def clicked_position(self, event: events.Click) -> Position | None:
        """Return the position that was clicked, or None for the border, the scrollbar or empty space."""
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self.window) or offset.x >= self.size.width - 1:
            return None
        return self.window[offset.y][0]

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y < len(self.window) and offset.x == self.size.width - 1:  # the scrollbar
            self._jump(Position(self.length * offset.y // max(1, self.lines_in_view - 1)))
        elif self.cursor_kind and (clicked := self.clicked_position(event)):
            self.cursor = clicked if self.cursor_kind == "line" else Position(clicked.item)
            self.touched = True
            self._repaint()
            self.after_move()
            self.report_move(chosen=event.chain > 1)


class Listing(Rows, Generic[Entry]):
    """A pane in which one of the `listed` entries is selected. If there are none, it draws one placeholder."""

    cursor_kind: Literal["item"] | None = "item"
    listed: Sequence[Entry] = ()

    @property
    def length(self) -> int:
        return len(self.listed) or 1

    @property
    def selected(self) -> Entry | None:
        return self.listed[self.cursor.item] if self.cursor.item < len(self.listed) else None

    def handlers(self) -> Handlers:
        return {actions.CHOOSE: Handler(partial(self.report_move, chosen=True))} | super().handlers()


class Ruler:
    """Line arithmetic over items of different heights. It measures only the items that it crosses.

    >>> items = ["a", "bcd", "ef"]  # one, three and two lines high
    >>> ruler = Ruler(lambda: len(items), items.__getitem__)
    >>> ruler.step(Position(0), 4), ruler.step(Position(2), -1), ruler.step(Position(1), 99)
    (Position(item=2, line=0), Position(item=1, line=2), Position(item=2, line=1))
    >>> [tuple(position) for position in ruler.window(Position(2), height=3)]
    [(1, 2), (2, 0), (2, 1)]
    """

    def __init__(
        self,
        count: Callable[[], int],
        lines_of: Callable[[int], Sized],
        nearest_shown: Callable[[int, int], int] = lambda item, step: item,
    ) -> None:
        """Take `nearest_shown` to skip hidden items. The first and last item are never hidden."""
        self._count, self._lines_of, self._nearest_shown = count, lines_of, nearest_shown

    def _height(self, item: int) -> int:
        return len(self._lines_of(item))

    def step(self, start: Position, lines: int = 0) -> Position:
        """Return the position `lines` below `start`, stopping at either end of the list."""
        last_item = self._count() - 1
        if last_item < 0:
            return Position(0)
        item = self._nearest_shown(min(start.item, last_item), -1)
        line = min(start.line, self._height(item) - 1) + lines
        while line < 0 and item > 0:
            item = self._nearest_shown(item - 1, -1)
            line += self._height(item)
        while line >= self._height(item) and item < last_item:
            line -= self._height(item)
            item = self._nearest_shown(item + 1, 1)
        return Position(item, max(0, min(line, self._height(item) - 1)))

    def is_last(self, position: Position) -> bool:
        return self.step(position, 1) == position

    def window(self, top: Position, height: int) -> list[Position]:
        """Return the positions in view, starting above `top` if the pane would not be full."""
        positions = self._positions_from(self.step(top), height)
        if positions and len(positions) < height:
            return self._positions_from(self.step(positions[0], len(positions) - height), height)
        return positions

    def _positions_from(self, start: Position, limit: int) -> list[Position]:
        positions: list[Position] = []
        item, first_line = start
        while len(positions) < limit and item < self._count():
            item = self._nearest_shown(item, 1)
            stop = min(self._height(item), first_line + limit - len(positions))
            positions += [Position(item, line) for line in range(first_line, stop)]
            item, first_line = item + 1, 0
        return positions

    def fraction_above(self, position: Position) -> float:
        """Estimate how much of the list is above a position, counting all items as equally tall."""
        return (position.item + position.line / self._height(position.item)) / self._count()
