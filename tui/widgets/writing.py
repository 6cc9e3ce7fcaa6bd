"""Boxes to write in."""

import re

from textual.binding import Binding
from textual.events import Paste
from textual.widgets import Input, TextArea

from ...core.text import inert, one_line
from .. import editor

_UNNAMED = ("slash", "plus")  # keys that Textual does not know to be text, and would give to the screen


class Field(Input):
    def __init__(self, hint: str, value: str = "", id: str | None = None) -> None:
        super().__init__(one_line(value), hint, id=id, compact=True)
        self.cursor_blink = False

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return key in _UNNAMED or super().check_consume_key(key, character)

    def on_paste(self, event: Paste) -> None:
        event.text = one_line(" ".join(event.text.splitlines()))  # before Input keeps only its first line


class Writing(TextArea):
    BINDINGS = [
        Binding("enter,escape", "screen.done_writing", "done", tooltip="Stop writing", priority=True),
        Binding("ctrl+j", "newline", "new line", tooltip="Start a new line"),
        Binding("ctrl+g", "external", "$EDITOR", tooltip="Write this in $EDITOR"),
    ]

    def __init__(self, id: str, placeholder: str) -> None:
        super().__init__(id=id, placeholder=placeholder, highlight_cursor_line=False)
        self.cursor_blink = False

    def fill(self, text: str) -> None:
        """Show text that the person did not just type."""
        with self.prevent(TextArea.Changed):
            self.text = inert(text)
        self.move_cursor(self.document.end)

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        return key in _UNNAMED or super().check_consume_key(key, character)

    def on_paste(self, event: Paste) -> None:
        event.text = inert(re.sub(r"\r\n?", "\n", event.text))  # before TextArea inserts it

    def action_newline(self) -> None:
        self.insert("\n")

    def action_external(self) -> None:
        self.text = inert(editor.edit_text(self.app, self.text).removesuffix("\n"))
        self.move_cursor(self.document.end)
