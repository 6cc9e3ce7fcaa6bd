"""Chains of accepted edits, in which each starts from the very version that the one before it left."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ..diff.changes import ABSENT, Edit
from ..store.edits import Reviewed
from .excuses import Excuses
from .review_history import Objection, ReviewHistory
from .versions import Versions


class _Link(NamedTuple):
    """How far back the search has come."""

    path: str
    version: str
    later: list[Reviewed]
    objections: list[Reviewed]  # to a stretch that the chain is still inside, all of which must be accepted since


class Chains:
    def __init__(self, history: ReviewHistory, versions: Versions, excuses: Excuses) -> None:
        self._history, self._versions, self._excuses = history, versions, excuses
        self._being_vacated: set[str] = set()
        self.cut_by: dict[str, Objection] = {}  # an objection that a file's search ran into

    def to(self, path: str, version: str) -> list[Reviewed] | None:
        """From the base, the earliest edit first. One with nothing to warn of is preferred."""
        return self._search(path, version, self._history.is_clean) or self._search(path, version, lambda _: True)

    def making_way(self, path: str) -> list[Reviewed] | None:
        """A rename shows nothing of a file that it overwrites, so that file's removal needs a chain of its own."""
        if self._versions.at_the_base(path) == ABSENT:
            return []
        if path in self._being_vacated:
            return None
        self._being_vacated.add(path)
        try:
            return self.to(path, ABSENT)
        finally:
            self._being_vacated.remove(path)

    def _search(self, path: str, version: str, may_use: Callable[[Reviewed], bool]) -> list[Reviewed] | None:
        """The shortest, sought backwards. What no patch showed was accepted as it is, wherever it came from."""
        queue, seen = deque([_Link(path, version, [], [])]), {(path, version)}
        while queue:
            link = queue.popleft()
            objections = [*link.objections, *filter(None, [self._history.objection_to(link.path, link.version)])]
            for reviewed in filter(may_use, self._history.once_accepted(link.path, link.version)):
                if not self._counts_for(path, reviewed):
                    continue
                edit = reviewed.edit
                newer = (objection for objection in objections if objection.order > reviewed.order)
                if objection := next(newer, None) or self._history.objection_since(reviewed):
                    self.cut_by.setdefault(path, objection)
                    continue
                way_made = self.making_way(edit.path) if edit.old_path != edit.path else []
                if way_made is None or (edit.renamed_to and not self._is_carried_on(path, reviewed)):
                    continue
                reviews = [*way_made, reviewed, *link.later]
                if not self._history.was_shown(reviewed) or edit.old == self._versions.at_the_base(edit.old_path):
                    return reviews
                if (edit.old_path, edit.old) not in seen:
                    seen.add((edit.old_path, edit.old))
                    still_inside = [it for it in objections if not _start_alike(it.edit, edit)]
                    queue.append(_Link(edit.old_path, edit.old, reviews, still_inside))
        return None

    def _counts_for(self, path: str, reviewed: Reviewed) -> bool:
        """Return whether an edit was shown, or the file may go unread under the name that it has ended up with."""
        if self._history.was_shown(reviewed):
            return True
        return not self._excuses.lacking(self._history.session(reviewed.session_id), [path])

    def _is_carried_on(self, path: str, removal: Reviewed) -> bool:
        """A rename removes no line only if its file goes on: into the content, or to a deletion that was accepted."""
        waiting, seen = [removal], {removal}
        while waiting:
            reviewed = waiting.pop()
            edit = self._history.other_half(reviewed) if reviewed.edit.renamed_to else reviewed.edit
            if edit.new in (ABSENT, self._versions.now(edit.path)):
                return True
            following = (it for it in self._history.reviews_of(edit.path) if it.edit.old == edit.new)
            for later in following:
                goes_on = later not in seen and later.edit.old_path == edit.path and self._history.stands(later)
                if goes_on and (self._counts_for(later.edit.path, later) or self._counts_for(path, later)):
                    seen.add(later)
                    waiting.append(later)
        return False


def _start_alike(one: Edit, other: Edit) -> bool:
    return (one.old_path, one.old) == (other.old_path, other.old)
