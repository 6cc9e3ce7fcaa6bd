"""Quitting without losing a draft, or anything else that the person has asked for."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from ..core.errors import Refusal
from . import tasks
from .models.session import SessionModel

_PATIENCE_SECONDS = 1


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
        while unfinished := tasks.unfinished(self._app):
            await unfinished[0].wait()
        may_leave = [await self._saved_or_warned_of(model) for model in dict.fromkeys(sessions)]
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
            if model.draft is not self._warned_about:
                self._warned_about = model.draft
                self._warn(f"Your draft is not saved. {refusal.message} If it fails again, quitting leaves without it.")
                return False
        return True
