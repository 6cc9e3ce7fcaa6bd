"""Running slow work in the background, so that the screen stays responsive."""

import asyncio
import itertools
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from textual.app import App
from textual.dom import DOMNode

from ..core.errors import Refusal

Result = TypeVar("Result")

DAEMON_THREAD = "abandoned at exit"  # the name of each thread of `in_daemon_thread`
_WRITE_GROUP = "tasks"
_READ_GROUP = "reads"
_POLL_SECONDS = 0.01


class Tasks:
    """A queue of named tasks, which run one at a time in the order in which they were started.

    The app owns the workers, so a task finishes even if the user leaves its screen. Quitting waits
    for the queue, unless it is `read_only`.
    """

    def __init__(
        self,
        app: App[Any],
        warn: Callable[[str], None],
        on_change: Callable[[], None] = lambda: None,
        read_only: bool = False,
    ) -> None:
        """`warn` gets the message of any refusal. `on_change` is called when `pending` changes."""
        self._app, self._warn, self._on_change = app, warn, on_change
        self._group = _READ_GROUP if read_only else _WRITE_GROUP
        self._lock = asyncio.Lock()
        self._numbers = itertools.count()
        self.pending: set[str] = set()  # the names of the tasks that are queued or running

    def start(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        """Queue a task, unless one with this name is pending. So a key pressed twice acts once."""

        async def perform() -> None:
            try:
                async with self._lock:
                    await work()
            except Refusal as refusal:
                self._warn(refusal.message)
            finally:
                self.pending.discard(name)
                self._on_change()

        if name not in self.pending:
            self.pending.add(name)
            self._on_change()
            in_background(self._app, perform, self._group)

    def add(self, work: Callable[[], Awaitable[object]]) -> None:
        """Queue a task, whatever else is pending."""
        self.start(f"task {next(self._numbers)}", work)

    def in_thread(self, name: str, work: Callable[[], object]) -> None:
        """Queue a blocking function."""
        self.start(name, lambda: asyncio.to_thread(work))


def any_unfinished(app: App[Any]) -> bool:
    """Tell whether any queue that is not read-only has a pending task."""
    return any(worker.group == _WRITE_GROUP and not worker.is_finished for worker in app.workers)


async def wait_for_all(app: App[Any]) -> None:
    while any_unfinished(app):
        await asyncio.sleep(_POLL_SECONDS)


def in_background(
    owner: DOMNode, work: Callable[[], Awaitable[None]], group: str = "default", exclusive: bool = False
) -> None:
    # This takes a function, because a coroutine prints a warning if the app exits before it starts.
    owner.run_worker(work, group=group, exclusive=exclusive)


async def in_daemon_thread(work: Callable[[], Result]) -> Result:
    """Run a function that may wait for the network, in a thread that does not delay our exit.

    Python waits at exit for the threads of `asyncio.to_thread`.
    """
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, name=DAEMON_THREAD, daemon=True).start()
    return await asyncio.wrap_future(future)
