"""Words that are typed into a form or a dialog. Like a draft, they are saved at each key, until they are acted on."""

import asyncio

from ..core import api
from .tasks import Tasks

Key = tuple[str, str]  # a session's id or a folder, and the field


class Unsent:
    def __init__(self, saving: Tasks) -> None:
        self._saving = saving
        self._latest: dict[Key, str] = {}
        self._unsaved: dict[Key, str] = {}

    async def load(self, owner: str, field: str) -> str:
        if (owner, field) not in self._unsaved:
            self._latest[owner, field] = await asyncio.to_thread(api.unsent_text, owner, field)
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
            await asyncio.to_thread(api.save_unsent_text, *key, text)
            if self._unsaved[key] == text:
                del self._unsaved[key]

    def save_before_exit(self) -> None:
        """It blocks, and needs no event loop."""
        for key, text in self._unsaved.items():
            api.save_unsent_text(*key, text)
