"""Boxes to write in."""

import re
from collections.abc import Callable

from textual.events import Paste
from textual.widgets import Input, TextArea

from ...core.base.text import inert, one_line


class Field(Input):
    def __init__(
        self, hint: str, value: str = "", id: str | None = None, on_edit: Callable[[str], None] | None = None
    ) -> None:
        self._on_edit = None
        super().__init__(one_line(value), hint, id=id, compact=True)
        self.cursor_blink = False
        self._on_edit = on_edit

    def watch_value(self, before: str, after: str) -> None:
        """Unlike a message, this can't be overtaken by the key that closes the screen."""
        if self._on_edit and before != after:
            self._on_edit(after)

    def on_paste(self, event: Paste) -> None:
        event.text = one_line(" ".join(event.text.splitlines()))  # before Input keeps only its first line


class TextBox(TextArea):
    def __init__(self, id: str, placeholder: str) -> None:
        super().__init__(id=id, placeholder=placeholder, highlight_cursor_line=False)
        self.cursor_blink = False
        self._taken = ""  # its text when it was last filled, or its edit was taken

    def fill(self, text: str) -> None:
        """Show text that the person did not just type."""
        with self.prevent(TextArea.Changed):
            self.text = inert(text)
        self._taken = self.text
        self.move_cursor(self.document.end)

    def follow(self, text: str) -> None:
        """Show a change from elsewhere, unless a key has just been typed whose edit is yet to be taken."""
        has_an_untaken_edit = self.text != self._taken
        if not has_an_untaken_edit and self.text != inert(text):
            self.fill(text)

    def take_edit(self) -> tuple[str, str]:
        """Its text before and after what has been typed since the last call."""
        before, self._taken = self._taken, self.text
        return before, self.text

    def on_paste(self, event: Paste) -> None:
        event.text = inert(re.sub(r"\r\n?", "\n", event.text))  # before TextArea inserts it
