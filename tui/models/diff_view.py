"""How the person is reading a session's diff. Its screens share this, so each shows the same."""

import asyncio
from functools import partial

from ...core.diff.patch_views import Context
from ...core.model.session import Session
from ...core.store.database import default_store
from ...core.usecases import personal
from ...core.usecases.browsing import more_context
from ..tasks import in_daemon_thread

_PAUSE_SECONDS = 0.3


class DiffViewModel:
    def __init__(self, session_id: str) -> None:
        """It reads the store."""
        self._session_id = session_id
        self.choices = self._saved = personal.reading_choices(default_store(), session_id)
        self.context: dict[tuple[str, str], dict[str, Context]] = {}  # by snapshot and view, then by path
        self.folded: dict[str, bool] = {}  # by a patch's digest. Without an entry, a file is folded if it is viewed
        self._lines: dict[tuple[str, str | None], tuple[str, ...]] = {}  # by snapshot and path

    async def file_lines(self, session: Session, round: int, path: str | None) -> tuple[str, ...]:
        key = session.snapshots[round - 1].digest, path
        if key not in self._lines:
            self._lines[key] = tuple(
                await in_daemon_thread(partial(more_context.file_lines, default_store(), session, round, path))
            )
        return self._lines[key]

    async def save(self) -> None:
        """After a pause, since choices come in bursts, and each write makes every dashboard read the store again."""
        await asyncio.sleep(_PAUSE_SECONDS)
        while self._saved != self.choices:
            choices = self.choices
            await asyncio.to_thread(
                personal.save_reading_choices, default_store(), self._session_id, choices, self._saved
            )
            self._saved = choices
