"""Panes of running text."""

from collections.abc import Callable

from textual.strip import Strip

from ...core.negotiation import wording
from ...core.negotiation.session import Session
from ..drawing import argument, lines
from ..drawing.look import Look
from .rows import Rows

Painter = Callable[[int, Look], list[Strip]]


class Sheet(Rows):
    """Whatever its painters draw, one below the other."""

    def __init__(self, id: str, title: str = "", *painters: Painter) -> None:
        super().__init__(id, title)
        self._painters = painters

    def show(self, *painters: Painter, rewind: bool = False) -> None:
        self._painters = painters
        self.top = (0, 0) if rewind else self.top
        self.redraw()

    @property
    def length(self) -> int:
        return len(self._painters)

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        return self._painters[index](width, look)


class Scratchpad(Rows):
    def __init__(self, session: Session) -> None:
        super().__init__("scratchpad", "Scratchpad")
        self._session = session
        self.top = len(session.messages) - 1, 0

    def show(self, session: Session) -> None:
        """A new message comes into view, unless the person is reading further up."""
        if len(session.messages) > len(self._session.messages):
            self.news = not self.has_focus
            if not self.touched or self.at_end:
                self.top = len(session.messages) - 1, 0
            else:
                self.label(self.tab, "↓ new message")
        self._session = session
        self.redraw()

    def moved(self) -> None:
        if self.window and self.window[-1][0][0] == self.length - 1:
            self.label(self.tab)

    @property
    def length(self) -> int:
        return len(self._session.messages)

    def draw(self, index: int, width: int, look: Look) -> list[Strip]:
        session = self._session
        drawn = argument.message(session, session.messages[index], width, look)
        if index < self.length - 1:
            return [*drawn, lines.BLANK]
        for finding in session.findings:
            for ruling in wording.rulings(session, finding):
                drawn += lines.wrapped(lines.prose(f"§ {finding.id}. {ruling}", look.warning), width)
        return drawn
