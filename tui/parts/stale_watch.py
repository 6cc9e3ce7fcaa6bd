"""Noticing that the files differ from what was agreed."""

import math
import time
from collections.abc import Callable
from functools import partial

from ...core import api
from ...core.negotiation.session import Session
from ..tasks import cpu_seconds, in_daemon_thread

# A look runs git, so the watch rests far longer than it works: it takes a quarter of a percent of a core.
_REST_PER_CPU_SECOND = 400
_SHORTEST_REST_SECONDS = 2
_REST_WHILE_IN_USE_SECONDS = 60
REST_FROM_GITHUB_SECONDS = 60


def _look(session: Session) -> tuple[list[str], float]:
    """The changed files, and the CPU time that finding them took."""
    stale = api.stale  # its first use loads modules, which no later look pays for
    before = cpu_seconds()
    return stale(session), cpu_seconds() - before


class StaleWatch:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._session: Session | None = None
        self._looking = False
        self._looked_at, self._rest = -math.inf, 0.0
        self.changed_files: list[str] = []

    def follow(self, session: Session) -> None:
        if session != self._session:
            self._session, self.changed_files, self._rest = session, [], 0.0

    def is_due(self, last_used_at: float) -> bool:
        """However costly a look is, someone who is using the dashboard gets one a minute."""
        agreed = self._session is not None and self._session.agreed_or_settled
        rest = min(self._rest, _REST_WHILE_IN_USE_SECONDS) if last_used_at > self._looked_at else self._rest
        if self._session and self._session.pull_request:
            rest = max(rest, REST_FROM_GITHUB_SECONDS)
        return agreed and not self._looking and time.monotonic() >= self._looked_at + rest

    async def look(self) -> None:
        session = self._session
        assert session
        self._looking = True
        changed_files, cost = await in_daemon_thread(partial(_look, session))
        self._looking = False
        if session is not self._session:  # it has moved on, and this look says nothing of it
            return
        self._looked_at, self._rest = time.monotonic(), max(_SHORTEST_REST_SECONDS, _REST_PER_CPU_SECOND * cost)
        if changed_files != self.changed_files:
            self.changed_files = changed_files
            self._on_change()
