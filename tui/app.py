"""The dashboard's application: it opens screens, hands each key to its action, and passes on news from the store."""

import asyncio
import gc
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from functools import cached_property, partial
from inspect import isawaitable
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.actions import ActionParseResult
from textual.app import App, SystemCommand
from textual.dom import DOMNode
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget

from ..core.base.text import inert
from ..core.errors import Refusal
from ..core.store.database import Watcher, default_store
from ..core.usecases import personal
from ..core.views import ConsensusRun, View
from . import themes
from .actions import Handler, Handlers
from .appearance import Appearance
from .keymap import Keymap, is_text_box
from .models.consensus import ConsensusModel
from .models.home import HomeModel
from .models.session import SessionModel
from .page import Page
from .quitting import Quitting, before_being_ended
from .tasks import Tasks, in_background
from .unsent import Unsent
from .widgets.rows import Rows

if TYPE_CHECKING:
    from .editor import Editor

Destination = View | ConsensusRun | None  # None is Home
Model = SessionModel | ConsensusModel | HomeModel

_POLL_SECONDS, _QUIET_POLL_SECONDS = 0.04, 0.08
_QUIET_AFTER_SECONDS = 5
_TOAST_SECONDS, _TROUBLE_SECONDS = 4, 10


class StoreChanged(Message):
    def can_replace(self, message: Message) -> bool:
        return isinstance(message, StoreChanged)


def _load(destination: Destination) -> Model:
    if isinstance(destination, View):
        return SessionModel(destination)
    return ConsensusModel(destination) if destination else HomeModel()


class NegotiatorApp(App[str | None]):
    TITLE = "negotiator"
    CSS_PATH: ClassVar[list[str | PurePath]] = ["../styles/app.tcss"]
    ALLOW_SELECT = False

    def __init__(self, destination: Destination = None) -> None:
        """It reads what the first screen needs. Once the app runs, the store is used only from threads."""
        super().__init__()
        self._first_model: Model | None = _load(destination)
        self._sessions: list[SessionModel] = []  # those on screen, and any whose draft has yet to be saved
        self._leaving = False
        self._painted = False
        self.last_used_at = 0.0
        self._quitting = Quitting(
            self, leave=lambda: self.exit(self.pages[-1].session_id), warn=partial(self.tell, trouble=True)
        )
        self._explained = ("", 0.0)  # the latest reason given for a disabled action, and when
        self._keys_problem: Refusal | None = None
        try:
            keymap = Keymap(personal.key_settings())
        except Refusal as refusal:
            keymap, self._keys_problem = Keymap(), refusal
        colour_system = None if self.no_color else self.console.color_system
        self.appearance = Appearance(
            lambda: themes.for_rendering(self.theme_variables, colour_system, detailed=self._painted),
            lambda: self.size,
            keymap,
        )
        self.animation_level = "none"
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(themes.for_terminal(theme, colour_system))
        remembered = personal.preference(default_store(), "theme") or ""
        self.theme = self._saved_theme = remembered if remembered in self.available_themes else themes.DARK.name
        self.stylesheet.set_variables(self.get_css_variables())  # see `refresh_css`
        self._saving_theme = asyncio.Lock()

    def run_to_end(self) -> str | None:
        """Returns the id of the session that it was left on."""
        with before_being_ended(self._keep_what_was_typed):
            left_on = self.run()
        if self.return_code:
            self._keep_what_was_typed()
            message = "The dashboard hit a bug. Your sessions and drafts are safe. Please report it."
            raise Refusal("internal_error", message)
        return left_on

    def _keep_what_was_typed(self) -> None:
        self.editor.take_what_was_saved()
        for model in self._sessions:
            with suppress(Refusal):
                model.save_draft_before_exit()
        with suppress(Refusal):
            self.unsent.save_before_exit()

    @cached_property
    def editor(self) -> "Editor":
        from .editor import Editor  # it would delay the first paint

        return Editor(self, self.tell, self.tell_refusal)

    @cached_property
    def unsent(self) -> Unsent:
        return Unsent(Tasks(self, self.tell_refusal))

    # Screens

    def get_default_screen(self) -> Screen[Any]:
        model, self._first_model = self._first_model, None
        assert model
        return self.screen_for(model)

    def screen_for(self, model: Model) -> Page:
        """Each screen's module is imported when it is first shown."""
        if isinstance(model, SessionModel):
            from .screens.review import ReviewScreen

            self._sessions = [model, *(it for it in self._sessions if it.listeners or not it.draft_is_saved)]
            return ReviewScreen(model)
        if isinstance(model, ConsensusModel):
            from .screens.consensus import ConsensusScreen

            return ConsensusScreen(model)
        from .screens.home import HomeScreen

        return HomeScreen(model)

    async def load_screen(self, destination: Destination) -> Page:
        return self.screen_for(await asyncio.to_thread(_load, destination))

    async def on_mount(self) -> None:
        await self.pages[0].open_what_comes_first()  # Textual paints only after this

    def page_mounted(self, page: Page) -> None:
        """For a subclass that adds to every screen."""

    async def open_page(self, page: Page) -> None:
        with self.batch_update():
            await self.push_screen(page)
            await page.open_what_comes_first()

    async def open_proof(self, model: SessionModel, finding_id: str | None) -> None:
        """From any screen of a session. The id None is the test command."""
        from .screens.proof import ProofScreen  # it would delay the first paint

        await self.push_screen(ProofScreen(model, finding_id))

    @property
    def pages(self) -> list[Page]:
        return [screen for screen in self.screen_stack if isinstance(screen, Page)]

    async def action_quit(self) -> None:
        self._quitting.request(self._sessions)

    def tell(self, text: str, trouble: bool = False) -> None:
        if trouble:
            self.notify(inert(text), severity="error", timeout=_TROUBLE_SECONDS, markup=False)
        else:
            self.notify(inert(text), timeout=_TOAST_SECONDS, markup=False)

    def tell_refusal(self, refusal: Refusal) -> None:
        self.tell(refusal.message, trouble=True)

    # Starting up, and the theme

    def on_ready(self) -> None:
        self.theme_changed_signal.subscribe(self, self._theme_changed)
        threading.Thread(target=self._watch_store, daemon=True).start()
        self.call_after_refresh(self._after_first_paint)

    def _after_first_paint(self) -> None:
        gc.freeze()  # what start-up made stays for good, and need not be scanned at each collection
        gc.set_threshold(20_000)  # the command line sets it far higher for start-up
        self._painted = True
        self._restyle()
        if self._keys_problem:
            self.tell(f"{self._keys_problem.message} Until then, the usual keys apply.", trouble=True)

    def refresh_css(self, animate: bool = True) -> None:
        """Setting the theme asks for this. At start-up it would only parse every sheet a second time."""
        if self._painted:
            super().refresh_css(animate)

    def _restyle(self) -> None:
        self.appearance.forget_theme()
        for screen in self.screen_stack:
            screen.query("Rows, Bar").refresh()

    def switch_light_and_dark(self) -> None:
        self.theme = themes.LIGHT.name if self.current_theme.dark else themes.DARK.name

    def _theme_changed(self, _: object) -> None:
        self._restyle()
        in_background(self, self._remember_theme)

    async def _remember_theme(self) -> None:
        async with self._saving_theme:
            if self.theme != self._saved_theme:
                self._saved_theme = self.theme
                with suppress(Refusal):
                    await asyncio.to_thread(personal.save_preference, default_store(), "theme", self.theme)

    # News from the store

    def _watch_store(self) -> None:
        # A thread, since a timer that woke the event loop this often would cost several times the CPU.
        with suppress(Refusal), closing(Watcher(default_store())) as watcher:
            quiet_from = 0.0
            while not self._leaving:
                if watcher.changed():
                    quiet_from = time.monotonic() + _QUIET_AFTER_SECONDS
                    self.post_message(StoreChanged())
                time.sleep(_POLL_SECONDS if time.monotonic() < quiet_from else _QUIET_POLL_SECONDS)

    def on_unmount(self) -> None:
        self._leaving = True

    def on_store_changed(self) -> None:
        lowest_page_of_each_model = {page.live_model: page for page in reversed(self.pages)}
        for page in lowest_page_of_each_model.values():
            page.catch_up()

    # Keys

    async def on_event(self, event: events.Event) -> None:
        """Each key takes effect before the next is read, so a burst acts in the order in which it was typed."""
        if isinstance(event, events.Key | events.MouseDown | events.MouseScrollDown | events.AppFocus):
            self.last_used_at = time.monotonic()
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        text_box = self.focused if is_text_box(self.focused) else None
        if isinstance(event, events.Key) and await self._act_on(event, typing=text_box is not None):
            return
        await super().on_event(event)
        if text_box:
            await self._until_idle(text_box)

    async def _act_on(self, event: events.Key, typing: bool) -> bool:
        handlers = self._handlers()
        if action := self.appearance.keymap.action_for(event, handlers, typing):
            self.app_focus = True
            await self.perform(handlers[action])
            return True
        if event.key == "ctrl+c":
            await self.action_quit()
            return True
        # Textual would run a text box's own binding, such as backspace, only after the characters that follow it.
        if typing and not event.is_printable and (bound := self.screen.active_bindings.get(event.key)):
            return await self.run_action(bound.binding.action, bound.node)
        if event.key == "ctrl+z":  # last, since it is undo in a note, and may be one of the person's own keys
            await self.perform(Handler(self._suspend))
            return True
        return False

    async def _suspend(self) -> None:
        from . import terminal

        await terminal.suspend(self)

    def _handlers(self) -> Handlers:
        if isinstance(self.screen, Page):
            return self.screen.handlers()
        return self.focused.handlers() if isinstance(self.focused, Rows) else {}  # a dialog that scrolls

    @staticmethod
    async def _until_idle(widget: Widget) -> None:
        done = asyncio.Event()
        if widget.call_later(done.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), 2)

    async def perform(self, handler: Handler) -> None:
        if handler.why_not:
            self._explain(handler.why_not)
            return
        try:
            if isawaitable(result := handler.run()):
                await result
        except Refusal as refusal:
            self.tell_refusal(refusal)
        if isinstance(self.screen, Page):
            self.screen.footer.refresh_if_changed()

    def _explain(self, reason: str) -> None:
        """Once, for a key that is held down."""
        last_reason, when = self._explained
        if reason != last_reason or time.monotonic() - when > _TOAST_SECONDS:
            self._explained = reason, time.monotonic()
            self.tell(reason)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Dialogs keep Textual's bindings, and what those do may be refused too."""
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except Refusal as refusal:
            self.tell_refusal(refusal)
            return True

    async def action_command_palette(self) -> None:  # type: ignore[override]
        await self._offer(self.get_system_commands(self.screen), "Search for commands…")

    async def _choose_theme(self) -> None:
        choices = (SystemCommand(name, "", partial(setattr, self, "theme", name)) for name in self.available_themes)
        await self._offer(sorted(choices), "Search for themes…")

    async def _offer(self, commands: Iterable[SystemCommand], hint: str) -> None:
        from .palette import CommandPalette

        if not isinstance(self.screen, CommandPalette):
            await self.push_screen(CommandPalette(self.appearance, commands, hint))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, Page):
            for action, handler in screen.handlers().items():
                if handler.why_not is None:
                    keys = self.appearance.keymap.display_all(action)
                    yield SystemCommand(action.help, keys, partial(screen.perform, action.id))
        yield SystemCommand("Choose a theme", "", self._choose_theme)
