"""Boxes to write in."""

import re

from textual.events import Paste
from textual.widgets import Input, TextArea

from ...core.base.text import inert, one_line


class Field(Input):
    def __init__(self, hint: str, value: str = "", id: str | None = None) -> None:
        super().__init__(one_line(value), hint, id=id, compact=True)
        self.cursor_blink = False

    def on_paste(self, event: Paste) -> None:
        event.text = one_line(" ".join(event.text.splitlines()))  # before Input keeps only its first line


class Writing(TextArea):
    def __init__(self, id: str, placeholder: str) -> None:
        super().__init__(id=id, placeholder=placeholder, highlight_cursor_line=False)
        self.cursor_blink = False

    def fill(self, text: str) -> None:
        """Show text that the person did not just type."""
        with self.prevent(TextArea.Changed):
            self.text = inert(text)
        self.move_cursor(self.document.end)

    def on_paste(self, event: Paste) -> None:
        event.text = inert(re.sub(r"\r\n?", "\n", event.text))  # before TextArea inserts it
