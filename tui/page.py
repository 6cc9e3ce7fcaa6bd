"""The base classes of every full screen, the services that they are given, and their panes."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, ClassVar, Protocol

from rich.console import RenderableType
from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from ..core.errors import Refusal
from ..core.store.database import Store
from ..core.views import ConsensusRun, View
from . import actions, terminal
from .actions import Handler, Handlers
from .appearance import Appearance
from .keymap import is_text_box
from .models.live import LiveModel, Unsent
from .models.queue import MoveQueue
from .models.session import Command, SessionModel
from .render import status
from .render.lines import RenderTheme
from .render.moves import Prompt
from .tasks import Tasks, in_background
from .terminal import ExternalEditor
from .widgets.rows import Rows
from .widgets.texts import Banner, Bar, Footer, clickable

Destination = View | ConsensusRun | None  # None is the home screen

_NARROW_BELOW_COLUMNS = 110
_STACKED_BELOW_COLUMNS = 230


class Services(Protocol):
    """Everything that a page may use outside itself. The app implements this."""

    store: Store
    appearance: Appearance
    editor: ExternalEditor
    unsent: Unsent
    move_queue: MoveQueue
    last_used_at: float  # the `time.monotonic()` of the latest key, click or scroll

    @property
    def pages(self) -> list["Page"]:
        """List the open pages. The last is the one on top."""

    def tell(self, text: str) -> None:
        """Show a toast."""

    def warn(self, text: str) -> None:
        """Show an error toast, which stays longer."""

    async def perform(self, handler: Handler) -> None:
        """Run the handler, or tell the user why it is disabled or was refused."""

    async def load_screen(self, destination: Destination) -> "Page":
        """Read the destination from the store, and return its screen without showing it."""

    async def open_proof(self, model: SessionModel, finding_id: str | None) -> None:
        """Show a finding's reproduction, or the test command if `finding_id` is None."""

    def next_session_handler(self, page: "Page") -> Handler:
        """Return the handler that leads from this page to the next session that needs the user."""

    def page_mounted(self, page: "Page") -> None: ...

    def switch_light_and_dark(self) -> None: ...


class Page(Screen[None], inherit_bindings=False):
    """A full screen, which offers actions, follows a model and opens dialogs.

    A subclass overrides `list_panes`, `own_handlers` and `show`. Its `compose` shows the model for
    the first time.
    """

    TABBED: ClassVar[bool] = False  # show one pane at a time on a narrow terminal
    session_id: str | None = None

    def __init__(self, services: Services, model: LiveModel[Any] | None = None) -> None:
        super().__init__()
        self.services = services
        self.tell, self.warn = services.tell, services.warn
        self.appearance = services.appearance
        self.keymap = self.appearance.keymap
        self.live_model = model
        self.panes = Panes(self)
        self.tasks = Tasks(self.app, self._task_refused, on_change=self.refresh_bars)
        self.reads = Tasks(self.app, self._task_refused, on_change=self.refresh_bars, read_only=True)
        self.footer = Footer(self.appearance, self.handlers, lambda: is_text_box(self.focused))

    @property
    def entry_id(self) -> str | None:
        """Return the id of the session or the consensus run that the page shows."""
        return self.session_id

    def list_panes(self) -> list[Rows]:
        """Return the panes, in the order in which Tab visits them."""
        return []

    def own_handlers(self) -> Handlers:
        return {}

    def show(self) -> None:
        """Bring the widgets up to date with the model."""

    async def before_first_paint(self) -> None:
        """Open another screen on top, if the user should see that screen first."""

    # Actions

    def handlers(self) -> Handlers:
        """Return every action that is offered now, in the order of the footer."""
        no_way_back = f"This is the first screen. {self.keymap.hint(actions.QUIT)} quits." if self._is_first else None
        common = {
            actions.LIGHT_OR_DARK: Handler(self.services.switch_light_and_dark),
            actions.NEXT_SESSION: self.services.next_session_handler(self),
            actions.HELP: Handler(self._open_help),
            actions.BACK: Handler(self.leave, no_way_back),
            actions.QUIT: Handler(self.app.action_quit, in_footer=self._is_first),
        }
        focused = self.focused.handlers() if isinstance(self.focused, Rows) else {}
        return self.own_handlers() | self.panes.handlers() | common | focused

    def action_perform(self, action_id: str) -> None:
        """Queue an action behind the keys that are waiting. A click in the footer calls this."""
        self.app.call_later(self.perform, action_id)

    async def perform(self, action_id: str) -> None:
        """Perform an action, if this page still offers it."""
        for action, handler in self.handlers().items():
            if action.id == action_id and self.is_active:
                await self.services.perform(handler)

    # Following the model

    def on_mount(self) -> None:
        self.services.page_mounted(self)
        if self.live_model:
            self.live_model.listeners.append(self._model_changed)
            # The store may have changed while this page was built. The first page is reloaded
            # by the app's watcher instead, after the first paint.
            if not self._is_first:
                self.reload()

    def on_unmount(self) -> None:
        if self.live_model and self._model_changed in self.live_model.listeners:
            self.live_model.listeners.remove(self._model_changed)

    def _model_changed(self) -> None:
        if self.is_open:
            self.show()
            self.refresh_bars()

    def refresh_bars(self) -> None:
        self.query(Bar).refresh()

    def reload(self) -> None:
        """Read the model from the store again, in the background."""
        if self.live_model and not self.live_model.refresh_is_queued:
            in_background(self.app, partial(self._reload, self.live_model))

    async def _reload(self, model: LiveModel[Any]) -> None:
        try:
            await model.refresh()
        except Refusal as refusal:
            if self.is_open:
                if refusal.code == "session_not_found":  # someone has deleted the session
                    self.leave()
                self.warn(refusal.message)

    def _task_refused(self, message: str) -> None:
        self.warn(message)
        self.reload()  # the cause may be a change that the page does not show yet

    # The stack of screens

    @property
    def _is_first(self) -> bool:
        return self is self.app.screen_stack[0]

    @property
    def is_open(self) -> bool:
        """Tell whether the page is still on the stack. A task can outlive its page."""
        return self in self.app.screen_stack

    @property
    def is_top_page(self) -> bool:
        """Tell whether no other page covers this one. A dialog may."""
        return self is [screen for screen in self.app.screen_stack if isinstance(screen, Page)][-1]

    def leave(self) -> None:
        """Close this page, and any screens on top of it."""
        if self._is_first:
            self.app.exit(self.session_id)
            return
        while self.is_open:
            self.app.pop_screen()

    # Dialogs. They are imported on first use, because their widgets would delay the first paint.

    async def confirm(self, title: str, text: RenderableType, verb: str, on_yes: Callable[[], object]) -> None:
        from .dialogs import ConfirmDialog

        await self.app.push_screen(ConfirmDialog(title, text, verb, on_yes))

    async def ask(
        self,
        prompt: Prompt,
        on_answer: Callable[[str, int], Awaitable[None]],
        value: str = "",
        on_edit: Callable[[str], None] | None = None,
    ) -> None:
        """Ask for a line of text. `on_answer` gets the text, and the index of the choice if the prompt has any."""
        from .dialogs import TextDialog

        await self.app.push_screen(TextDialog(self.appearance, prompt, value, on_answer, on_edit))

    async def _open_help(self) -> None:
        from .dialogs import HelpDialog

        await self.app.push_screen(HelpDialog(self.appearance, self.handlers()))

    async def copy(self, text: str, description: str) -> None:
        self.app.copy_to_clipboard(text)
        if not terminal.is_inside_tmux():
            self.tell(f"Copied {description}, if your terminal allows that.")
        elif await asyncio.to_thread(terminal.copy_through_tmux, text):
            self.tell(f"Copied {description} to tmux's buffer, and to the clipboard if `set-clipboard` allows that.")
        else:
            self.tell(f"tmux passes {description} on to the clipboard only after `tmux set -g set-clipboard on`.")

    # Layout and focus

    def _on_screen_resume(self, event: events.ScreenResume) -> None:
        if self._is_first and not self.appearance.theme.detailed:
            event.refresh_styles = False  # the styles are fresh, and the first paint is waiting
        self.panes.fit()
        self.footer.refresh_if_changed()

    def on_resize(self) -> None:
        self.panes.fit()

    def on_descendant_focus(self) -> None:
        self.panes.follow_focus()
        self.footer.refresh_if_changed()

    def action_show_pane(self, number: int) -> None:
        """Show the pane whose tab was clicked."""
        self.panes.show(self.list_panes()[number])


class SessionPage(Page):
    """A page that shows one session, under a status bar and a banner of notices."""

    def __init__(self, services: Services, model: SessionModel) -> None:
        super().__init__(services, model)
        self.model = model
        self.session_id = model.id
        self.banner = Banner(self.appearance, self.notices)

    def notices(self, theme: RenderTheme) -> list[Text]:
        """Return the lines of the banner."""
        return []

    async def ask_and_keep(
        self, prompt: Prompt, field: str, on_answer: Callable[[str, int], Awaitable[None]], default: str = ""
    ) -> None:
        """Ask for a text that is saved under `field` as it is typed. It starts as what was saved, or else `default`."""
        unsent = self.services.unsent
        typed = await unsent.load(self.model.id, field)
        await self.ask(prompt, on_answer, typed or default, partial(unsent.keep, self.model.id, field))

    def start_change(self, name: str, command: Command[object]) -> None:
        """Queue a command that changes the session."""
        self.tasks.start(name, partial(self.model.change, command))

    def stop(self) -> None:
        self.start_change("stop", lambda commands: commands.cancel())

    def extend(self) -> None:
        self.start_change("extend", lambda commands: commands.extend())

    def compose_header(self) -> ComposeResult:
        yield Bar(self.appearance, "status", lambda width, theme: status.session_bar(self.model.view, width, theme))
        yield self.banner


class Panes:
    """Tracks a page's current pane, and decides whether panes stand side by side or behind tabs.

    The style sheets do the layout. This class sets their CSS classes: `narrow`, `single` and
    `stacked` on the page, and `current` on a pane and its column.
    """

    def __init__(self, page: Page) -> None:
        self._page = page
        self._is_zoomed = False
        self.on_fit: Callable[[], None] = lambda: None

    def handlers(self) -> Handlers:
        only_one = "This screen has only one pane." if len(self._page.list_panes()) < 2 else None
        return {
            actions.NEXT_PANE: Handler(partial(self._step, 1)),
            actions.PREVIOUS_PANE: Handler(partial(self._step, -1)),
            actions.ZOOM: Handler(self._toggle_zoom, only_one),
        }

    @property
    def narrow(self) -> bool:
        return self._page.appearance.terminal_size().width < _NARROW_BELOW_COLUMNS

    @property
    def one_at_a_time(self) -> bool:
        return self._is_zoomed or (self.narrow and self._page.TABBED)

    def is_visible(self, pane: Rows) -> bool:
        return not self.one_at_a_time or pane.has_class("current")

    def fit(self) -> None:
        """Adapt the layout to the terminal's width."""
        self._page.set_class(self.narrow, "narrow")
        self._page.set_class(self.one_at_a_time, "single")
        self.on_fit()

    def stack(self, wanted: bool) -> None:
        """Put the first column above the second, unless the terminal is wide enough for both."""
        is_cramped = self._page.appearance.terminal_size().width < _STACKED_BELOW_COLUMNS
        has_two_columns = not (self.narrow or self.one_at_a_time)
        self._page.set_class(wanted and is_cramped and has_two_columns, "stacked")

    def show(self, pane: Rows) -> None:
        """Make a pane the current one, and focus it."""
        for other in self._page.list_panes():
            other.set_class(other is pane, "current")
        for column in self._page.query(".column"):
            column.set_class(pane in column.children, "current")
        pane.has_unread = False
        self._page.set_focus(pane, scroll_visible=False)
        self._page.refresh_bars()

    def follow_focus(self) -> None:
        """Make the focused pane current, after a click has moved the focus."""
        pane = self._page.focused
        if isinstance(pane, Rows) and pane in self._page.list_panes() and not pane.has_class("current"):
            self.show(pane)

    def tab_bar(self) -> Bar:
        return Bar(self._page.appearance, "tabs", self._draw_tabs)

    def _draw_tabs(self, width: int, theme: RenderTheme) -> Text:
        highlighted = theme.primary + Style(bold=True, reverse=True)
        tabs = []
        for number, pane in enumerate(self._page.list_panes()):
            style = highlighted if pane.has_class("current") else theme.muted
            title = f"{pane.tab} ●" if pane.has_unread else pane.tab
            tabs.append(Text.assemble((f" {title} ", style + clickable(f"screen.show_pane({number})"))))
        key = self._page.keymap.hint(actions.NEXT_PANE)
        return Text(" ").join([*tabs, Text(f" ⇥ {key}", theme.faint)])

    def _step(self, step: int) -> None:
        """Go to the next or previous pane. On a form, which has no panes, go to a field."""
        if panes := self._page.list_panes():
            current = next((index for index, pane in enumerate(panes) if pane.has_class("current")), 0)
            self.show(panes[(current + step) % len(panes)])
        elif step > 0:
            self._page.focus_next()
        else:
            self._page.focus_previous()

    def _toggle_zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed
        self.fit()
