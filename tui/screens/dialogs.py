"""Small questions, and the help."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Button, Static

from ...core.text import one_line
from ..drawing import lines
from ..drawing.look import Look
from ..widgets.texts import Sheet
from ..widgets.writing import Field


def _box(title: str, subtitle: str = "") -> Vertical:
    box = Vertical(classes="dialog")
    box.border_title, box.border_subtitle = Content(one_line(title)), Content(subtitle)
    return box


class Dialog(ModalScreen[None]):
    CSS_PATH = "../../styles/dialogs.tcss"


class Confirm(Dialog):
    BINDINGS = [
        Binding("y,ctrl+s", "answer(True)", priority=True),
        Binding("escape,n,q", "answer(False)", priority=True),
        Binding("enter", "answer", priority=True),
        Binding("j,down,pagedown", "read(1)", priority=True),
        Binding("k,up,pageup", "read(-1)", priority=True),
    ]
    AUTO_FOCUS = "#yes"

    def __init__(self, title: str, text: Text, verb: str, then: Callable[[], object]) -> None:
        super().__init__()
        self._heading, self._text, self._verb, self._then = title, text, verb, then

    def compose(self) -> ComposeResult:
        with _box(self._heading):
            yield VerticalScroll(Static(self._text))
            with Horizontal(classes="buttons"):
                yield Button(f"{self._verb} (enter)", "primary", id="yes", compact=True)
                yield Button("Back (esc)", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.id == "yes")

    def action_answer(self, yes: bool | None = None) -> None:
        agreed = not (self.focused and self.focused.id == "no") if yes is None else yes
        if self.is_active:
            self.dismiss()
            if agreed:
                self._then()

    def action_read(self, step: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=3 * step, animate=False)


class Ask(Dialog):
    BINDINGS = [Binding("escape", "dismiss", priority=True), Binding("enter", "answer", priority=True)]

    def __init__(self, title: str, value: str, hint: str, then: Callable[[str], object]) -> None:
        super().__init__()
        self._heading, self._input, self._then = title, Field(hint, value), then

    def compose(self) -> ComposeResult:
        with _box(self._heading, "enter confirms · esc goes back"):
            yield self._input

    def on_mount(self) -> None:
        self.set_focus(self._input)

    def action_answer(self) -> None:
        if self._input.value.strip():
            self._then(self._input.value)  # if that is refused, the dialog stays, with what was typed
            if self.is_active:
                self.dismiss()


class Help(Dialog):
    BINDINGS = [Binding("escape,question_mark,q,f1", "dismiss", priority=True)]

    def __init__(self, keys: list[tuple[str, str, bool]]) -> None:
        super().__init__()
        self._keys = [*keys, ("^p", "Find any action by name", True)]

    def compose(self) -> ComposeResult:
        sheet = Sheet("help", "", self._paint)
        sheet.label("Keys", "(not now) · j k scroll · esc closes")
        yield sheet

    def _paint(self, width: int, look: Look) -> list[Strip]:
        rows = [
            lines.strip(
                lines.line(
                    (f"{keys:<12}", look.primary + look.bold if now else look.faint),
                    text if now else (f"({text})", look.faint),
                )
            )
            for keys, text, now in self._keys
        ]
        half = (len(rows) + 1) // 2
        return lines.columns(rows[:half], rows[half:], (width - 3) // 2, look.faint) if width > 130 else rows
