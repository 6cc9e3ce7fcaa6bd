"""How the person is reading a session's diff. Its screens share this, so each shows the same."""

import asyncio

from ...core import api
from ...core.diff.context import Context
from ...core.diff.options import ReadingChoices


class ReadingModel:
    def __init__(self, session_id: str) -> None:
        """It reads the store."""
        self._session_id = session_id
        self.choices = self._saved = api.reading_choices(session_id)
        self.context: dict[tuple[str, str], dict[str, Context]] = {}  # by snapshot and view, then by path
        self.folded: dict[str, bool] = {}  # by a patch's digest. Without an entry, a file is folded if it is viewed

    async def save(self) -> None:
        while self._saved != self.choices:
            choices: ReadingChoices = self.choices
            await asyncio.to_thread(api.save_reading_choices, self._session_id, choices, self._saved)
            self._saved = choices
