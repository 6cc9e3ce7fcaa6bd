"""Watching the user's files: for edits since the round, and for changes since an agreement.

Both checks run git, so a `Poller` spaces them out in proportion to the CPU time that they take.
We don't use the system's file notifications. They need a watch on every folder, even ignored ones
such as node_modules, and they miss changes on network disks and pushes to a pull request.
"""

import asyncio
import math
import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ...core.diff.changes import FileChange, MyEdits
from ...core.errors import Refusal
from ...core.model.session import Session
from ...core.store.database import Store
from ...core.usecases import browsing
from ..tasks import in_daemon_thread

Result = TypeVar("Result")


class Pace(NamedTuple):
    """The rest between two checks, in seconds."""

    shortest: float
    per_cpu_second_idle: float
    per_cpu_second_in_use: float
    longest_in_use: float = math.inf


_STALENESS_PACE = Pace(shortest=2, per_cpu_second_idle=400, per_cpu_second_in_use=400, longest_in_use=60)
_GITHUB_PACE = _STALENESS_PACE._replace(shortest=60)
_WATCHED_FILES_PACE = Pace(shortest=0, per_cpu_second_idle=5, per_cpu_second_in_use=5)
_OTHER_FILES_PACE = Pace(shortest=3, per_cpu_second_idle=600, per_cpu_second_in_use=30)
_MAX_WATCHED_FILES = 100


class Poller:
    """Runs a check in a thread, measures its cost, and tells when the next check is due."""

    def __init__(self) -> None:
        self.is_running = False
        self.checked_at = -math.inf  # when the last check ended
        self.cost = 0.0  # the CPU seconds that the last check took

    def is_due(self, pace: Pace, last_used_at: float) -> bool:
        """The dashboard counts as in use if the user has touched it since the last check."""
        if last_used_at > self.checked_at:
            rest = min(pace.per_cpu_second_in_use * self.cost, pace.longest_in_use)
        else:
            rest = pace.per_cpu_second_idle * self.cost
        return not self.is_running and time.monotonic() - self.checked_at >= max(rest, pace.shortest)

    async def run(self, import_check: Callable[[], Callable[..., Result]], *arguments: Any) -> Result:
        """Import a check and call it. The import is not measured, as later checks don't pay for it."""

        def measure() -> Result:
            check = import_check()
            before = _cpu_seconds()
            try:
                return check(*arguments)
            finally:
                self.cost = _cpu_seconds() - before
                self.checked_at = time.monotonic()

        self.is_running = True
        try:
            return await in_daemon_thread(measure)
        finally:
            self.is_running = False


def _cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


# Both checks load GitPython, which must neither delay the first paint nor block the screen.


def _import_staleness_check() -> Callable[[Store, Session], list[str]]:
    from ...core.gate import staleness

    return staleness.stale


def _import_edits_check() -> Callable[[Store, Session, str | None], MyEdits]:
    from ...core import sources  # noqa: F401  (`my_edits` would import it while it is being timed)

    return browsing.my_edits


class StalenessWatch:
    """Finds the files that have changed since a session was accepted."""

    def __init__(self, store: Store, session: Session, on_change: Callable[[], None]) -> None:
        self._store, self._session, self._on_change = store, session, on_change
        self._poller = Poller()
        self.changed_files: list[str] = []

    def follow(self, session: Session) -> None:
        """If the session has changed, discard the last result and check again soon."""
        if session != self._session:
            self._session = session
            self.changed_files = []
            self._poller.cost = 0

    def is_due(self, last_used_at: float) -> bool:
        pace = _GITHUB_PACE if self._session.pull_request else _STALENESS_PACE
        return self._session.outcome().is_accepted and self._poller.is_due(pace, last_used_at)

    def is_current_at(self, moment: float) -> bool:
        """Tell whether the last result is recent enough. GitHub's answer is kept for a minute."""
        lifetime = _GITHUB_PACE.shortest if self._session.pull_request else 0
        return self._poller.checked_at + lifetime >= moment

    async def check(self) -> None:
        session = self._session
        changed_files = await self._poller.run(_import_staleness_check, self._store, session)
        if session is not self._session:  # the session changed during the check
            self._poller.cost = 0
        elif changed_files != self.changed_files:
            self.changed_files = changed_files
            self._on_change()


class EditsWatch:
    """Finds the user's edits since the current round.

    Each poll reads the change times of the files that matter most, and runs git only if one has
    changed. While the edits are on screen, a much rarer refresh picks up the other files.
    """

    def __init__(self, store: Store, session: Session, on_change: Callable[[], None]) -> None:
        self._store, self._session, self._on_change = store, session, on_change
        self._poller = Poller()
        self._refreshing = asyncio.Lock()
        self._round_files: list[FileChange] = []
        self._revised_plan: str | None = None
        self._edited_at: float | None = None  # the latest change time that the last refresh saw
        self._is_outdated = False
        self.shown = False  # the diff shows the edits instead of the round's change
        self.latest: MyEdits | None = None
        self.error: str | None = None  # why the last refresh failed

    @property
    def touched(self) -> frozenset[str]:
        """Return the ids of the findings whose code the user has edited."""
        return self.latest.touched if self.latest else frozenset()

    @property
    def needs_refresh(self) -> bool:
        """Tell whether the snapshot, the revised plan or the findings have changed since the refresh."""
        return self._is_outdated and not self._refreshing.locked()

    def follow(self, session: Session, round_files: list[FileChange], revised_plan: str | None) -> None:
        before = self._session
        self._session, self._round_files = session, round_files
        if not _is_same_snapshot(session, before):
            self.latest = self.error = self._edited_at = None
            self.shown = self.shown and session.round == before.round  # a new round shows its own change
            self._is_outdated = self.shown
        elif self.latest and session.open_findings != before.open_findings:
            self._is_outdated = True
        if revised_plan != self._revised_plan:
            self._revised_plan = revised_plan
            self._is_outdated = True
            self.shown = revised_plan is not None

    def is_due(self, last_used_at: float) -> bool:
        if self._session.judges_commits or self._refreshing.locked():
            return False
        is_wanted = self.shown or bool(self._session.open_findings)
        return is_wanted and self._poller.is_due(_WATCHED_FILES_PACE, last_used_at)

    async def check(self, last_used_at: float) -> None:
        """Refresh the edits if they may have changed."""
        others_are_due = self.shown and self._poller.is_due(_OTHER_FILES_PACE, last_used_at)
        may_have_changed = others_are_due or await self._has_watched_file_changed()
        if may_have_changed and self.is_due(last_used_at):  # another refresh may have begun meanwhile
            await self.refresh()

    async def _has_watched_file_changed(self) -> bool:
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
            paths += [file.path for file in edited[:_MAX_WATCHED_FILES] + self._round_files[:_MAX_WATCHED_FILES]]
        watched = list(dict.fromkeys(paths))[:_MAX_WATCHED_FILES]
        if self.shown:  # a new file changes the time of its folder
            watched += {"", *(path.rpartition("/")[0] for path in watched)}
        return await asyncio.to_thread(browsing.last_edited, session, watched)

    async def refresh(self) -> None:
        async with self._refreshing:
            session = self._session
            self._is_outdated = False
            if session.judges_commits:
                return
            edited_at = await self._last_edited()  # first, so that an edit during this refresh causes another
            latest, error = None, None
            try:
                latest = await self._poller.run(_import_edits_check, self._store, session, self._revised_plan)
            except Refusal as refusal:
                error = refusal.message
        if _is_same_snapshot(session, self._session):
            self._edited_at = edited_at
            if (latest, error) == (self.latest, self.error) and not self._is_outdated:
                return
            self.latest, self.error = latest, error
        self._on_change()


def _is_same_snapshot(first: Session, second: Session) -> bool:
    return (first.round, first.snapshot.digest) == (second.round, second.snapshot.digest)
