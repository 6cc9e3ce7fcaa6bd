"""Small questions, and the help."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Button, Input, Static

from ...core.text import one_line
from ..drawing import lines
from ..drawing.look import Look
from ..widgets.texts import Sheet
from ..widgets.writing import Field


def _box(title: str, subtitle: str = "") -> Vertical:
    box = Vertical(classes="dialog")
    box.border_title, box.border_subtitle = Content(one_line(title)), Content(subtitle)
    return box


class Confirm(ModalScreen[bool]):
    BINDINGS = [
        Binding("y,ctrl+s", "dismiss(True)", priority=True),
        Binding("escape,n,q", "dismiss(False)", priority=True),
    ]
    AUTO_FOCUS = "#yes"

    def __init__(self, title: str, text: Text, verb: str) -> None:
        super().__init__()
        self._heading, self._text, self._verb = title, text, verb

    def compose(self) -> ComposeResult:
        with _box(self._heading):
            yield VerticalScroll(Static(self._text))
            with Horizontal(classes="buttons"):
                yield Button(f"{self._verb} (enter)", "primary", id="yes", compact=True)
                yield Button("Back (esc)", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")


class Ask(ModalScreen[str | None]):
    BINDINGS = [Binding("escape", "dismiss(None)", priority=True)]

    def __init__(self, title: str, value: str, hint: str) -> None:
        super().__init__()
        self._heading, self._input = title, Field(hint, value)

    def compose(self) -> ComposeResult:
        with _box(self._heading, "enter confirms · esc goes back"):
            yield self._input

    def on_mount(self) -> None:
        self.set_focus(self._input)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.dismiss(event.value)


class Help(ModalScreen[None]):
    BINDINGS = [Binding("escape,question_mark,q,f1", "dismiss", priority=True)]

    def __init__(self, keys: list[tuple[str, str]]) -> None:
        super().__init__()
        self._keys = [*keys, ("^p", "Find any action by name")]

    def compose(self) -> ComposeResult:
        sheet = Sheet("help", "", self._paint)
        sheet.label("Keys", "j k scroll · esc closes")
        yield sheet

    def _paint(self, width: int, look: Look) -> list[Strip]:
        rows = [lines.strip(lines.line((f"{keys:<12}", look.primary + look.bold), text)) for keys, text in self._keys]
        half = (len(rows) + 1) // 2
        return lines.columns(rows[:half], rows[half:], (width - 3) // 2, look.faint) if width > 130 else rows
