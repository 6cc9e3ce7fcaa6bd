"""Text inputs that make control characters harmless, whether they are loaded or pasted."""

import re
from collections.abc import Callable

from textual.events import Paste
from textual.widgets import Input, TextArea

from ...core.base.text import inert, one_line


class Field(Input):
    """A single-line input."""

    def __init__(
        self, hint: str, value: str = "", id: str | None = None, on_edit: Callable[[str], None] | None = None
    ) -> None:
        self._on_edit = None  # the initial value is not an edit
        super().__init__(one_line(value), hint, id=id, compact=True)
        self.cursor_blink = False
        self._on_edit = on_edit

    def watch_value(self, before: str, after: str) -> None:
        """Report an edit at once. A Textual message could arrive after the key that closes the screen."""
        if self._on_edit and before != after:
            self._on_edit(after)

    def on_paste(self, event: Paste) -> None:
        # Input would keep only the first line.
        event.text = one_line(" ".join(event.text.splitlines()))


class TextBox(TextArea):
    """A multi-line input that tells what the user typed apart from text that was loaded."""

    def __init__(self, id: str, placeholder: str) -> None:
        super().__init__(id=id, placeholder=placeholder, highlight_cursor_line=False)
        self.cursor_blink = False
        self._taken = ""  # the text at the last call of `fill` or `take_edit`

    def fill(self, text: str) -> None:
        """Replace the text, without reporting an edit."""
        with self.prevent(TextArea.Changed):
            self.text = inert(text)
        self._taken = self.text
        self.move_cursor(self.document.end)

    def follow(self, text: str) -> None:
        """Show a change that was made elsewhere, unless that would overwrite unsaved typing."""
        has_unsaved_typing = self.text != self._taken
        if not has_unsaved_typing and self.text != inert(text):
            self.fill(text)

    def take_edit(self) -> tuple[str, str]:
        """Return the text as it was at the last call, and as it is now."""
        before, self._taken = self._taken, self.text
        return before, self.text

    def on_paste(self, event: Paste) -> None:
        event.text = inert(re.sub(r"\r\n?", "\n", event.text))
