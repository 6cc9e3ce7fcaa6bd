"""The moves that wait until an agent has finished. They outlast their screen, but not the dashboard."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import partial

from textual.app import App

from ...core.errors import Refusal
from ..tasks import Tasks

_POLL_SECONDS = 0.25


@dataclass(eq=False)
class QueuedMove:
    session_id: str
    verb: str  # such as "apply"
    finding_ids: list[str]  # the user can take some out while it waits
    must_wait: Callable[[], bool]  # this reads the store, so it runs in a thread
    make: Callable[[list[str]], Awaitable[None]]


class MoveQueue:
    """Makes each session's moves in the order in which they were asked for."""

    def __init__(self, app: App[str | None], warn: Callable[[str], None], on_change: Callable[[], None]) -> None:
        self._new_queue = partial(Tasks, app, warn, on_change, read_only=True)  # quitting drops them
        self._on_change = on_change
        self._queues: dict[str, Tasks] = {}
        self._waiting: list[QueuedMove] = []

    @property
    def waiting(self) -> list[QueuedMove]:
        return [move for move in self._waiting if move.finding_ids]

    def waiting_in(self, session_id: str) -> list[QueuedMove]:
        return [move for move in self.waiting if move.session_id == session_id]

    async def make_or_add(self, move: QueuedMove) -> None:
        """Make the move now if nothing is in its way, and otherwise queue it."""
        if not self.waiting_in(move.session_id) and await _try_to_make(move):
            return
        self._waiting.append(move)
        queue = self._queues.setdefault(move.session_id, self._new_queue())
        queue.add(partial(self._make_when_free, move))

    def remove(self, session_id: str, finding_ids: Collection[str]) -> None:
        for move in self.waiting_in(session_id):
            move.finding_ids = [id for id in move.finding_ids if id not in finding_ids]
        self._on_change()

    async def _make_when_free(self, move: QueuedMove) -> None:
        try:
            while move.finding_ids and not await _try_to_make(move):
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._waiting.remove(move)


async def _try_to_make(move: QueuedMove) -> bool:
    """Make the move unless an agent is in its way, and tell whether it is done with."""
    if await asyncio.to_thread(move.must_wait):
        return False
    try:
        if move.finding_ids:
            await move.make(move.finding_ids)
    except Refusal as refusal:
        if refusal.code != "turn_running":  # otherwise another turn has just begun
            raise
        return False
    return True
