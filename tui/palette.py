"""Finding a command by its name.

Textual's own palette fills its list in the background, and crashes on a key or a click that comes meanwhile.
"""

from collections.abc import Iterable
from inspect import isawaitable

from textual import events
from textual.app import ComposeResult, SystemCommand
from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.fuzzy import Matcher

from .appearance import Appearance
from .dialogs import Dialog, dialog_box
from .render import lines
from .render.lines import Line, inline
from .render.theme import RenderTheme
from .widgets.inputs import Field
from .widgets.rows import CursorMove, Listing


class Matches(Listing, can_focus=False):
    def __init__(self, appearance: Appearance, commands: list[SystemCommand]) -> None:
        super().__init__(appearance, "matches")
        self._commands = self._matching = commands

    def search(self, typed: str) -> None:
        """Titles that hold the very words come before those that only hold their letters."""
        query = typed.strip().lower()
        score = Matcher(query).match
        self._matching = self._commands
        if query:
            found = (command for command in self._commands if score(command.title))
            self._matching = sorted(found, key=lambda it: (query not in it.title.lower(), -score(it.title)))
        self.redraw()
        self.go(0, lines_above=0)

    @property
    def selected(self) -> SystemCommand | None:
        return self._matching[self.cursor.item] if self._matching else None

    @property
    def length(self) -> int:
        return len(self._matching) or 1

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if not self._matching:
            return [lines.as_line(inline(("No matches found", theme.muted)))]
        command = self._matching[index]
        return [lines.justified_line(inline(command.title), inline((command.help, theme.primary)), width)]

    def on_click(self, event: events.Click) -> None:
        """One click chooses, where other lists take two."""
        offset = event.get_content_offset(self)
        if offset and offset.y < len(self.window) and offset.x < self.size.width - 1:
            self.report_move(chosen=True)


class CommandPalette(Dialog):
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
        self._matches = Matches(appearance, list(commands))
        self._query = Field(hint, on_edit=self._matches.search)

    def compose(self) -> ComposeResult:
        with dialog_box("", "↑ ↓ select · enter chooses · esc goes back"):
            yield self._query
            yield self._matches

    def on_mount(self) -> None:
        self.set_focus(self._query)

    def dismiss(self, result: None = None) -> AwaitComplete:
        """A second click may come when another screen is on top, and Textual would close that one."""
        return super().dismiss() if self.is_active else AwaitComplete()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()

    def cursor_moved(self, move: CursorMove) -> None:
        if move.chosen:
            self.app.call_later(self.action_choose)  # in line with the keys

    def action_step(self, step: int) -> None:
        self._matches.go((self._matches.cursor.item + step) % self._matches.length)

    def action_turn_page(self, pages: int) -> None:
        self._matches.go(self._matches.cursor.item + pages * self._matches.lines_in_view)

    async def action_choose(self) -> None:
        if self.is_active and (command := self._matches.selected):
            self.dismiss()
            if isawaitable(result := command.callback()):
                await result
