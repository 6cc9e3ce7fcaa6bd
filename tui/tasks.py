"""Slow work, run in the background in the order in which it was asked for."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import App
from textual.dom import DOMNode
from textual.worker import Worker

from ..core.errors import Refusal

_GROUP = "tasks"
_POLL_SECONDS = 0.01


class Tasks:
    """The workers are the app's, so what a person asked for is done even if they leave the screen."""

    def __init__(self, app: App[Any], on_refusal: Callable[[Refusal], None]) -> None:
        self._app, self._on_refusal = app, on_refusal
        self._one_at_a_time = asyncio.Lock()
        self.under_way: set[str] = set()

    def start(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        """Work of the same name that is already under way is not repeated, so a key pressed twice acts once."""

        async def perform() -> None:
            try:
                async with self._one_at_a_time:
                    await work()
            except Refusal as refusal:
                self._on_refusal(refusal)
            finally:
                self.under_way.discard(name)

        if name not in self.under_way:
            self.under_way.add(name)
            in_background(self._app, perform, _GROUP)

    def in_thread(self, name: str, work: Callable[[], object]) -> None:
        self.start(name, lambda: asyncio.to_thread(work))


def in_background(
    owner: DOMNode, work: Callable[[], Awaitable[None]], group: str = "default", exclusive: bool = False
) -> None:
    # Given a coroutine, a worker that the app's exit keeps from starting would print a warning.
    owner.run_worker(work, group=group, exclusive=exclusive)


def unfinished(app: App[Any]) -> list[Worker[Any]]:
    """The tasks of every screen."""
    return [worker for worker in app.workers if worker.group == _GROUP and not worker.is_finished]


async def all_finished(app: App[Any]) -> None:
    while unfinished(app):
        await asyncio.sleep(_POLL_SECONDS)
