"""Rows of text above and below the panes."""

from collections.abc import Callable

from rich.style import Style
from rich.text import Text
from textual.widget import Widget

from ..appearance import Appearance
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
