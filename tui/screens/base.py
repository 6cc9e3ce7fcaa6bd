"""What every screen shares: help, panes that become tabs, and slow work kept off the event loop."""

import asyncio
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

from ...core.errors import Refusal
from .. import themes
from ..drawing.look import Look
from ..widgets.bars import Bar, clickable
from ..widgets.rows import Rows

if TYPE_CHECKING:
    from ..app import NegotiatorApp

T = TypeVar("T")
NARROW = 110


def key(keys: str, action: str, label: str, help: str, display: str | None = None) -> Binding:
    """A key of a screen. With a label, it shows at the foot.

    It has priority, so that it has taken effect before the next key, which may be text, is delivered.
    """
    return Binding(keys, action, label, show=bool(label), key_display=display, tooltip=help, priority=True)


def applies(node: DOMNode, binding: Binding) -> bool:
    return node.check_action(binding.action.partition("(")[0], ()) is not False


class Page(Screen[None]):
    BINDINGS = [
        key("tab", "pane(1)", "", "Next pane"),
        key("shift+tab", "pane(-1)", "", "Previous pane"),
        key("plus", "zoom", "", "Give one pane the whole screen, or undo that"),
        key("t", "light", "", "Switch between light and dark"),
        key("question_mark,f1", "help", "help", "List the keys"),
        key("escape", "back", "back", "Go back"),
        key("q", "quit", "quit", "Quit; a running turn goes on"),
    ]
    TABBED: ClassVar[bool] = False  # on a narrow terminal, it shows one pane at a time
    app: "NegotiatorApp"
    session_id: str | None = None

    def __init__(self) -> None:
        super().__init__()
        self.busy = False
        self._zoomed = False

    def panes(self) -> list[Rows]:
        """In the order that Tab visits them."""
        return []

    def reload(self) -> None:
        """Catch up with the store."""

    def attempt(self, work: Callable[..., object], *arguments: object) -> None:
        try:
            work(*arguments)
        except Refusal as refusal:
            if refusal.code == "session_not_found":  # what this screen shows was deleted
                self.leave()
            self.app.tell(refusal.message, trouble=True)

    def leave(self) -> None:
        """Close this screen, with whatever is on top of it."""
        if self is self.app.screen_stack[0]:
            self.app.exit(self.session_id)
            return
        while self in self.app.screen_stack:
            self.app.pop_screen()

    def in_background(self, work: Callable[[], T], then: Callable[[T], object] | None = None) -> None:
        """One thing at a time, so that a key pressed twice does not do it twice."""

        async def perform() -> None:
            try:
                result = await asyncio.to_thread(work)
            except Refusal as refusal:
                self.busy = False
                self.app.tell(refusal.message, trouble=True)
                self.attempt(self.reload)
                return
            self.busy = False
            if then:
                self.attempt(then, result)

        if not self.busy:
            self.busy = True
            self.run_worker(perform())

    async def confirm(self, title: str, text: Text, verb: str, then: Callable[[], object]) -> None:
        from .dialogs import Confirm

        await self.app.push_screen(Confirm(title, text, verb, then))

    async def ask(self, title: str, then: Callable[[str], object], value: str = "", hint: str = "") -> None:
        from .dialogs import Ask

        await self.app.push_screen(Ask(title, value, hint, then))

    def copy(self, text: str, what: str) -> None:
        self.app.copy_to_clipboard(text)
        self.app.tell(f"Copied {what}, if your terminal allows that.")

    def fit(self) -> None:
        narrow = self.app.size.width < NARROW
        self.set_class(narrow, "narrow")
        self.set_class(self._zoomed or (narrow and self.TABBED), "single")

    def _on_screen_resume(self, event: events.ScreenResume) -> None:
        self.fit()

    def on_resize(self) -> None:
        self.fit()

    def show_pane(self, pane: Rows) -> None:
        for other in self.panes():
            other.set_class(other is pane, "current")
        for column in self.query(".column"):
            column.set_class(pane in column.children, "current")
        pane.news = False
        self.set_focus(pane, scroll_visible=False)
        self.query(Bar).refresh()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(pane := self.focused, Rows) and pane in self.panes() and not pane.has_class("current"):
            self.show_pane(pane)

    def tabs(self, width: int, look: Look) -> Text:
        parts = []
        for at, pane in enumerate(self.panes()):
            style = look.primary + Style(bold=True, reverse=True) if pane.has_class("current") else look.muted
            parts.append(
                Text.assemble(
                    (f" {pane.tab}{' ●' if pane.news else ''} ", style + clickable(f"screen.go_to_pane({at})"))
                )
            )
        return Text(" ").join([*parts, Text(" ⇥ tab", look.faint)])

    def action_go_to_pane(self, number: int) -> None:
        self.show_pane(self.panes()[number])

    def action_pane(self, step: int) -> None:
        if not (panes := self.panes()):
            self.focus_next() if step > 0 else self.focus_previous()
            return
        at = next((at for at, pane in enumerate(panes) if pane.has_class("current")), 0)
        self.show_pane(panes[(at + step) % len(panes)])

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self.fit()

    def action_light(self) -> None:
        self.app.theme = (themes.LIGHT if self.app.current_theme.dark else themes.DARK).name

    async def action_help(self) -> None:
        from .dialogs import Help

        keys = [(keys, binding.tooltip, applies(node, binding)) for node, binding, keys in self.actions()]
        await self.app.push_screen(Help(keys))

    def action_back(self) -> None:
        self.app.pop_screen()

    async def action_quit(self) -> None:
        await self.app.action_quit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"back": len(self.app.screen_stack) > 1, "zoom": len(self.panes()) > 1}.get(action, True)

    def actions(self) -> Iterator[tuple[DOMNode, Binding, str]]:
        """Each action of this screen, then of the pane in focus, with its keys as people write them."""
        for node in filter(None, [self, self.focused]):
            declared: list[Any] = [it for kind in type(node).__mro__ for it in vars(kind).get("BINDINGS", ())]
            nearest: dict[str, Binding] = {}  # a subclass's binding replaces its parent's
            for binding in (it for it in declared if isinstance(it, Binding) and it.tooltip):
                nearest.setdefault(binding.key, binding)
            for binding in nearest.values():
                keys = [self.app.get_key_display(Binding(name, "")) for name in binding.key.split(",")]
                yield node, binding, " ".join(keys)
