"""Repeating a check that runs git, with rests in proportion to what it costs."""

import math
import os
import time
from collections.abc import Callable
from typing import TypeVar

from ..tasks import in_daemon_thread

Result = TypeVar("Result")


class Poller:
    def __init__(self) -> None:
        self._ended_at = -math.inf
        self.cost = 0.0  # of the last check, in seconds of CPU time

    @property
    def seconds_rested(self) -> float:
        return time.monotonic() - self._ended_at

    def is_in_use(self, last_used_at: float) -> bool:
        """Whether the dashboard has been used since the last check."""
        return last_used_at > self._ended_at

    async def run(self, load: Callable[[], Callable[[], Result]]) -> Result:
        """`load` gives the check. What it imports is not counted, since no later check pays for that."""

        def measured() -> Result:
            check = load()
            before = _cpu_seconds()
            try:
                return check()
            finally:
                self.cost, self._ended_at = _cpu_seconds() - before, time.monotonic()

        return await in_daemon_thread(measured)


def _cpu_seconds() -> float:
    """Of this process and the programs that it has run."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
