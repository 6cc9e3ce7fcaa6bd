"""State that is kept in step with the store without blocking the screen."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from ...core.model.finding import Place, Role
from ...core.store.database import Store
from ...core.usecases import personal
from ..tasks import Tasks

State = TypeVar("State")
_Key = tuple[str, str]  # the owner (a session's id or a folder) and the field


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


class Unsent:
    """Text that was typed into a form or a dialog, and is kept in the store until it is submitted."""

    def __init__(self, store: Store, saving: Tasks) -> None:
        self._store, self._saving = store, saving
        self._latest: dict[_Key, str] = {}
        self._unsaved: dict[_Key, str] = {}

    async def load(self, owner: str, field: str) -> str:
        if (owner, field) not in self._unsaved:
            text = await asyncio.to_thread(personal.unsent_text, self._store, owner, field)
            self._latest[owner, field] = text
        return self._latest[owner, field]

    def keep(self, owner: str, field: str, text: str) -> None:
        self._latest[owner, field] = self._unsaved[owner, field] = text
        self._saving.start("save", self._save)

    def forget(self, owner: str, field: str, submitted: str) -> None:
        """Clear a field after its text was submitted, unless the user has typed something else since."""
        if self._latest.get((owner, field), "").strip() == submitted.strip():
            self.keep(owner, field, "")

    async def _save(self) -> None:
        while self._unsaved:
            key, text = next(iter(self._unsaved.items()))
            await asyncio.to_thread(personal.save_unsent_text, self._store, *key, text)
            if self._unsaved[key] == text:
                del self._unsaved[key]

    def save_before_exit(self) -> None:
        """Save without the event loop, which may have stopped."""
        for key, text in self._unsaved.items():
            personal.save_unsent_text(self._store, *key, text)


# The fields in which dialogs keep their unsent text


def question_field(about: str) -> str:
    return f"question {about}"


def ruling_field(winner: Role, finding_ids: Sequence[str]) -> str:
    """Return a finding's own field, or the one field that all rulings on several findings share."""
    return f"ruling {winner} {finding_ids[0] if len(finding_ids) == 1 else None}"


def comment_field(place: Place) -> str:
    return f"comment {place.file} {place.line}"


def instruction_field(finding_id: str) -> str:
    return f"hand {finding_id}"


def reply_field(thread_id: str) -> str:
    return f"reply {thread_id}"
