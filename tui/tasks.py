"""A screen's slow work, run in the background in the order in which it was asked for."""

import asyncio
from collections.abc import Awaitable, Callable

from textual.dom import DOMNode

from ..core.errors import Refusal


class Tasks:
    def __init__(self, owner: DOMNode, on_refusal: Callable[[Refusal], None]) -> None:
        self._owner, self._on_refusal = owner, on_refusal
        self._one_at_a_time = asyncio.Lock()
        self.under_way: set[str] = set()

    def start(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        """Work of the same name that is already under way is not repeated, so a key pressed twice acts once."""
        if name not in self.under_way:
            self.under_way.add(name)
            self._owner.run_worker(self._perform(name, work))

    def in_thread(self, name: str, work: Callable[[], object]) -> None:
        self.start(name, lambda: asyncio.to_thread(work))

    async def _perform(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        try:
            async with self._one_at_a_time:
                await work()
        except Refusal as refusal:
            self._on_refusal(refusal)
        finally:
            self.under_way.discard(name)
