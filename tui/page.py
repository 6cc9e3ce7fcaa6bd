"""The base of every full screen: it offers actions, follows a model, and opens dialogs."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from rich.console import RenderableType
from textual import events
from textual.screen import Screen

from ..core.errors import Refusal
from . import actions
from .actions import Handler, Handlers
from .keymap import is_text_box
from .models.live import LiveModel
from .panes import Panes
from .tasks import Tasks, in_background
from .widgets.bars import Bar, Footer
from .widgets.rows import Rows

if TYPE_CHECKING:
    from .app import NegotiatorApp


class Page(Screen[None], inherit_bindings=False):
    """A screen fills in `list_panes`, `own_handlers` and `show`. Its `compose` shows the model for the first time."""

    TABBED: ClassVar[bool] = False  # on a narrow terminal, it shows one pane at a time
    app: "NegotiatorApp"
    session_id: str | None = None

    def __init__(self, model: LiveModel[Any] | None = None) -> None:
        super().__init__()
        self.appearance = self.app.appearance
        self.keymap = self.appearance.keymap
        self.panes = Panes(self, self.appearance, self.list_panes, self.TABBED)
        self.tasks = Tasks(self.app, self._task_refused)
        self.reads = Tasks(self.app, self._task_refused, read_only=True)
        self.tasks.on_change = self.reads.on_change = self.refresh_bars
        self.footer = Footer(self.appearance, self.handlers, lambda: is_text_box(self.focused))
        self.live_model = model

    def list_panes(self) -> list[Rows]:
        """In the order that Tab visits them."""
        return []

    def own_handlers(self) -> Handlers:
        return {}

    def show(self) -> None:
        """Bring the widgets up to date with the model."""

    async def open_what_comes_first(self) -> None:
        """Put another screen on top, before this one is ever painted."""

    def handlers(self) -> Handlers:
        """All that is on offer now, in the order of the footer and the help."""
        at_first_screen = self is self.app.screen_stack[0]
        nowhere_back = f"This is the first screen. {self.keymap.hint(actions.QUIT)} quits." if at_first_screen else None
        everywhere = {
            actions.LIGHT_OR_DARK: Handler(self.app.switch_light_and_dark),
            actions.HELP: Handler(self._help),
            actions.BACK: Handler(self.leave, nowhere_back),
            actions.QUIT: Handler(self.app.action_quit),
        }
        of_pane = self.focused.handlers() if isinstance(self.focused, Rows) else {}
        return self.own_handlers() | self.panes.handlers() | everywhere | of_pane

    def on_mount(self) -> None:
        self.app.page_mounted(self)
        if self.live_model:
            self.live_model.listeners.append(self._model_changed)
            if self is not self.app.screen_stack[0]:  # the app's watcher does this for the first, after its paint
                self.catch_up()  # the store may have changed while this screen was being made

    def on_unmount(self) -> None:
        if self.live_model and self._model_changed in self.live_model.listeners:
            self.live_model.listeners.remove(self._model_changed)

    def _model_changed(self) -> None:
        if self.is_open:
            self.show()
            self.refresh_bars()

    def catch_up(self) -> None:
        """Read the store again, in the background."""
        if self.live_model and not self.live_model.refresh_is_waiting:
            in_background(self.app, partial(self._catch_up, self.live_model))

    async def _catch_up(self, model: LiveModel[Any]) -> None:
        try:
            await model.refresh()
        except Refusal as refusal:
            if self.is_open:
                if refusal.code == "session_not_found":  # what this screen shows was deleted
                    self.leave()
                self.app.tell_refusal(refusal)

    def _task_refused(self, refusal: Refusal) -> None:
        self.app.tell_refusal(refusal)
        self.catch_up()  # the cause may be a change that the screen has yet to show

    @property
    def is_open(self) -> bool:
        """A task may end after its screen has been closed."""
        return self in self.app.screen_stack

    def refresh_bars(self) -> None:
        self.query(Bar).refresh()

    def leave(self) -> None:
        """Close this screen, with whatever is on top of it."""
        if self is self.app.screen_stack[0]:
            self.app.exit(self.session_id)
            return
        while self.is_open:
            self.app.pop_screen()

    async def confirm(self, title: str, text: RenderableType, verb: str, then: Callable[[], object]) -> None:
        from .dialogs import ConfirmDialog  # here and below: its widgets would delay the first paint

        await self.app.push_screen(ConfirmDialog(title, text, verb, then))

    async def ask(
        self,
        title: str,
        then: Callable[[str], Awaitable[None]],
        value: str = "",
        hint: str = "",
        on_edit: Callable[[str], None] | None = None,
    ) -> None:
        from .dialogs import TextDialog

        await self.app.push_screen(TextDialog(title, value, hint, then, on_edit))

    async def _help(self) -> None:
        from .help import HelpDialog

        await self.app.push_screen(HelpDialog(self.appearance, self.handlers()))

    async def copy(self, text: str, what: str) -> None:
        from . import terminal

        self.app.copy_to_clipboard(text)
        if not terminal.behind_tmux():
            self.app.tell(f"Copied {what}, if your terminal allows that.")
        elif await asyncio.to_thread(terminal.copy_through_tmux, text):
            self.app.tell(f"Copied {what} to tmux's buffer, and to the clipboard if `set-clipboard` allows that.")
        else:
            self.app.tell(f"tmux passes {what} on to the clipboard only after `tmux set -g set-clipboard on`.")

    def _on_screen_resume(self, event: events.ScreenResume) -> None:
        if self is self.app.screen_stack[0] and not self.appearance.theme.detailed:
            event.refresh_styles = False  # they have only just been applied, and the first paint is waiting
        self.panes.fit()
        self.footer.refresh_if_changed()

    def on_resize(self) -> None:
        self.panes.fit()

    def on_descendant_focus(self) -> None:
        self.panes.follow_focus()
        self.footer.refresh_if_changed()

    def action_show_pane(self, number: int) -> None:
        """For a click on a tab."""
        self.panes.show(self.list_panes()[number])

    def action_perform(self, action_id: str) -> None:
        """For a click in the footer. It takes its place in line with the keys."""
        self.app.call_later(self.perform, action_id)

    async def perform(self, action_id: str) -> None:
        """If that is still on offer."""
        for action, handler in self.handlers().items():
            if action.id == action_id and self.is_active:
                await self.app.perform(handler)
