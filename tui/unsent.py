"""Text that was typed into a form or a dialog, and is kept in the store until it is submitted."""

import asyncio

from ..core.model.finding import Place, Role
from ..core.store.database import Store
from ..core.usecases import personal
from .tasks import Tasks

_Key = tuple[str, str]  # the owner (a session's id or a folder) and the field


def question_field(finding_id: str) -> str:
    return f"question {finding_id}"


def ruling_field(winner: Role, finding_id: str | None) -> str:
    return f"ruling {winner} {finding_id}"


def comment_field(place: Place) -> str:
    return f"comment {place.file} {place.line}"


def instruction_field(finding_id: str) -> str:
    return f"hand {finding_id}"


class Unsent:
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
