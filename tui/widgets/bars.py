"""The bars above and below the panes: status text, notices, and the footer of keys."""

from collections.abc import Callable

from rich.style import Style
from rich.text import Text
from textual.widget import Widget

from .. import actions
from ..actions import Action, Handlers
from ..appearance import Appearance
from ..keymap import display
from ..render.theme import RenderTheme

_ALWAYS_SHOWN = (actions.HELP, actions.BACK, actions.QUIT)
_GAP = "  "


class Bar(Widget):
    """A row of text that is drawn again for the current width on every refresh."""

    def __init__(self, appearance: Appearance, id: str, draw: Callable[[int, RenderTheme], Text]) -> None:
        super().__init__(id=id)
        self._appearance = appearance
        self._draw = draw
        self.auto_links = False

    def render(self) -> Text:
        # A widget has no size until the first layout.
        width = self.size.width or self._appearance.terminal_size().width - 2
        return self._draw(width, self._appearance.theme)


class Banner(Bar):
    """The notices below the status bar. The banner is hidden when there are none."""

    def __init__(self, appearance: Appearance, notices: Callable[[RenderTheme], list[Text]]) -> None:
        super().__init__(appearance, "banner", lambda _, theme: Text("\n").join(notices(theme)))
        self._notices = notices
        self._shown: list[str] | None = None

    def update(self) -> None:
        notices = [notice.plain for notice in self._notices(self._appearance.theme)]
        self.display = bool(notices)
        self.refresh(layout=notices != self._shown)
        self._shown = notices


class Footer(Bar):
    """The keys that work right now.

    Textual's footer would show only Textual's bindings, and mounts a widget for each key.
    """

    def __init__(self, appearance: Appearance, handlers: Callable[[], Handlers], typing: Callable[[], bool]) -> None:
        super().__init__(appearance, "keys", self._draw_keys)
        self._handlers = handlers
        self._typing = typing
        self._shown: list[tuple[Action, str]] = []

    def refresh_if_changed(self) -> None:
        if self._entries() != self._shown:
            self.refresh()

    def _entries(self) -> list[tuple[Action, str]]:
        """List each action that belongs in the footer, with the keys to show for it."""
        keymap, typing = self._appearance.keymap, self._typing()
        entries = []
        for action, handler in self._handlers().items():
            if not action.label or not handler.in_footer or handler.why_not:
                continue
            if keys := keymap.usable_keys(action, typing):
                opposite = keymap.keys(action.opposite)[:1] if action.opposite else ()
                entries.append((action, " ".join(map(display, [*opposite, keys[0]]))))
        return entries

    def _draw_keys(self, width: int, theme: RenderTheme) -> Text:
        """Draw as many entries as fit. Help, back and quit are never dropped."""
        self._shown = self._entries()
        optional: list[Text] = []
        always: list[Text] = []
        for action, keys in self._shown:
            text = Text.assemble((keys, theme.primary + theme.bold), f" {action.label}")
            text.stylize(clickable(f"screen.perform({action.id!r})"))
            (always if action in _ALWAYS_SHOWN else optional).append(text)
        while optional and sum(text.cell_len + len(_GAP) for text in optional + always) > width + len(_GAP):
            optional.pop()
        return Text(_GAP).join(optional + always)


def clickable(textual_action: str) -> Style:
    """Return a style that runs a Textual action when its text is clicked."""
    return Style.from_meta({"@click": textual_action})
