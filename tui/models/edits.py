"""The person's edits since the round, kept fresh at next to no cost."""

import asyncio
from collections.abc import Callable
from functools import partial

from ...core.diff.changes import FileChange, MyEdits
from ...core.errors import Refusal
from ...core.model.session import Session
from ...core.store.database import default_store
from ...core.usecases.browsing import edit_times, my_edits
from .polling import Poller

# A refresh runs git, so it is made when a watched file has changed. Other files wait for a far rarer one.
_REST_PER_CPU_SECOND = 5
_UNPROMPTED_REST_PER_CPU_SECOND = {"in use": 30, "idle": 600}
_SHORTEST_REST_UNPROMPTED_SECONDS = 3
_MOST_WATCHED = 100


class EditsModel:
    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        self._session, self._on_change = session, on_change
        self._changed: list[FileChange] = []  # by the round
        self._revised_plan: str | None = None
        self._one_at_a_time = asyncio.Lock()
        self._poller = Poller()
        self._edited_at: float | None = None  # as of the last refresh
        self._outdated = False
        self.shown = False  # the diff is to show them, in place of the round's change
        self.latest: MyEdits | None = None
        self.problem: str | None = None  # why the last refresh found nothing out

    @property
    def touched(self) -> frozenset[str]:
        return self.latest.touched if self.latest else frozenset()

    @property
    def is_outdated(self) -> bool:
        """What is known is of another snapshot, another draft or other findings."""
        return self._outdated and not self._one_at_a_time.locked()

    def follow(self, session: Session, changed: list[FileChange], revised_plan: str | None) -> None:
        before, self._session, self._changed = self._session, session, changed
        if (session.round, session.snapshot.digest) != (before.round, before.snapshot.digest):
            self.latest = self.problem = self._edited_at = None
            self.shown = self.shown and session.round == before.round  # a new round shows its own change
            self._outdated = self.shown
        elif self.latest and session.open_findings != before.open_findings:
            self._outdated = True
        if revised_plan != self._revised_plan:
            self._revised_plan, self._outdated = revised_plan, True
            self.shown = revised_plan is not None

    @property
    def is_worth_polling(self) -> bool:
        has_rested = self._poller.seconds_rested >= _REST_PER_CPU_SECOND * self._poller.cost
        is_wanted = bool(self.shown or self._session.open_findings) and not self._session.judges_commits
        return is_wanted and has_rested and not self._one_at_a_time.locked()

    async def poll(self, last_used_at: float) -> None:
        if await self._is_due(last_used_at) and self.is_worth_polling:  # a refresh may have begun meanwhile
            await self.refresh()

    async def _is_due(self, last_used_at: float) -> bool:
        poller = self._poller
        if self.shown and poller.seconds_rested >= _SHORTEST_REST_UNPROMPTED_SECONDS:
            dashboard = "in use" if poller.is_in_use(last_used_at) else "idle"
            if poller.seconds_rested >= _UNPROMPTED_REST_PER_CPU_SECOND[dashboard] * poller.cost:
                return True
        edited_at = await self._last_edited()
        if self._edited_at is not None:
            return edited_at != self._edited_at
        proposal = self._session.last_message("proposer")
        return proposal is not None and edited_at > proposal.at.timestamp()

    async def _last_edited(self) -> float:
        session = self._session
        paths = [finding.place.file for finding in session.open_findings if finding.place and finding.place.file]
        if self.shown:
            edited = self.latest.patches.files if self.latest else []
            paths += [file.path for file in edited[:_MOST_WATCHED] + self._changed[:_MOST_WATCHED]]
        watched = list(dict.fromkeys(paths))[:_MOST_WATCHED]
        folders = {"", *(path.rpartition("/")[0] for path in watched)} if self.shown else set()  # for new files
        return await asyncio.to_thread(edit_times.last_edited, session, [*watched, *folders])

    async def refresh(self) -> None:
        """Every screen of the session then shows what was found."""
        async with self._one_at_a_time:
            session, self._outdated = self._session, False
            if session.judges_commits:
                return
            edited_at = await self._last_edited()  # first, so that an edit during the refresh brings another
            latest, problem, revised_plan = None, None, self._revised_plan
            try:
                latest = await self._poller.run(
                    lambda: partial(my_edits.my_edits, default_store(), session, revised_plan)
                )
            except Refusal as refusal:
                problem = refusal.message
        if (session.round, session.snapshot.digest) == (self._session.round, self._session.snapshot.digest):
            self._edited_at = edited_at
            if (latest, problem) == (self.latest, self.problem) and not self._outdated:
                return
            self.latest, self.problem = latest, problem
        self._on_change()
