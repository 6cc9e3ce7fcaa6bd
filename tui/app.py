"""The Textual application: it opens screens, sends each key to its action, and watches the store.

Pages never import this module. They know the app only as their `Services`.
"""

import asyncio
import gc
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from inspect import isawaitable
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual import events
from textual.actions import ActionParseResult
from textual.app import App, SystemCommand
from textual.dom import DOMNode
from textual.message import Message
from textual.screen import Screen

from ..core.base.text import count, inert
from ..core.errors import Refusal
from ..core.model.turn import Turn
from ..core.present import states
from ..core.store.database import Store, Watcher
from ..core.usecases import personal
from ..core.views import ConsensusRun, View
from . import tasks, terminal
from .actions import Handler, Handlers, disabled
from .appearance import DARK, LIGHT, Appearance, adapt_to_terminal, make_render_theme
from .keymap import Keymap, is_text_box
from .models.live import LiveModel, Unsent
from .models.queue import MoveQueue, QueuedMove
from .models.session import SessionModel
from .page import Destination, Page
from .screens.review import ReviewScreen
from .tasks import Tasks, in_background
from .terminal import ExternalEditor
from .widgets.rows import Rows

if TYPE_CHECKING:
    from .inbox_watch import InboxWatch
    from .models.inbox import InboxModel

_STORE_POLL_SECONDS = 0.04
_QUIET_STORE_POLL_SECONDS = 0.08
_QUIET_AFTER_SECONDS = 5
_TOAST_SECONDS = 4
_WARNING_SECONDS = 10
_SLOW_QUIT_SECONDS = 1


class StoreChanged(Message):
    def can_replace(self, message: Message) -> bool:
        return isinstance(message, StoreChanged)


class NegotiatorApp(App[str | None]):
    TITLE = "negotiator"
    CSS_PATH: ClassVar[list[str | PurePath]] = ["../styles/app.tcss"]
    ALLOW_SELECT = False

    def __init__(self, store: Store, destination: Destination = None) -> None:
        """Read what the first screen needs. Once the app runs, only threads use the store."""
        super().__init__()
        self.store = store
        self._first_model: LiveModel[Any] | None = _load_model(store, destination)
        self._sessions: list[SessionModel] = []  # on screen, or with a draft that is not saved yet
        self._first_turns = _running_turns(destination)
        self._inbox: InboxWatch | None = None  # until after the first paint
        self._visited: Page | None = None  # the page that the key for the next session opened last
        self._has_painted = False
        self._has_unmounted = False
        self._is_quitting = self._has_announced_wait = False
        self._unsaved_draft: object = None  # the draft that we last warned about
        self._moves_warned_of: set[QueuedMove] = set()
        self._last_explanation = ("", 0.0)  # why an action was disabled, and when we said so
        self.last_used_at = 0.0

        self._keymap_error: Refusal | None = None
        try:
            keymap = Keymap(personal.key_settings())
        except Refusal as refusal:
            keymap, self._keymap_error = Keymap(), refusal

        colour_system = None if self.no_color else self.console.color_system
        self.appearance = Appearance(
            lambda: make_render_theme(self.theme_variables, colour_system, self._has_painted), lambda: self.size, keymap
        )
        self.animation_level = "none"
        for theme in (DARK, LIGHT):
            self.register_theme(adapt_to_terminal(theme, colour_system))
        saved_theme = personal.preference(store, "theme") or ""
        self.theme = saved_theme if saved_theme in self.available_themes else DARK.name
        self.stylesheet.set_variables(self.get_css_variables())  # see `refresh_css`
        self._saved_theme = self.theme
        self._saving_theme = asyncio.Lock()

        self.editor = ExternalEditor(self, self.tell, self.warn)
        self.unsent = Unsent(store, Tasks(self, self.warn))
        self.move_queue = MoveQueue(self, self.warn, self._show_queued_moves)

    def _show_queued_moves(self) -> None:
        for model in self._sessions:
            model.notify()

    def run_to_end(self) -> str | None:
        """Run the dashboard, and return the id of the session that was open when the user quit."""
        with _before_termination(self._save_typed_text):
            session_id = self.run()
        if self.return_code:
            self._save_typed_text()
            message = "The dashboard hit a bug. Your sessions and drafts are safe. Please report it."
            raise Refusal("internal_error", message)
        return session_id

    def _fatal_error(self) -> None:
        """Exit with a plain traceback. Textual's shows local variables, which can hold tokens and private code."""
        self.panic(Text(inert(traceback.format_exc())))

    def _save_typed_text(self) -> None:
        self.editor.collect_saved_edits()
        for model in self._sessions:
            with suppress(Refusal):
                model.save_draft_before_exit()
        with suppress(Refusal):
            self.unsent.save_before_exit()

    def tell(self, text: str) -> None:
        self.notify(inert(text), timeout=_TOAST_SECONDS, markup=False)

    def warn(self, text: str) -> None:
        self.notify(inert(text), severity="error", timeout=_WARNING_SECONDS, markup=False)

    # Routing

    @property
    def pages(self) -> list[Page]:
        return [screen for screen in self.screen_stack if isinstance(screen, Page)]

    def get_default_screen(self) -> Screen[Any]:
        model, self._first_model = self._first_model, None
        assert model
        return self.screen_for(model)

    async def load_screen(self, destination: Destination) -> Page:
        return self.screen_for(await asyncio.to_thread(_load_model, self.store, destination))

    def screen_for(self, model: LiveModel[Any]) -> Page:
        if isinstance(model, SessionModel):
            in_use = [other for other in self._sessions if other.listeners or not other.draft_is_saved]
            self._sessions = [model, *in_use]
            return ReviewScreen(self, model)
        from .models.inbox import InboxModel
        from .screens.home import HomeScreen

        if isinstance(model, InboxModel):
            return HomeScreen(self, model)
        from .screens.consensus import ConsensusModel, ConsensusScreen

        assert isinstance(model, ConsensusModel)
        return ConsensusScreen(self, model)

    async def open_proof(self, model: SessionModel, finding_id: str | None) -> None:
        from .screens.proof import ProofScreen  # no first paint needs it

        await self.push_screen(ProofScreen(self, model, finding_id))

    def page_mounted(self, page: Page) -> None:
        """Do nothing. The demo overrides this to add its line of advice to every page."""

    # The next session that needs the user

    def next_session_handler(self, page: Page) -> Handler:
        others = self._inbox.model.state.waiting_after(page.entry_id) if self._inbox else []
        if not others:
            return disabled("No other session needs you." if page.entry_id else "No session needs you.")
        label = states.need_you(len(others), more=page.entry_id is not None)
        return Handler(partial(self._visit, others[0]), label=label)

    async def _visit(self, entry: View | ConsensusRun) -> None:
        """Show a session in place of the last one visited, so that going back leads to where the visits began."""
        pages = self.pages
        staying = pages[: pages.index(self._visited)] if self._visited in pages else pages
        page = None if staying[-1].entry_id == entry.id else await self.load_screen(entry)
        with self.batch_update():
            if self._visited and self._visited.is_open:
                self._visited.leave()
            self._visited = page
            if page:
                await self.push_screen(page)
                await page.before_first_paint()

    async def _start_watching_the_inbox(self) -> None:
        try:
            model = await asyncio.to_thread(_load_inbox, self.store, self.pages[0].live_model, self._first_turns)
        except Refusal as refusal:
            self.warn(f"Other sessions are not watched. {refusal.message}")
            return
        from .inbox_watch import InboxWatch

        self._inbox = InboxWatch(self, self, model)

    # Start-up and themes

    async def on_mount(self) -> None:
        await self.pages[0].before_first_paint()

    def on_ready(self) -> None:
        self.theme_changed_signal.subscribe(self, self._theme_changed)
        threading.Thread(target=self._watch_store, daemon=True).start()
        self.call_after_refresh(self._after_first_paint)

    def _after_first_paint(self) -> None:
        gc.freeze()  # start-up's objects live until exit, so collections need not scan them
        gc.set_threshold(5_000)  # each line that Textual paints leaves a cycle. Start-up sets this far higher
        self._has_painted = True
        self._restyle()
        in_background(self, self._start_watching_the_inbox)
        if self._keymap_error:
            self.warn(f"{self._keymap_error.message} Until then, the default keys apply.")

    def refresh_css(self, animate: bool = True) -> None:
        """Skip the refresh that setting the theme causes at start-up: it parses every sheet again."""
        if self._has_painted:
            super().refresh_css(animate)

    def _restyle(self) -> None:
        self.appearance.forget_theme()
        for screen in self.screen_stack:
            screen.query("Rows, Bar").refresh()

    def switch_light_and_dark(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def _theme_changed(self, _: object) -> None:
        self._restyle()
        in_background(self, self._save_theme)

    async def _save_theme(self) -> None:
        async with self._saving_theme:
            if self.theme != self._saved_theme:
                self._saved_theme = self.theme
                with suppress(Refusal):
                    await asyncio.to_thread(personal.save_preference, self.store, "theme", self.theme)

    # Watching the store

    def _watch_store(self) -> None:
        # This is a thread, because a timer that woke the event loop this often would use
        # several times as much CPU.
        with suppress(Refusal), closing(Watcher(self.store)) as watcher:
            quiet_from = 0.0
            while not self._has_unmounted:
                if watcher.changed():
                    quiet_from = time.monotonic() + _QUIET_AFTER_SECONDS
                    self.post_message(StoreChanged())
                is_quiet = time.monotonic() >= quiet_from
                time.sleep(_QUIET_STORE_POLL_SECONDS if is_quiet else _STORE_POLL_SECONDS)

    def on_unmount(self) -> None:
        self._has_unmounted = True
        if self._inbox:
            self._inbox.alerts.restore_title()

    def on_store_changed(self) -> None:
        lowest_page_by_model = {page.live_model: page for page in reversed(self.pages)}
        for page in lowest_page_by_model.values():
            page.reload()
        if self._inbox:
            self._inbox.store_changed()

    # Dispatching keys

    async def on_event(self, event: events.Event) -> None:
        """Finish each key before reading the next, so that fast typing acts in the order typed."""
        if isinstance(event, events.Key | events.MouseDown | events.MouseScrollDown | events.AppFocus):
            self.last_used_at = time.monotonic()
            if self._inbox and not isinstance(event, events.AppFocus):
                self._inbox.alerts.restore_title()  # the user is back
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        text_box = self.focused if is_text_box(self.focused) else None
        if isinstance(event, events.Key) and await self._handle_key(event, typing=text_box is not None):
            return
        await super().on_event(event)
        is_idle = asyncio.Event()
        if text_box and text_box.call_later(is_idle.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(is_idle.wait(), 2)

    async def _handle_key(self, event: events.Key, typing: bool) -> bool:
        """Perform the key's action, and tell whether the key had one."""
        handlers = self._current_handlers()
        if action := self.appearance.keymap.action_for(event, handlers, typing):
            self.app_focus = True
            await self.perform(handlers[action])
            return True
        if event.key == "ctrl+c":
            await self.action_quit()
            return True
        if typing and not event.is_printable:
            # Textual would run a text box's own binding, such as backspace, only after the
            # characters that were typed later.
            active = self.screen.active_bindings.get(event.key)
            if active:
                return await self.run_action(active.binding.action, active.node)
        if event.key == "ctrl+z":  # last, because it means undo in a text box and can be remapped
            await self.perform(Handler(partial(terminal.suspend, self)))
            return True
        return False

    def _current_handlers(self) -> Handlers:
        if isinstance(self.screen, Page):
            return self.screen.handlers()
        if isinstance(self.focused, Rows):  # a dialog that scrolls
            return self.focused.handlers()
        return {}

    async def perform(self, handler: Handler) -> None:
        if handler.why_not:
            self._explain(handler.why_not)
            return
        try:
            result = handler.run()
            if isawaitable(result):
                await result
        except Refusal as refusal:
            self.warn(refusal.message)
        if isinstance(self.screen, Page):
            self.screen.footer.refresh_if_changed()

    def _explain(self, reason: str) -> None:
        """Say why an action is disabled, but only once while its key is held down."""
        last_reason, shown_at = self._last_explanation
        if reason != last_reason or time.monotonic() - shown_at > _TOAST_SECONDS:
            self._last_explanation = reason, time.monotonic()
            self.tell(reason)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Run one of Textual's bindings, which dialogs use, and show any refusal as a warning."""
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except Refusal as refusal:
            self.warn(refusal.message)
            return True

    # Quitting

    async def action_quit(self) -> None:
        """Quit after background tasks have finished and drafts are saved, unless the user insists."""
        queued = self.move_queue.waiting
        if not set(queued) <= self._moves_warned_of:  # they may wait for minutes, so quitting does not wait for them
            self._moves_warned_of = set(queued)
            self.warn(f"Quitting would drop {count(len(queued), 'queued move')}. Quit again to do that.")
            return
        drafts_are_saved = all(model.draft_is_saved for model in self._sessions)
        if self._has_announced_wait or (drafts_are_saved and not tasks.any_unfinished(self)):
            self.exit(self.pages[-1].session_id)
        elif not self._is_quitting:
            self._is_quitting = True
            self.run_worker(self._finish_and_quit(self._sessions))

    async def _finish_and_quit(self, sessions: list[SessionModel]) -> None:
        timer = self.set_timer(_SLOW_QUIT_SECONDS, self._announce_wait)
        await tasks.wait_for_all(self)
        may_quit = [await self._save_or_warn(model) for model in sessions]
        timer.stop()
        self._is_quitting = self._has_announced_wait = False
        if all(may_quit):
            self.exit(self.pages[-1].session_id)

    def _announce_wait(self) -> None:
        self._has_announced_wait = True
        self.warn("Finishing what you asked for first. Quit again to leave now, which may lose that.")

    async def _save_or_warn(self, model: SessionModel) -> bool:
        """Save the draft, and tell whether we may quit. A failed save prevents that only once."""
        try:
            await model.save_draft()
        except Refusal as refusal:
            if model.draft != self._unsaved_draft:
                self._unsaved_draft = model.draft
                self.warn(f"Your draft is not saved. {refusal.message} If it fails again, quitting leaves without it.")
                return False
        return True

    # The command palette

    async def action_command_palette(self) -> None:  # type: ignore[override]
        await self._open_palette(self.get_system_commands(self.screen), "Search for commands…")

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, Page):
            for action, handler in screen.handlers().items():
                if handler.why_not is None:
                    keys = self.appearance.keymap.display_all(action)
                    yield SystemCommand(action.help, keys, partial(screen.perform, action.id))
        yield SystemCommand("Choose a theme", "", self._choose_theme)

    async def _choose_theme(self) -> None:
        names = sorted(self.available_themes)
        commands = [SystemCommand(name, "", partial(setattr, self, "theme", name)) for name in names]
        await self._open_palette(commands, "Search for themes…")

    async def _open_palette(self, commands: Iterable[SystemCommand], hint: str) -> None:
        from .dialogs import CommandPalette  # its widgets would delay the first paint

        if not isinstance(self.screen, CommandPalette):
            await self.push_screen(CommandPalette(self.appearance, commands, hint))


def _load_model(store: Store, destination: Destination) -> LiveModel[Any]:
    if destination is None:
        from .models.inbox import InboxModel  # a review's first paint does not need it

        return InboxModel(store)
    if isinstance(destination, View):
        return SessionModel(store, destination)
    from .screens.consensus import ConsensusModel  # it loads git and the agents

    return ConsensusModel(store, destination)


def _running_turns(destination: Destination) -> list[Turn]:
    turn = destination.turn if destination else None
    return [turn] if turn and turn.running else []


def _load_inbox(store: Store, first_model: LiveModel[Any] | None, running: list[Turn]) -> "InboxModel":
    """Return Home's model if Home was the first screen, or else read one."""
    from .models.inbox import InboxModel

    return first_model if isinstance(first_model, InboxModel) else InboxModel(store, running)


@contextmanager
def _before_termination(save: Callable[[], None]) -> Iterator[None]:
    """Call `save` on a hang-up or a `kill`, and then let the signal have its usual effect.

    By then the terminal may be gone and the event loop stuck, so `save` must need neither.
    """
    previous = {number: signal.getsignal(number) for number in (signal.SIGHUP, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def save_and_end(number: int, _: object) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # both the shell and the kernel send a hang-up
        try:
            save()
        finally:
            restore()
            signal.raise_signal(number)

    for number, handler in previous.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, save_and_end)
    try:
        yield
    finally:
        restore()
