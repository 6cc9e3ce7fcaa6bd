"""Noticing that the files differ from what was agreed."""

import asyncio
import time
from collections.abc import Callable

from ...core import api
from ...core.negotiation.session import Session, Status

# A look runs git, so the watch rests far longer than it works.
_REST_PER_SECOND_OF_WORK = 200
_LONGEST_REST_SECONDS = 60


class StaleWatch:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._session: Session | None = None
        self._looking = False
        self._rest_until = 0.0
        self.changed_files: list[str] = []

    def follow(self, session: Session) -> None:
        if session != self._session:
            self._session, self.changed_files, self._rest_until = session, [], 0.0

    @property
    def due(self) -> bool:
        agreed = self._session is not None and self._session.outcome == Status.AGREED
        return agreed and not self._looking and time.monotonic() >= self._rest_until

    async def look(self) -> None:
        session, started = self._session, time.monotonic()
        assert session
        self._looking = True
        changed_files = await asyncio.to_thread(api.stale, session)
        self._looking = False
        if session is not self._session:  # it has moved on, and this look says nothing of it
            return
        rest = _REST_PER_SECOND_OF_WORK * (time.monotonic() - started)
        self._rest_until = time.monotonic() + min(_LONGEST_REST_SECONDS, rest)
        if changed_files != self.changed_files:
            self.changed_files = changed_files
            self._on_change()
