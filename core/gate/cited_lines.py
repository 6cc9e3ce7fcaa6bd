"""Accepted edits with a line that a later review has objected to, whatever that review was of."""

from collections.abc import Iterator, Mapping
from itertools import product

from ..model.finding import Finding
from ..quotes import evidence
from ..rules import verdicts
from ..store.edits import Citation, Reviewed
from . import fixes
from .review_history import ReviewHistory
from .versions import Versions


class CitedLines:
    """It looks at the edits that a pass would rest on."""

    def __init__(
        self, history: ReviewHistory, versions: Versions, reviews_by_path: Mapping[str, list[Reviewed]]
    ) -> None:
        self._history, self._versions, self._by_path = history, versions, reviews_by_path
        self._used = {reviewed for reviews in reviews_by_path.values() for reviewed in reviews}

    def objections(self) -> dict[Reviewed, Citation]:
        if not self._used:
            return {}
        citations = self._history.citations(after=min(reviewed.order for reviewed in self._used))
        return {
            reviewed: citation
            for path, reviews in self._by_path.items()
            for name in self._names(reviews)
            for citation in citations.get(name, [])
            for reviewed in self._held_back(path, citation)
        }

    def _names(self, reviews: list[Reviewed]) -> list[str]:
        """By which a finding may know the file of these edits."""
        own = {name for reviewed in reviews for name in (reviewed.edit.old_path, reviewed.edit.path)}
        return sorted(own | {reviewed.edit.cited_as for name in own for reviewed in self._history.reviews_of(name)})

    def _held_back(self, path: str, citation: Citation) -> Iterator[Reviewed]:
        earlier = [reviewed for reviewed in self._by_path[path] if reviewed.order < citation.order]
        if not earlier:
            return
        session = self._history.session(citation.session_id)
        round = verdicts.last_word(session, citation.digest)
        if round is None or verdicts.standing_verdict(session, round) != "objected":
            return
        fix = fixes.after(self._history, citation.session_id, round)
        for finding, reviewed in product(verdicts.objections_in(session, round, citation.file), earlier):
            side, quoted = evidence.quoted_lines(finding)
            lines = quoted & self._history.changed_lines(reviewed.session_id, reviewed.round, reviewed.edit.path)[side]
            if lines and not (fix and self._answers(fix, finding, path, side, lines)):
                yield reviewed

    def _answers(self, fix: fixes.Fix, finding: Finding, path: str, side: evidence.Side, lines: set[str]) -> bool:
        """An agreement does, if the lines that were objected to are gone, or the fix that won it is still there."""
        if side == "new" and lines.isdisjoint(self._versions.lines(path)):
            return True
        fixed_in = fixes.files(self._history, fix, finding)
        return all(fixes.is_kept(self._history, self._versions, self._used, fix, file) for file in fixed_in)
