"""The person's edits since the round, kept fresh at next to no cost."""

import asyncio
import math
import time
from collections.abc import Callable
from functools import partial

from ...core import api
from ...core.diff.changes import FileChange, MyEdits
from ...core.errors import Refusal
from ...core.negotiation.session import Session
from ..tasks import cpu_seconds, in_daemon_thread

# A look runs git, so it is made when a watched file has changed. Other files wait for a far rarer one.
_REST_PER_CPU_SECOND = 5
_UNPROMPTED_REST_PER_CPU_SECOND = {"in use": 30, "idle": 600}
_SHORTEST_REST_UNPROMPTED_SECONDS = 3
_MOST_WATCHED = 100


def _look(session: Session, revised_plan: str | None) -> tuple[MyEdits | Refusal, float]:
    """With the CPU time that it took."""
    my_edits = api.my_edits  # its first use loads modules, which no later look pays for
    before = cpu_seconds()
    try:
        return my_edits(session, revised_plan), cpu_seconds() - before
    except Refusal as refusal:
        return refusal, cpu_seconds() - before


class EditsModel:
    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        self._session, self._on_change = session, on_change
        self._changed: list[FileChange] = []  # by the round
        self._revised_plan: str | None = None
        self._one_at_a_time = asyncio.Lock()
        self._looked_at, self._cost = -math.inf, 0.0
        self._edited_at: float | None = None  # as of the last look
        self._outdated = False
        self.shown = False  # the diff is to show them, in place of the round's change
        self.latest: MyEdits | None = None
        self.problem: str | None = None  # why the last look found nothing out

    @property
    def touched(self) -> frozenset[str]:
        return self.latest.touched if self.latest else frozenset()

    @property
    def awaits_a_look(self) -> bool:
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

    def is_due(self, last_used_at: float) -> bool:
        rested = time.monotonic() - self._looked_at
        if self._session.judges_commits or self._one_at_a_time.locked() or rested < _REST_PER_CPU_SECOND * self._cost:
            return False
        if self.shown and rested >= _SHORTEST_REST_UNPROMPTED_SECONDS:
            dashboard = "in use" if last_used_at > self._looked_at else "idle"
            if rested >= _UNPROMPTED_REST_PER_CPU_SECOND[dashboard] * self._cost:
                return True
        if not (self.shown or self._session.open_findings):
            return False
        if self._edited_at is not None:
            return self._last_edited() != self._edited_at
        proposal = self._session.last_message("proposer")
        return proposal is not None and self._last_edited() > proposal.at.timestamp()

    def _last_edited(self) -> float:
        session = self._session
        paths = [finding.place.file for finding in session.open_findings if finding.place and finding.place.file]
        if self.shown:
            edited = self.latest.patches.files if self.latest else []
            paths += [file.path for file in edited[:_MOST_WATCHED] + self._changed[:_MOST_WATCHED]]
        watched = list(dict.fromkeys(paths))[:_MOST_WATCHED]
        folders = {"", *(path.rpartition("/")[0] for path in watched)} if self.shown else set()  # for new files
        return api.last_edited(session, [*watched, *folders])

    async def look(self) -> None:
        """Look again now. Every screen of the session then shows what was found."""
        async with self._one_at_a_time:
            session, self._outdated = self._session, False
            if session.judges_commits:
                return
            edited_at = self._last_edited()  # first, so that an edit during the look brings another
            found, self._cost = await in_daemon_thread(partial(_look, session, self._revised_plan))
            self._looked_at = time.monotonic()
        if (session.round, session.snapshot.digest) == (self._session.round, self._session.snapshot.digest):
            self._edited_at = edited_at
            outcome = (None, found.message) if isinstance(found, Refusal) else (found, None)
            if outcome == (self.latest, self.problem) and not self._outdated:
                return
            self.latest, self.problem = outcome
        self._on_change()
