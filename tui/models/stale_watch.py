"""Noticing that the files differ from what was agreed."""

from collections.abc import Callable
from functools import partial

from ...core.gate import staleness
from ...core.model.session import Session
from ...core.store.database import default_store
from .polling import Poller

_REST_PER_CPU_SECOND = 400  # a quarter of a percent of a core
_SHORTEST_REST_SECONDS = 2
_REST_WHILE_IN_USE_SECONDS = 60
REST_FROM_GITHUB_SECONDS = 60


class StaleWatch:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._session: Session | None = None
        self._poller, self._rest, self._is_checking = Poller(), 0.0, False
        self.changed_files: list[str] = []

    def follow(self, session: Session) -> None:
        if session != self._session:
            self._session, self.changed_files, self._rest = session, [], 0.0

    def is_due(self, last_used_at: float) -> bool:
        """However costly a check is, someone who is using the dashboard gets one a minute."""
        agreed = self._session is not None and self._session.accepted
        rest = min(self._rest, _REST_WHILE_IN_USE_SECONDS) if self._poller.is_in_use(last_used_at) else self._rest
        if self._session and self._session.pull_request:
            rest = max(rest, REST_FROM_GITHUB_SECONDS)
        return agreed and not self._is_checking and self._poller.seconds_rested >= rest

    async def check(self) -> None:
        session = self._session
        assert session
        self._is_checking = True
        changed_files = await self._poller.run(lambda: partial(staleness.stale, default_store(), session))
        self._is_checking = False
        if session is not self._session:  # it has moved on, and this check says nothing of it
            return
        self._rest = max(_SHORTEST_REST_SECONDS, _REST_PER_CPU_SECOND * self._poller.cost)
        if changed_files != self.changed_files:
            self.changed_files = changed_files
            self._on_change()
