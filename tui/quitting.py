"""Quitting without losing a draft, or anything else that the person has asked for."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import App

from ..core.errors import Refusal
from . import tasks
from .models.session import SessionModel

_PATIENCE_SECONDS = 1


@contextmanager
def before_being_ended(keep: Callable[[], None]) -> Iterator[None]:
    """A hang-up or a `kill` calls `keep`, then takes its course. The screen may be gone, and the event loop stuck."""
    usual = {number: signal.getsignal(number) for number in (signal.SIGHUP, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def keep_and_end(number: int, _: object) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # both the shell and the kernel send one
        try:
            keep()
        finally:
            restore()
            signal.raise_signal(number)

    for number, handler in usual.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, keep_and_end)
    try:
        yield
    finally:
        restore()


class Quitting:
    def __init__(self, app: App[Any], leave: Callable[[], None], warn: Callable[[str], None]) -> None:
        self._app, self._leave, self._warn = app, leave, warn
        self._waiting = False
        self._said_it_waits = False
        self._warned_about: object = None  # the draft that could not be saved

    def request(self, sessions: list[SessionModel]) -> None:
        nothing_left = not tasks.unfinished(self._app) and all(model.draft_is_saved for model in sessions)
        if nothing_left or self._said_it_waits:
            self._leave()
        elif not self._waiting:
            self._waiting = True
            self._app.run_worker(self._finish(sessions))

    async def _finish(self, sessions: list[SessionModel]) -> None:
        timer = self._app.set_timer(_PATIENCE_SECONDS, self._say_it_waits)
        await tasks.all_finished(self._app)
        may_leave = [await self._saved_or_warned_of(model) for model in sessions]
        timer.stop()
        self._waiting = self._said_it_waits = False
        if all(may_leave):
            self._leave()

    def _say_it_waits(self) -> None:
        self._said_it_waits = True
        self._warn("Finishing what you asked for first. Quit again to leave now, which may lose that.")

    async def _saved_or_warned_of(self, model: SessionModel) -> bool:
        try:
            await model.save_draft()
        except Refusal as refusal:
            if model.draft != self._warned_about:
                self._warned_about = model.draft
                self._warn(f"Your draft is not saved. {refusal.message} If it fails again, quitting leaves without it.")
                return False
        return True
