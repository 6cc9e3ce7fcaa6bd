"""Reading the inbox of a repository, or of all, and following its turns.

Home calls `read` before its first paint, so that runs no git. What git knows comes from `find_retired`.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from .. import turn_control
from ..errors import Refusal
from ..git.location import Location, work_trees
from ..inbox import BranchKey, Entry, Inbox, Item, arrange
from ..model.turn import Turn
from ..rules.attention import Retirement, State
from ..store import sessions, summaries, turns
from ..store.database import Store
from ..store.summaries import Summary
from ..views import ConsensusRun, View
from . import queries

BRANCHES = 50
_MOST_UNFINISHED = 200
_MOST_IN_A_HISTORY = 200
_LATER_SESSIONS = 5  # of a branch with an unfinished session, which one of them may have replaced
_CONSENSUS_RUNS = 20


class Extent(NamedTuple):
    """How much of the store to read."""

    location: Location | None  # None is every repository
    branches: int = BRANCHES  # besides those with an unfinished session
    histories: Collection[BranchKey] = ()  # the branches to read whole
    newest: int | None = None  # look no further back than this many sessions

    @property
    def folders(self) -> list[str] | None:
        return work_trees(self.location) if self.location else None


def read(store: Store, extent: Extent, retirements: Mapping[str, Retirement] = {}) -> Inbox:
    """Read the inbox. `retirements` is the last result of `find_retired`."""
    with store.reading() as db:
        covered = summaries.newest_first(db, extent.location, extent.newest)
        runs = turns.without_session(db, extent.folders, _CONSENSUS_RUNS)
    by_branch: defaultdict[BranchKey, list[Summary]] = defaultdict(list)
    for summary in covered:
        by_branch[BranchKey(summary.git_dir or summary.repo_root, summary.branch or "")].append(summary)
    chosen = _choose(covered, by_branch, extent)

    entries: list[Entry] = [queries.consensus_run(store, turn) for turn in runs]
    entries += queries.get_all(store, [summary.id for summary in covered if summary.id in chosen])
    unread = {key: sum(summary.id not in chosen for summary in listed) for key, listed in by_branch.items()}
    branches = arrange(entries, retirements, unread)
    with_unread = {key for key, number in unread.items() if number}
    return Inbox(branches, len(covered), has_more=not with_unread <= {branch.key for branch in branches})


def _choose(covered: list[Summary], by_branch: Mapping[BranchKey, list[Summary]], extent: Extent) -> set[str]:
    """Choose the sessions to load. Neither a busy branch nor many finished sessions can push out the others."""
    unfinished = [summary for summary in covered if summary.urgency][:_MOST_UNFINISHED]
    chosen = {summary.id for summary in (*unfinished, *covered[: extent.branches])}
    for number, (key, listed) in enumerate(by_branch.items()):
        if key in extent.histories:
            wanted = _MOST_IN_A_HISTORY
        elif any(summary.urgency and summary.id in chosen for summary in listed):
            wanted = _LATER_SESSIONS
        else:
            wanted = 1 if number < extent.branches else 0
        chosen.update(summary.id for summary in listed[:wanted])
    return chosen


def to_ask_git_about(inbox: Inbox, all_in_view: bool = False) -> list[Entry]:
    """List the entries whose retirement would matter: to what needs the user or, with `all_in_view`, to any row."""
    entries = []
    for branch in inbox.branches:
        open_items = [item for item in branch.items if item.own_state != State.ENDED]
        # One that git has retired is asked about again, since its branch may be put back.
        waiting = [
            item for item in open_items if item.own_state.needs_the_user and item.retirement != Retirement.REPLACED
        ]
        if waiting:
            entries += [item.entry for item in (*waiting, *open_items[:_LATER_SESSIONS])]
        elif all_in_view:
            entries += [item.entry for item in open_items[:1]]
    return list({entry.id: entry for entry in entries}.values())


def find_retired(store: Store, entries: Sequence[Entry]) -> dict[str, Retirement]:
    """Say, by id, which entries' work has been deleted or merged."""
    from . import retired  # Home's first paint does not need it

    retirements = retired.find(store, [entry.session for entry in entries if isinstance(entry, View)])
    for entry in entries:
        if isinstance(entry, ConsensusRun) and not os.path.isdir(entry.folder):  # noqa: PTH112 - it never raises
            retirements[entry.id] = Retirement.WORKTREE_DELETED
    return retirements


def read_now(store: Store, location: Location | None) -> Inbox:
    """Read what needs the user and what is running, with all that git can say about it."""
    inbox = read(store, Extent(location))
    retirements = find_retired(store, to_ask_git_about(inbox))
    return read(store, Extent(location), retirements) if retirements else inbox


def as_items(store: Store, views: Sequence[View]) -> list[Item]:
    """Say which of some sessions are retired, and sort them as Home does."""
    with store.reading() as db:
        order = sessions.newest_first(db, [view.id for view in views])
    by_id = {view.id: view for view in views}
    newest_first = [by_id[id] for id in order]
    retirements = find_retired(store, to_ask_git_about(Inbox(arrange(newest_first, {}), len(views))))
    items = {item.id: item for branch in arrange(newest_first, retirements) for item in branch.items}
    return sorted((items[id] for id in order), key=lambda item: item.rank)


class TurnWatch:
    """Finds the turns that have ended since the last look, in any repository. The first look finds none of the old."""

    def __init__(self, store: Store, known_to_run: Iterable[Turn]) -> None:
        self._store = store
        self._last_seq: int | None = None
        self.running = list(known_to_run)

    def fail_lost_turns(self) -> None:
        """Record the death of any worker. Nothing else would, since a dead worker writes nothing."""
        for turn in self.running:
            turn_control.fail_if_worker_died(self._store, turn)

    def ended(self) -> list[tuple[Entry, Turn]]:
        with self._store.reading() as db:
            last_seq = turns.last_seq(db)
            after = last_seq if self._last_seq is None else self._last_seq
            seen = turns.running_or_after(db, after, [turn.id for turn in self.running])
        self._last_seq, self.running = last_seq, [turn for turn in seen if turn.running]
        ended = []
        for turn in seen:
            if not turn.running and (entry := self._entry_of(turn)):
                ended.append((entry, turn))
        return ended

    def _entry_of(self, turn: Turn) -> Entry | None:
        try:
            if turn.session_id:
                return queries.get(self._store, turn.session_id)
            return queries.get_consensus(self._store, turn.id)
        except Refusal:  # it has just been deleted
            return None
