"""Slow work, run in the background in the order in which it was asked for."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from textual.app import App
from textual.dom import DOMNode
from textual.worker import Worker

from ..core.errors import Refusal

Result = TypeVar("Result")

DAEMON_THREAD = "abandoned at exit"
_GROUP, _READS = "tasks", "reads"
_POLL_SECONDS = 0.01


class Tasks:
    """The workers are the app's, so what a person asked for is done even if they leave the screen."""

    def __init__(self, app: App[Any], on_refusal: Callable[[Refusal], None], read_only: bool = False) -> None:
        """Quitting does not wait for work that is `read_only`."""
        self._app, self._on_refusal = app, on_refusal
        self._group = _READS if read_only else _GROUP
        self._one_at_a_time = asyncio.Lock()
        self.under_way: set[str] = set()
        self.on_change: Callable[[], None] = lambda: None  # of what is under way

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
                self.on_change()

        if name not in self.under_way:
            self.under_way.add(name)
            self.on_change()
            in_background(self._app, perform, self._group)

    def in_thread(self, name: str, work: Callable[[], object]) -> None:
        self.start(name, lambda: asyncio.to_thread(work))


async def in_daemon_thread(work: Callable[[], Result]) -> Result:
    """For what may wait on a network. The program's exit would wait for a thread of `asyncio.to_thread`."""
    outcome: Future[Result] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=run, name=DAEMON_THREAD, daemon=True).start()
    return await asyncio.wrap_future(outcome)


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
