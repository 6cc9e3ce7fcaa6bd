"""The inbox: sessions and consensus runs, grouped by branch, with those that need the user first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from .model.source import branch_under_review
from .present.source_wording import head_ref
from .rules import attention
from .rules.attention import Retirement, State
from .views import ConsensusRun, View

Entry = View | ConsensusRun


class BranchKey(NamedTuple):
    place: str  # a repository's git folder, or a folder if the work is on no branch
    name: str


@dataclass(frozen=True)
class Item:
    entry: Entry
    retirement: Retirement | None = None

    @property
    def id(self) -> str:
        return self.entry.id

    @cached_property
    def own_state(self) -> State:
        """Return the state that it would have if it were not retired."""
        return self.entry.list_state

    @property
    def state(self) -> State:
        return State.ENDED if self.retirement and self.own_state != State.RUNNING else self.own_state

    @property
    def is_active(self) -> bool:
        """Tell whether it needs the user or is running. Such an item is never folded away."""
        return self.state.needs_the_user or self.state == State.RUNNING

    @property
    def rank(self) -> int:
        """Return its place in a list, where the lowest comes first."""
        if self.is_active:
            return 0 if self.state.needs_the_user else 1
        return 3 if self.state == State.ENDED else 2


class Branch(NamedTuple):
    """A branch's sessions. A pull request, a detached HEAD or a folder's consensus runs also count as a branch."""

    key: BranchKey
    items: list[Item]  # the newest first
    unread: int = 0  # older sessions, which are not among the items

    @property
    def without_history(self) -> list[Item]:
        """List the items that need the user, and then those that are running. If there are none, list the newest."""
        active = [item for item in self.items if item.is_active]
        return sorted(active, key=lambda item: item.rank) or self.items[:1]

    @property
    def with_history(self) -> list[Item]:
        shown = self.without_history
        shown_ids = {item.id for item in shown}
        return shown + [item for item in self.items if item.id not in shown_ids]

    @property
    def first(self) -> Item:
        return self.without_history[0]

    @property
    def history_length(self) -> int:
        return len(self.items) - len(self.without_history) + self.unread

    @property
    def repository(self) -> str:
        return repository_name(self.key.place)


@dataclass(frozen=True)
class Inbox:
    branches: list[Branch]
    total_sessions: int
    has_more: bool = False  # some branches were left out

    @property
    def items(self) -> list[Item]:
        return [item for branch in self.branches for item in branch.items]

    @cached_property
    def waiting(self) -> list[Entry]:
        """List what needs the user, in the order of Home."""
        return [item.entry for item in self.items if item.state.needs_the_user]

    def waiting_after(self, id: str | None) -> list[Entry]:
        """List the others that need the user, starting after this one and going round."""
        ids = [entry.id for entry in self.waiting]
        if id not in ids:
            return self.waiting
        return self.waiting[ids.index(id) + 1 :] + self.waiting[: ids.index(id)]


def repository_name(place: str) -> str:
    """Name a repository by its git folder, or else a folder by its own name.

    >>> [repository_name(place) for place in ("/src/shop/.git", "/src/shop/.bare", "/src/shop.git", "/notes")]
    ['shop', 'shop', 'shop', 'notes']
    """
    path = PurePath(place)
    return path.parent.name if path.name in (".git", ".bare") else path.name.removesuffix(".git")


def key_of(entry: Entry) -> BranchKey:
    if isinstance(entry, ConsensusRun):
        return BranchKey(entry.turn.folder, "consensus")
    session = entry.session
    if session.git_dir is None:
        return BranchKey(session.repo_root, PurePath(session.plan_path or "plan").name)
    if session.pull_request:
        return BranchKey(session.git_dir, f"PR #{session.pull_request.number}")
    branch = branch_under_review(session, session.snapshot)
    if branch is None:
        return BranchKey(session.repo_root, f"detached in {PurePath(session.repo_root).name}")
    if branch == session.snapshot.head:
        return BranchKey(session.git_dir, head_ref(session.snapshot))
    return BranchKey(session.git_dir, branch.removeprefix("refs/remotes/").removeprefix("refs/tags/"))


def arrange(
    entries: Sequence[Entry], retirements: Mapping[str, Retirement], unread: Mapping[BranchKey, int] = {}
) -> list[Branch]:
    """Group entries, which come newest first. `retirements` says, by id, whose work is merged or deleted."""
    by_key: defaultdict[BranchKey, list[Item]] = defaultdict(list)
    for entry in entries:
        items = by_key[key_of(entry)]
        items.append(Item(entry, _retirement(entry, items, retirements)))
    branches = [Branch(key, items, unread.get(key, 0)) for key, items in by_key.items()]
    return sorted(branches, key=lambda branch: branch.first.rank)


def _retirement(entry: Entry, later: list[Item], retirements: Mapping[str, Retirement]) -> Retirement | None:
    if isinstance(entry, View):
        sessions = [item.entry.session for item in later if isinstance(item.entry, View)]
        return attention.retirement(entry.session, sessions, retirements)
    # A run can't be closed, so a failed one would otherwise ask for ever.
    is_replaced = bool(later) and entry.list_state == State.FAILED
    return retirements.get(entry.id, Retirement.REPLACED if is_replaced else None)
