"""Words that are typed into a form or a dialog. Like a draft, they are saved at each key, until they are acted on."""

import asyncio

from ..core.model.finding import Place, Role
from ..core.store.database import default_store
from ..core.usecases import personal
from .tasks import Tasks

Key = tuple[str, str]  # a session's id or a folder, and the field


def question_field(finding_id: str) -> str:
    return f"question {finding_id}"


def ruling_field(winner: Role, finding_id: str | None) -> str:
    return f"ruling {winner} {finding_id}"


def comment_field(place: Place) -> str:
    return f"comment {place.file} {place.line}"


def instruction_field(finding_id: str) -> str:
    return f"hand {finding_id}"


class Unsent:
    def __init__(self, saving: Tasks) -> None:
        self._saving = saving
        self._latest: dict[Key, str] = {}
        self._unsaved: dict[Key, str] = {}

    async def load(self, owner: str, field: str) -> str:
        if (owner, field) not in self._unsaved:
            self._latest[owner, field] = await asyncio.to_thread(personal.unsent_text, default_store(), owner, field)
        return self._latest[owner, field]

    def keep(self, owner: str, field: str, text: str) -> None:
        self._latest[owner, field] = self._unsaved[owner, field] = text
        self._saving.start("save", self._save)

    def forget(self, owner: str, field: str, acted_on: str) -> None:
        """Unless something else has been typed there since."""
        if self._latest.get((owner, field), "").strip() == acted_on.strip():
            self.keep(owner, field, "")

    async def _save(self) -> None:
        while self._unsaved:
            key, text = next(iter(self._unsaved.items()))
            await asyncio.to_thread(personal.save_unsent_text, default_store(), *key, text)
            if self._unsaved[key] == text:
                del self._unsaved[key]

    def save_before_exit(self) -> None:
        """It blocks, and needs no event loop."""
        for key, text in self._unsaved.items():
            personal.save_unsent_text(default_store(), *key, text)
