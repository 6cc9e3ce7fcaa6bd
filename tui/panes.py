"""A screen's panes: which one is current, and whether they stand side by side or behind tabs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rich.style import Style
from rich.text import Text
from textual.screen import Screen

from . import actions
from .actions import Handler, Handlers
from .appearance import Appearance
from .render.theme import RenderTheme
from .widgets.bars import Bar, clickable
from .widgets.rows import Rows

NARROW_BELOW = 110  # columns
_STACKED_BELOW = 230


class Panes:
    """It sets the screen's CSS classes `narrow`, `single` and `stacked`, and marks the current pane and its column."""

    def __init__(self, screen: Screen[Any], appearance: Appearance, listed: Callable[[], list[Rows]], tabbed: bool):
        self._screen, self._appearance, self._listed = screen, appearance, listed
        self._tabbed = tabbed
        self._zoomed = False
        self.on_fit: Callable[[], None] = lambda: None

    def handlers(self) -> Handlers:
        only_one = "This screen has only one pane." if len(self._listed()) < 2 else None
        return {
            actions.NEXT_PANE: Handler(partial(self._step, 1)),
            actions.PREVIOUS_PANE: Handler(partial(self._step, -1)),
            actions.ZOOM: Handler(self._zoom, only_one),
        }

    @property
    def narrow(self) -> bool:
        return self._appearance.terminal_size().width < NARROW_BELOW

    @property
    def one_at_a_time(self) -> bool:
        return self._zoomed or (self.narrow and self._tabbed)

    def is_in_sight(self, pane: Rows) -> bool:
        return not self.one_at_a_time or pane.has_class("current")

    def fit(self) -> None:
        self._screen.set_class(self.narrow, "narrow")
        self._screen.set_class(self.one_at_a_time, "single")
        self.on_fit()

    def stack(self, wanted: bool) -> None:
        """Put the first column above the other, unless the terminal is so wide that it has room as it is."""
        cramped = self._appearance.terminal_size().width < _STACKED_BELOW
        self._screen.set_class(wanted and cramped and not (self.narrow or self.one_at_a_time), "stacked")

    def show(self, pane: Rows) -> None:
        for other in self._listed():
            other.set_class(other is pane, "current")
        for column in self._screen.query(".column"):
            column.set_class(pane in column.children, "current")
        pane.has_unread = False
        self._screen.set_focus(pane, scroll_visible=False)
        self._screen.query(Bar).refresh()

    def follow_focus(self) -> None:
        """A click can move the focus too."""
        pane = self._screen.focused
        if isinstance(pane, Rows) and pane in self._listed() and not pane.has_class("current"):
            self.show(pane)

    def tab_bar(self) -> Bar:
        return Bar(self._appearance, "tabs", self._draw_tabs)

    def _draw_tabs(self, width: int, theme: RenderTheme) -> Text:
        tabs = []
        for number, pane in enumerate(self._listed()):
            style = theme.primary + Style(bold=True, reverse=True) if pane.has_class("current") else theme.muted
            title = f"{pane.tab} ●" if pane.has_unread else pane.tab
            tabs.append(Text.assemble((f" {title} ", style + clickable(f"screen.show_pane({number})"))))
        key = self._appearance.keymap.hint(actions.NEXT_PANE)
        return Text(" ").join([*tabs, Text(f" ⇥ {key}", theme.faint)])

    def _step(self, step: int) -> None:
        if panes := self._listed():
            current = next((number for number, pane in enumerate(panes) if pane.has_class("current")), 0)
            self.show(panes[(current + step) % len(panes)])
        elif step > 0:  # a form
            self._screen.focus_next()
        else:
            self._screen.focus_previous()

    def _zoom(self) -> None:
        self._zoomed = not self._zoomed
        self.fit()
