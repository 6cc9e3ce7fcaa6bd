"""Small questions. Their few keys are fixed."""

from collections.abc import Awaitable, Callable

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from ..core.base.text import one_line
from .appearance import Appearance
from .render import lines
from .render.moves import Prompt
from .widgets.inputs import Field


def dialog_box(title: str, subtitle: str = "") -> Vertical:
    box = Vertical(classes="dialog")
    box.border_title, box.border_subtitle = Content(one_line(title)), Content(subtitle)
    return box


class Dialog(ModalScreen[None]):
    CSS_PATH = "../styles/dialogs.tcss"


class ConfirmDialog(Dialog):
    BINDINGS = [
        Binding("y,ctrl+s", "answer(True)", priority=True),
        Binding("escape,n,q", "answer(False)", priority=True),
        Binding("enter", "answer", priority=True),
        Binding("tab,shift+tab,left,right", "switch_button", priority=True),  # or enter could overtake it
        Binding("j,down,pagedown", "read(1)", priority=True),
        Binding("k,up,pageup", "read(-1)", priority=True),
    ]
    AUTO_FOCUS = "#yes"

    def __init__(self, title: str, text: RenderableType, verb: str, then: Callable[[], object]) -> None:
        super().__init__()
        self._heading, self._text, self._verb, self._then = title, text, verb, then

    def compose(self) -> ComposeResult:
        with dialog_box(self._heading):
            yield VerticalScroll(Static(self._text))
            with Horizontal(classes="buttons"):
                yield Button(f"{self._verb} (enter)", id="yes", compact=True)
                yield Button("Back (esc)", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.id == "yes")

    @property
    def _is_on_back(self) -> bool:
        return self.focused is not None and self.focused.id == "no"

    def action_switch_button(self) -> None:
        for button in self.query("#yes" if self._is_on_back else "#no"):  # a key can come before it is mounted
            self.set_focus(button)

    def action_answer(self, yes: bool | None = None) -> None:
        agreed = not self._is_on_back if yes is None else yes
        if self.is_active:
            self.dismiss()
            if agreed:
                self._then()

    def action_read(self, step: int) -> None:
        for text in self.query(VerticalScroll):
            text.scroll_relative(y=3 * step, animate=False)


class TextDialog(Dialog):
    BINDINGS = [Binding("escape", "dismiss", priority=True), Binding("enter", "answer", priority=True)]

    def __init__(
        self,
        title: str,
        value: str,
        hint: str,
        then: Callable[[str], Awaitable[None]],
        on_edit: Callable[[str], None] | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._input, self._then = title, Field(hint, value, on_edit=on_edit), then

    def compose(self) -> ComposeResult:
        with dialog_box(self._heading, "enter confirms · esc goes back"):
            yield self._input

    def on_mount(self) -> None:
        self.set_focus(self._input)

    @property
    def _has_an_answer(self) -> bool:
        return bool(self._input.value.strip())

    async def action_answer(self) -> None:
        if self._has_an_answer:
            await self._then(self._input.value)  # if that is refused, the dialog stays, with what was typed
            if self.is_active:
                self.dismiss()


class MoveDialog(TextDialog):
    """A line of text for a move on a finding or a line."""

    BINDINGS = [Binding("tab", "choose(1)", priority=True), Binding("shift+tab", "choose(-1)", priority=True)]

    def __init__(
        self,
        appearance: Appearance,
        prompt: Prompt,
        value: str,
        then: Callable[[str, int], Awaitable[None]],
        on_edit: Callable[[str], None],
    ) -> None:
        """`then` gets the text, and the index of the choice."""
        super().__init__(prompt.title, value, prompt.hint, lambda text: then(text, self._chosen), on_edit)
        self._appearance, self._prompt, self._chosen = appearance, prompt, 0
        self._choices = Static(self._draw_choices(), id="choices")

    def compose(self) -> ComposeResult:
        has_choices = len(self._prompt.choices) > 1
        with dialog_box(self._prompt.title, f"{'tab chooses · ' if has_choices else ''}enter confirms · esc goes back"):
            yield Static(self._prompt.about, id="about")
            if has_choices:
                yield self._choices
            yield self._input

    def _draw_choices(self) -> Text:
        theme = self._appearance.theme
        return Text("   ").join(
            lines.inline((f"◉ {it}", theme.primary + theme.bold) if index == self._chosen else (f"○ {it}", theme.muted))
            for index, it in enumerate(self._prompt.choices)
        )

    def action_choose(self, step: int) -> None:
        self._chosen = (self._chosen + step) % max(1, len(self._prompt.choices))
        self._choices.update(self._draw_choices())

    @property
    def _has_an_answer(self) -> bool:
        return self._prompt.is_optional or super()._has_an_answer
