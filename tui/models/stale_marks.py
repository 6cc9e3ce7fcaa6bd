"""Finding out which of the agreements on Home are stale, once for each visit."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from textual.app import App

from ...core.gate import staleness
from ...core.model.session import Session
from ...core.store.database import default_store
from ..tasks import Tasks, in_daemon_thread
from .stale_watch import REST_FROM_GITHUB_SECONDS

_Agreement = tuple[str, int]  # a session's id, and its round


def _agreement(session: Session) -> _Agreement:
    return session.session_id, session.round


class StaleMarks:
    def __init__(self, app: App[Any], in_view: Callable[[], Iterable[Session]], on_change: Callable[[], None]) -> None:
        self._in_view, self._on_change = in_view, on_change
        # Two queues, so that waiting for GitHub holds up no other mark. `api.stale` refuses nothing.
        self._at_hand = Tasks(app, lambda _: None, read_only=True)
        self._on_github = Tasks(app, lambda _: None, read_only=True)
        self._changed_files: dict[_Agreement, list[str]] = {}
        self._checked_at: dict[_Agreement, float] = {}
        self._visit_began = time.monotonic()

    def changed_files(self, session: Session) -> list[str]:
        return self._changed_files.get(_agreement(session), []) if session.needs_no_move else []

    def begin_visit(self) -> None:
        self._visit_began = time.monotonic()

    def check(self) -> None:
        """The agreements in view that this visit has not checked yet."""
        for session in filter(self._is_due, self._in_view()):
            queue = self._on_github if session.pull_request else self._at_hand
            queue.start(session.session_id, partial(self._check_one, session))

    def _is_due(self, session: Session) -> bool:
        checked_at = self._checked_at.get(_agreement(session))
        holds_for = REST_FROM_GITHUB_SECONDS if session.pull_request else 0
        return session.needs_no_move and (checked_at is None or checked_at + holds_for < self._visit_began)

    async def _check_one(self, session: Session) -> None:
        if _agreement(session) not in map(_agreement, self._in_view()):  # it was only scrolled past
            return
        self._checked_at[_agreement(session)] = time.monotonic()
        changed_files = await in_daemon_thread(
            lambda: staleness.stale(default_store(), session)
        )  # its first use loads modules
        if changed_files != self.changed_files(session):
            self._changed_files[_agreement(session)] = changed_files
            self._on_change()
