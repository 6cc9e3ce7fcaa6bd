"""Rows of text above and below the panes."""

from collections.abc import Callable
from typing import NamedTuple

from rich.style import Style
from rich.text import Text
from textual.widget import Widget

from .. import actions
from ..actions import Action, Handlers
from ..appearance import Appearance
from ..keymap import display
from ..render.theme import RenderTheme


class Bar(Widget):
    """Text that is made afresh, for the width at hand, whenever the bar is refreshed."""

    def __init__(self, appearance: Appearance, id: str, draw: Callable[[int, RenderTheme], Text]) -> None:
        super().__init__(id=id)
        self._appearance, self._draw = appearance, draw
        self.auto_links = False

    def render(self) -> Text:
        width = self.size.width or self._appearance.terminal_size().width - 2  # before the first layout
        return self._draw(width, self._appearance.theme)


class Banner(Bar):
    """Notices below the status bar. Without any, it takes no room."""

    def __init__(self, appearance: Appearance, notices: Callable[[RenderTheme], list[Text]]) -> None:
        super().__init__(appearance, "banner", lambda _, theme: Text("\n").join(notices(theme)))
        self._notices = notices
        self._shown: list[str] | None = None

    def update(self) -> None:
        notices = [notice.plain for notice in self._notices(self._appearance.theme)]
        self.display = bool(notices)
        self.refresh(layout=notices != self._shown)
        self._shown = notices


def clickable(textual_action: str) -> Style:
    return Style.from_meta({"@click": textual_action})


# The keys that apply now. Textual's footer shows only its own bindings, and mounts a widget for each.


_ALWAYS_SHOWN = (actions.HELP, actions.BACK, actions.QUIT)
_GAP = "  "


class _Entry(NamedTuple):
    action: Action
    keys: str


class Footer(Bar):
    def __init__(self, appearance: Appearance, handlers: Callable[[], Handlers], typing: Callable[[], bool]) -> None:
        super().__init__(appearance, "keys", self._draw_entries)
        self._handlers, self._typing = handlers, typing
        self._shown: list[_Entry] = []

    def refresh_if_changed(self) -> None:
        if self._entries() != self._shown:
            self.refresh()

    def _entries(self) -> list[_Entry]:
        keymap, typing = self._appearance.keymap, self._typing()
        entries = []
        for action, handler in self._handlers().items():
            belongs = action.label and handler.in_footer and not handler.why_not
            if belongs and (keys := keymap.usable_keys(action, typing)):
                opposite = keymap.keys(action.opposite)[:1] if action.opposite else ()
                entries.append(_Entry(action, " ".join(map(display, [*opposite, keys[0]]))))
        return entries

    def _draw_entries(self, width: int, theme: RenderTheme) -> Text:
        """Where they don't all fit, help and the way out stay."""
        self._shown = self._entries()
        optional: list[Text] = []
        always: list[Text] = []
        for action, keys in self._shown:
            text = Text.assemble((keys, theme.primary + theme.bold), f" {action.label}")
            text.stylize(clickable(f"screen.perform({action.id!r})"))
            (always if action in _ALWAYS_SHOWN else optional).append(text)
        while optional and sum(text.cell_len + len(_GAP) for text in optional + always) - len(_GAP) > width:
            optional.pop()
        return Text(_GAP).join(optional + always)
