"""The dashboard's application: the theme, news from the store, and the palette."""

import asyncio
import gc
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import events
from textual.actions import ActionParseResult
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.dom import DOMNode
from textual.message import Message
from textual.screen import Screen

from ..core import api
from ..core.errors import Refusal
from ..core.negotiation.session import SCRIPTED
from ..core.text import inert
from . import themes
from .drawing.look import Look
from .screens.base import Page, applies

if TYPE_CHECKING:
    from ..core.consensus import runs

    Subject = api.View | runs.Consensus | None

_POLL_SECONDS = 0.04


class StoreChanged(Message):
    def can_replace(self, message: Message) -> bool:
        return isinstance(message, StoreChanged)


class NegotiatorApp(App[str | None]):
    """It ends with the id of the session that it was left on."""

    TITLE = "negotiator"
    CSS_PATH = "../styles/app.tcss"
    ALLOW_SELECT = False
    BINDINGS = [Binding("ctrl+c", "quit", show=False, system=True)]

    def __init__(self, subject: "Subject" = None) -> None:
        super().__init__()
        self._subject = subject
        self._leaving = threading.Event()
        self._look: Look | None = None
        self._painted = False
        self.animation_level = "none"
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self._remembered = api.preference("theme")
        self.theme = self._remembered if self._remembered in self.available_themes else themes.DARK.name

    def get_default_screen(self) -> Screen[Any]:
        return self.screen_for(self._subject)

    def screen_for(self, subject: "Subject") -> Page:
        # Each screen's module is imported when it is first shown.
        if subject is None:
            from .screens.home import Home

            return Home()
        if isinstance(subject, api.View) and subject.session.reviewer == SCRIPTED:
            from .screens.tour import Tour

            return Tour(subject)
        if isinstance(subject, api.View):
            from .screens.review import Review

            return Review(subject)
        from .screens.consensus import Consensus

        return Consensus(subject)

    @property
    def look(self) -> Look:
        self._look = self._look or Look(self.theme_variables, self.no_color, self._painted)
        return self._look

    def on_ready(self) -> None:
        self.theme_changed_signal.subscribe(self, self._theme_changed)
        threading.Thread(target=self._watch_store, daemon=True).start()
        self.call_after_refresh(self._after_first_paint)

    def _after_first_paint(self) -> None:
        gc.freeze()  # what start-up made stays for good, and need not be scanned at each collection
        gc.set_threshold(20_000)  # the command line sets it far higher for start-up
        self._painted = True
        self._restyle()

    def _restyle(self) -> None:
        self._look = None
        for screen in self.screen_stack:
            for widget in screen.query("Rows, Bar"):
                widget.refresh()

    def _theme_changed(self, _: object) -> None:
        self._restyle()
        if self.theme != (self._remembered or themes.DARK.name):
            self._remembered = self.theme
            with suppress(Refusal):
                api.save_preference("theme", self.theme)

    def _watch_store(self) -> None:
        # A thread, since a timer that woke the event loop this often would cost several times the CPU.
        with suppress(Refusal), closing(api.Watcher()) as watcher:
            while not self._leaving.wait(_POLL_SECONDS):
                if watcher.changed():
                    self.post_message(StoreChanged())

    def on_unmount(self) -> None:
        self._leaving.set()

    def on_store_changed(self) -> None:
        for screen in self.screen_stack:
            if screen in self.screen_stack and isinstance(screen, Page) and screen.is_mounted:  # one may close others
                screen.attempt(screen.reload)

    async def on_event(self, event: events.Event) -> None:
        """Input takes effect in the order in which it was typed, also when it comes in a burst.

        Textual queues text for a box, but runs a key's binding at another time, so ^s could overtake a paste.
        """
        box = self.focused if isinstance(event, events.Key | events.Paste) and not event.is_forwarded else None
        if box is None or not box.check_consume_key("a", "a"):
            await super().on_event(event)
            return
        bound = isinstance(event, events.Key) and not event.is_printable and self.screen.active_bindings.get(event.key)
        if not (bound and await self.run_action(bound.binding.action, bound.node)):
            await super().on_event(event)
            taken = asyncio.Event()
            if box.call_later(taken.set):
                with suppress(TimeoutError):
                    await asyncio.wait_for(taken.wait(), 2)

    def tell(self, text: str, trouble: bool = False) -> None:
        self.notify(
            inert(text), severity="error" if trouble else "information", timeout=10 if trouble else 4, markup=False
        )

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except Refusal as refusal:
            self.tell(refusal.message, trouble=True)
            return True

    async def action_quit(self) -> None:
        pages = [screen for screen in self.screen_stack if isinstance(screen, Page)]
        self.exit(pages[-1].session_id)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for node, binding, keys in screen.actions() if isinstance(screen, Page) else ():
            if applies(node, binding):
                yield SystemCommand(binding.tooltip, keys, partial(self.run_action, binding.action, node))
        yield SystemCommand("Choose a theme", "", self.action_change_theme)


def run(subject: "Subject") -> str | None:
    app = NegotiatorApp(subject)
    left_on = app.run()
    if app.return_code:
        raise Refusal("internal_error", "The dashboard hit a bug. Your sessions and drafts are safe. Please report it.")
    return left_on
