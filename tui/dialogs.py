"""The modal dialogs (a confirmation, a line of text, the help and the command palette) and the text inputs.

Their keys are Textual bindings, and can't be remapped. Their widgets are slow to import, so the first screen must
not import this module.
"""

import re
from collections.abc import Awaitable, Callable, Iterable
from inspect import isawaitable

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult, SystemCommand
from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.events import Paste
from textual.fuzzy import Matcher
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static, TextArea

from ..core.base.text import inert, one_line
from . import actions
from .actions import Handlers
from .appearance import Appearance
from .render import lines
from .render.lines import Line, RenderTheme, inline
from .render.moves import Prompt
from .widgets.rows import CursorMove, Listing
from .widgets.texts import TextPane

_TWO_COLUMN_HELP_ABOVE = 130  # columns


def _dialog_box(title: str, subtitle: str = "") -> Vertical:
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
        Binding("tab,shift+tab,left,right", "switch_button", priority=True),  # priority keeps it ahead of enter
        Binding("j,down,pagedown", "scroll_text(1)", priority=True),
        Binding("k,up,pageup", "scroll_text(-1)", priority=True),
    ]
    AUTO_FOCUS = "#yes"

    def __init__(self, title: str, text: RenderableType, verb: str, on_yes: Callable[[], object]) -> None:
        super().__init__()
        self._heading, self._text, self._verb, self._on_yes = title, text, verb, on_yes

    def compose(self) -> ComposeResult:
        with _dialog_box(self._heading):
            yield VerticalScroll(Static(self._text))
            with Horizontal(classes="buttons"):
                yield Button(f"{self._verb} (enter)", id="yes", compact=True)
                yield Button("Back (esc)", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.id == "yes")

    @property
    def _back_is_focused(self) -> bool:
        return self.focused is not None and self.focused.id == "no"

    def action_switch_button(self) -> None:
        # The query is empty if the key arrives before the buttons are mounted.
        for button in self.query("#yes" if self._back_is_focused else "#no"):
            self.set_focus(button)

    def action_answer(self, yes: bool | None = None) -> None:
        agreed = not self._back_is_focused if yes is None else yes
        if self.is_active:
            self.dismiss()
            if agreed:
                self._on_yes()

    def action_scroll_text(self, step: int) -> None:
        for text in self.query(VerticalScroll):
            text.scroll_relative(y=3 * step, animate=False)


class TextDialog(Dialog):
    """Asks for a line of text, and perhaps for a choice."""

    BINDINGS = [
        Binding("escape", "dismiss", priority=True),
        Binding("enter", "answer", priority=True),
        Binding("tab", "choose(1)", priority=True),
        Binding("shift+tab", "choose(-1)", priority=True),
    ]

    def __init__(
        self,
        appearance: Appearance,
        prompt: Prompt,
        value: str,
        on_answer: Callable[[str, int], Awaitable[None]],
        on_edit: Callable[[str], None] | None,
    ) -> None:
        super().__init__()
        self._appearance, self._prompt, self._on_answer, self._chosen = appearance, prompt, on_answer, 0
        self._input = Field(prompt.hint, value, on_edit=on_edit)
        self._choices = Static(self._draw_choices(), id="choices")

    def compose(self) -> ComposeResult:
        has_choices = len(self._prompt.choices) > 1
        tab_hint = "tab chooses · " if has_choices else ""
        with _dialog_box(self._prompt.title, f"{tab_hint}enter confirms · esc goes back"):
            if self._prompt.about:
                yield Static(self._prompt.about, id="about")
            if has_choices:
                yield self._choices
            yield self._input

    def on_mount(self) -> None:
        self.set_focus(self._input)

    def _draw_choices(self) -> Text:
        choices = self._prompt.choices
        return lines.radio_buttons(choices, choices[self._chosen], self._appearance.theme) if choices else Text()

    def action_choose(self, step: int) -> None:
        if self._prompt.choices:
            self._chosen = (self._chosen + step) % len(self._prompt.choices)
            self._choices.update(self._draw_choices())

    async def action_answer(self) -> None:
        if self._prompt.is_optional or self._input.value.strip():
            await self._on_answer(self._input.value, self._chosen)  # a refusal leaves the dialog open, with its text
            if self.is_active:
                self.dismiss()


class HelpDialog(Dialog):
    """Lists the keys of a page, in two columns if there is room."""

    BINDINGS = [Binding("escape,question_mark,q,f1", "dismiss", priority=True)]

    def __init__(self, appearance: Appearance, handlers: Handlers) -> None:
        super().__init__()
        self._appearance, self._handlers = appearance, handlers

    def compose(self) -> ComposeResult:
        hint = self._appearance.keymap.hint
        scroll = f"{hint(actions.LINE_DOWN)} {hint(actions.LINE_UP)} scroll"
        pane = TextPane(self._appearance, "help")
        pane.set_titles("Keys", f"(not now: its key says why) · {scroll} · esc closes")
        pane.show(self._draw)
        yield pane

    def _draw(self, width: int, theme: RenderTheme) -> list[Line]:
        sections = self._sections(theme)
        sections[-1].append(_key_row("^p", "Find any action by name", True, theme))
        if width <= _TWO_COLUMN_HELP_ABOVE or len(sections) == 1:
            return lines.separated(sections)
        splits = [(lines.separated(sections[:at]), lines.separated(sections[at:])) for at in range(1, len(sections))]
        left, right = min(splits, key=lambda columns: max(map(len, columns)))
        return lines.columns(left, right, (width - 3) // 2, theme.faint)

    def _sections(self, theme: RenderTheme) -> list[list[Line]]:
        heading_by_group = {group: heading for heading, groups in actions.HELP_HEADINGS.items() for group in groups}
        rows: dict[str, list[Line]] = {heading: [] for heading in ("", *actions.HELP_HEADINGS)}
        in_order = dict.fromkeys([*actions.ESSENTIAL, *actions.TABLE, *self._handlers])
        for action in in_order:
            if action not in self._handlers:
                continue
            heading = "" if action in actions.ESSENTIAL else heading_by_group.get(action.group, "")
            keys = self._appearance.keymap.display_all(action)
            is_enabled = not self._handlers[action].why_not
            rows[heading].append(_key_row(keys, action.help, is_enabled, theme))
        titles = {heading: [lines.as_line(Text(heading, theme.bold))] for heading in actions.HELP_HEADINGS}
        return [titles.get(heading, []) + listed for heading, listed in rows.items() if listed]


def _key_row(keys: str, text: str, is_enabled: bool, theme: RenderTheme) -> Line:
    if is_enabled:
        return lines.as_line(inline((f"{keys:<11} ", theme.accent), text))
    return lines.as_line(inline((f"{keys:<11} ({text})", theme.faint)))


class CommandPalette(Dialog):
    """Finds a command by its name.

    Textual's own palette fills its list in the background, and crashes if a key or a click
    arrives meanwhile.
    """

    BINDINGS = [
        Binding("escape", "dismiss", priority=True),
        Binding("enter", "choose", priority=True),
        Binding("down", "step(1)", priority=True),
        Binding("up", "step(-1)", priority=True),
        Binding("pagedown", "turn_page(1)", priority=True),
        Binding("pageup", "turn_page(-1)", priority=True),
    ]

    def __init__(self, appearance: Appearance, commands: Iterable[SystemCommand], hint: str) -> None:
        super().__init__()
        self._matches = _MatchList(appearance, list(commands))
        self._query = Field(hint, on_edit=self._matches.search)

    def compose(self) -> ComposeResult:
        with _dialog_box("", "↑ ↓ select · enter chooses · esc goes back"):
            yield self._query
            yield self._matches

    def on_mount(self) -> None:
        self.set_focus(self._query)

    def dismiss(self, result: None = None) -> AwaitComplete:
        """Close only if on top. After a double click, Textual would close the screen that is on top."""
        return super().dismiss() if self.is_active else AwaitComplete()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()

    def cursor_moved(self, move: CursorMove) -> None:
        if move.chosen:
            self.app.call_later(self.action_choose)  # queued behind the keys that are waiting

    def action_step(self, step: int) -> None:
        self._matches.go((self._matches.cursor.item + step) % self._matches.length)

    def action_turn_page(self, pages: int) -> None:
        self._matches.go(self._matches.cursor.item + pages * self._matches.lines_in_view)

    async def action_choose(self) -> None:
        if self.is_active and (command := self._matches.selected):
            self.dismiss()
            result = command.callback()
            if isawaitable(result):
                await result


class _MatchList(Listing[SystemCommand], can_focus=False):
    def __init__(self, appearance: Appearance, commands: list[SystemCommand]) -> None:
        super().__init__(appearance, "matches")
        self._commands = self.listed = commands

    def search(self, typed: str) -> None:
        """Show the commands that match, with exact matches before fuzzy ones."""
        query = typed.strip().lower()
        score = Matcher(query).match
        self.listed = self._commands
        if query:
            self.listed = sorted(
                (command for command in self._commands if score(command.title)),
                key=lambda command: (query not in command.title.lower(), -score(command.title)),
            )
        self.redraw()
        self.go(0, lines_above=0)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if not self.listed:
            return [lines.as_line(inline(("No matches found", theme.muted)))]
        command = self.listed[index]
        return [lines.justified_line(inline(command.title), inline((command.help, theme.primary)), width)]

    def on_click(self, event: events.Click) -> None:
        """Choose on a single click. Other lists need a double click."""
        if self.clicked_position(event):
            self.report_move(chosen=True)


# Text inputs that make control characters harmless, whether they are loaded or pasted.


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

    def __init__(self, id: str, placeholder: str, on_edit: Callable[[], None]) -> None:
        super().__init__(id=id, placeholder=placeholder, highlight_cursor_line=False)
        self._on_edit = on_edit
        self.cursor_blink = False
        self._taken = ""  # the text at the last call of `fill` or `take_edit`

    def on_text_area_changed(self) -> None:
        self._on_edit()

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
        # TextArea's own handler takes the focus a moment later, perhaps after the key that ends the writing.
        event.prevent_default()
        self.replace(inert(re.sub(r"\r\n?", "\n", event.text)), *self.selection, maintain_selection_offset=False)
