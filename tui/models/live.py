"""The base class of state that is read from the store without blocking the screen."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

from ...core.store.database import Store

State = TypeVar("State")


class LiveModel(ABC, Generic[State]):
    """Subclasses read the store in `__init__`, so create them in a thread or before the app runs."""

    def __init__(self, store: Store, state: State) -> None:
        self.store = store
        self.state = state
        self.listeners: list[Callable[[], None]] = []
        self.refresh_is_queued = False  # a refresh has not started to read, so it will see any change
        self._store_lock = asyncio.Lock()

    @abstractmethod
    def read(self) -> State:
        """Read the current state from the store. This runs in a thread."""

    async def refresh(self) -> None:
        self.refresh_is_queued = True
        try:
            await self._store_lock.acquire()
        finally:
            self.refresh_is_queued = False
        try:
            self._set_state(await asyncio.to_thread(self.read))
        finally:
            self._store_lock.release()
        self.notify()

    def _set_state(self, state: State) -> None:
        self.state = state

    def notify(self) -> None:
        for listener in list(self.listeners):
            listener()
