"""A state that follows the store without holding up the screen."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

State = TypeVar("State")


class LiveModel(ABC, Generic[State]):
    """Making one reads the store, so that is done in a thread or before the app runs."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.listeners: list[Callable[[], None]] = []
        self.refresh_is_waiting = False  # one has yet to read, so it will see whatever has just changed
        self._using_store = asyncio.Lock()

    @abstractmethod
    def read(self) -> State:
        """Runs in a thread."""

    async def refresh(self) -> None:
        self.refresh_is_waiting = True
        try:
            await self._using_store.acquire()
        finally:
            self.refresh_is_waiting = False
        try:
            self._adopt(await asyncio.to_thread(self.read))
        finally:
            self._using_store.release()
        self.announce()

    def _adopt(self, state: State) -> None:
        self.state = state

    def announce(self) -> None:
        for listener in list(self.listeners):
            listener()
