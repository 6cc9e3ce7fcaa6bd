"""Watching every session that Home covers: announcing the turns that end, and knowing which need the user."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from textual.app import App

from ..core.announcements import announcement
from ..core.errors import Refusal
from .alerts import Alerts
from .models.inbox import InboxModel
from .page import Services
from .tasks import Tasks, in_background

_TICK_SECONDS = 2


class InboxWatch:
    """Keeps the inbox up to date on every screen. The app creates it after the first paint, to start faster."""

    def __init__(self, app: App[Any], services: Services, model: InboxModel) -> None:
        self._app, self._services, self.model = app, services, model
        self.alerts = Alerts(app)
        self._git_checks = Tasks(app, services.warn, read_only=True)
        self._waiting_ids: list[str] = []
        model.listeners.append(self._model_changed)
        app.set_interval(_TICK_SECONDS, self._tick)
        self.store_changed()

    def store_changed(self) -> None:
        if not self.model.refresh_is_queued:
            self._in_background(self.model.follow_the_store)

    def _in_background(self, work: Callable[[], Awaitable[None]]) -> None:
        async def perform() -> None:
            try:
                await work()
            except Refusal as refusal:
                if self._is_home_showing:  # any other page reports the store's faults itself
                    self._services.warn(refusal.message)

        in_background(self._app, perform)

    @property
    def _is_home_showing(self) -> bool:
        return any(page.live_model is self.model for page in self._services.pages[-1:])

    def _tick(self) -> None:
        if self.model.has_running_turns:
            self._in_background(self.model.fail_lost_turns)
        self._check_retirements_if_due()
        self._announce()  # the turns that ended while an editor had the terminal

    def _model_changed(self) -> None:
        waiting_ids = [entry.id for entry in self.model.state.waiting]
        if waiting_ids != self._waiting_ids:
            self._waiting_ids = waiting_ids
            for page in self._services.pages:
                page.footer.refresh_if_changed()
        self._check_retirements_if_due()
        self._announce()

    def _check_retirements_if_due(self) -> None:
        if self.model.retirement_check_is_due(self._is_home_showing, self._services.last_used_at):
            self._git_checks.start("git", partial(self.model.check_retirements, self._is_home_showing))

    def _announce(self) -> None:
        if not (self.model.has_ended_turns and self.alerts.has_the_terminal and self._services.pages):
            return
        news = []
        for entry, turn in self.model.take_ended_turns({page.entry_id for page in self._services.pages}):
            if line := announcement(entry, turn):
                news.append(line)
                is_in_its_row = self._is_home_showing and not turn.is_side_job
                if not (is_in_its_row or entry.id == self._services.pages[-1].entry_id):
                    toast = self._services.warn if turn.state == "failed" else self._services.tell
                    toast(line)
        if news:
            self.alerts.alert(news)
