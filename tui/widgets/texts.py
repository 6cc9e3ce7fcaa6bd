"""Panes of running text."""

from collections.abc import Callable

from ...core.model.session import Session
from ..appearance import Appearance
from ..render import messages
from ..render.lines import Line
from ..render.theme import RenderTheme
from .rows import Rows
from .viewport import Position

Block = Callable[[int, RenderTheme], list[Line]]  # draws itself at a width


class TextPane(Rows):
    """Blocks, one below the other."""

    def __init__(self, appearance: Appearance, id: str, title: str = "") -> None:
        super().__init__(appearance, id, title)
        self._blocks: tuple[Block, ...] = ()

    def show(self, *blocks: Block, from_top: bool = False) -> None:
        self._blocks = blocks
        if from_top:
            self.top = Position(0)
        self.redraw()

    @property
    def length(self) -> int:
        return len(self._blocks)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        return self._blocks[index](width, theme)


class Scratchpad(Rows):
    """A session's messages."""

    def __init__(self, appearance: Appearance, session: Session) -> None:
        super().__init__(appearance, "scratchpad", "Scratchpad")
        self._session = session
        self.top = Position(len(session.messages) - 1)

    def show(self, session: Session) -> None:
        """A new message comes into view, unless the person is reading further up."""
        if session == self._session:
            return
        if len(session.messages) > len(self._session.messages):
            self.has_news = not self.has_focus
            if not self.touched or self.at_end:
                self.top = Position(len(session.messages) - 1)
            else:
                self.set_titles(self.tab, "↓ new message")
        self._session = session
        self.redraw()

    def after_move(self) -> None:
        if self.in_view(self.length - 1):
            self.set_titles(self.tab)

    @property
    def length(self) -> int:
        return len(self._session.messages)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        session = self._session
        drawn = messages.message_lines(session, session.messages[index], width, theme)
        if index < self.length - 1:
            return [*drawn, []]
        return drawn + messages.rulings(session, width, theme)
