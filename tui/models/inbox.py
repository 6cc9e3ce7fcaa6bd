"""The inbox, which the app keeps up to date whichever screen is showing."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from ...core.git import location
from ...core.inbox import BranchKey, Entry, Inbox
from ...core.model.turn import Turn
from ...core.rules.attention import Retirement
from ...core.store.database import Store
from ...core.usecases import inbox
from ...core.usecases.inbox import Extent, TurnWatch
from .live import LiveModel
from .work_tree import Pace, Poller

_GIT_PACE = Pace(shortest=4, per_cpu_second_idle=1000, per_cpu_second_in_use=30)
_REST_PER_SECOND_OF_READING = 10


class InboxModel(LiveModel[Inbox]):
    def __init__(self, store: Store, running: Sequence[Turn] = ()) -> None:
        """Read only the newest sessions, which is enough for a first paint. `running` are turns already on screen."""
        self.location = location.locate_repository(Path())
        self.extent = Extent(self.location)
        super().__init__(store, inbox.read(store, self.extent._replace(newest=inbox.BRANCHES)))
        turns = [item.entry.turn for item in self.state.items]
        self._turns = TurnWatch(store, [*running, *(turn for turn in turns if turn and turn.running)])
        self._ended: deque[tuple[Entry, Turn]] = deque()  # a thread appends to it
        self._next_read_at = 0.0
        self._git = Poller()
        self._retired: dict[str, Retirement] = {}
        self._checked_versions: set[tuple[str, object]] = set()

    def read(self) -> Inbox:
        began = time.thread_time()
        self._ended += self._turns.ended()
        state = inbox.read(self.store, self.extent, self._retired)
        self._next_read_at = time.monotonic() + _REST_PER_SECOND_OF_READING * (time.thread_time() - began)
        return state

    async def follow_the_store(self) -> None:
        """Refresh, after a rest. A running turn writes to the store many times a second."""
        self.refresh_is_queued = True
        await asyncio.sleep(max(0, self._next_read_at - time.monotonic()))
        await self.refresh()

    # What is covered

    @property
    def covers_everything(self) -> bool:
        return self.extent.location is None

    def switch_repositories(self) -> None:
        self.extent = Extent(self.location if self.covers_everything else None)

    def toggle_history(self, key: BranchKey) -> None:
        self.extent = self.extent._replace(histories=set(self.extent.histories) ^ {key})

    def load_more(self) -> None:
        self.extent = self.extent._replace(branches=2 * self.extent.branches)

    # Turns

    @property
    def has_running_turns(self) -> bool:
        return bool(self._turns.running)

    async def fail_lost_turns(self) -> None:
        await asyncio.to_thread(self._turns.fail_lost_turns)

    @property
    def has_ended_turns(self) -> bool:
        return bool(self._ended)

    def take_ended_turns(self, open_ids: set[str | None]) -> list[tuple[Entry, Turn]]:
        """Return, once each, the ended turns of the sessions that Home covers or that are open."""
        ended = [self._ended.popleft() for _ in range(len(self._ended))]
        folders = self.extent.folders
        return [(entry, turn) for entry, turn in ended if not folders or turn.folder in folders or entry.id in open_ids]

    # Asking git which sessions are retired

    def retirement_check_is_due(self, is_home_showing: bool, last_used_at: float) -> bool:
        entries = inbox.to_ask_git_about(self.state, is_home_showing)
        if not entries or self._git.is_running:
            return False
        has_unchecked = not self._checked_versions.issuperset(map(_version, entries))
        return has_unchecked or self._git.is_due(_GIT_PACE, last_used_at)

    async def check_retirements(self, is_home_showing: bool) -> None:
        entries = inbox.to_ask_git_about(self.state, is_home_showing)
        newly_retired = await self._git.run(lambda: inbox.find_retired, self.store, entries)
        self._checked_versions.update(map(_version, entries))
        asked = {entry.id for entry in entries}
        retired = {id: retirement for id, retirement in self._retired.items() if id not in asked} | newly_retired
        if retired != self._retired:
            self._retired = retired
            await self.refresh()


def _version(entry: Entry) -> tuple[str, object]:
    return entry.id, entry.last_active_at
