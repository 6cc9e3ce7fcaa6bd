"""The top of a session's screens: the status bar, and the notices below it."""

from collections.abc import Callable

from rich.text import Text
from textual.widget import Widget

from ..appearance import Appearance
from ..models.session import SessionModel
from ..render import status
from ..render.theme import RenderTheme
from ..widgets.bars import Banner, Bar


class Header:
    def __init__(self, appearance: Appearance, model: SessionModel, notices: Callable[[RenderTheme], list[Text]]):
        self._banner = Banner(appearance, notices)
        status_bar = Bar(appearance, "status", lambda width, theme: status.session_bar(model.view, width, theme))
        self.widgets: list[Widget] = [status_bar, self._banner]

    def update(self) -> None:
        self._banner.update()
