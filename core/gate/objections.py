"""Which open findings concern some content, whatever session or branch they were raised in.

Two rules work together, so that a finding can't be escaped.

- The gate *holds* a finding against content that certainly has the change that it objected to: the same version
  of its file, a changed line that it quoted, or every line that its round changed in that file.
- A review *inherits* more than that: every finding of its own branch in the files that it covers, and any other
  whose change it seems to have in part. So no review can accept a disguised change without ruling on its finding.

A finding that is in none of its round's changed files is about all of them. An inherited finding is also about
whatever its originals were about. A ruling on a copy in another branch answers the original only for the change that
it was given on, since that branch may have had a fix or may have been unrelated.

Like the decision, this module does no I/O.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from ..diff.changes import ABSENT
from ..model.finding import Finding, Side
from ..model.session import Session
from ..quotes import evidence
from ..rules import verdicts
from .facts import Content, Records, ReviewHistory, changed_lines

_Lines = set[tuple[str, str]]  # the significant lines that a change adds ("new") or removes ("old"), with their sides

REVIEWS_SEARCHED = 20  # of each file, for a fault that has come back
_SIMILARITY = 0.8  # a line that is this like a quoted line is taken for an edit of it
_DISTINCTIVE_LINES, _DISTINCTIVE_CHARS = 3, 20  # fewer lines, or a shorter one, can be in another file by chance


class SessionFinding(NamedTuple):
    session: Session
    finding: Finding

    @property
    def is_set_aside(self) -> bool:
        return self.session.is_set_aside(self.finding)


def held_against(content: Content, records: Records) -> list[SessionFinding]:
    """List the open blocking findings whose change the content has, from the newest session to the oldest."""
    comparison = _Comparison(content, records)
    held = []
    for session in records.sessions_with_objections():
        for finding in session.objections:
            if finding.blocking and any(map(comparison.has, comparison.unanswered_changes(session, finding))):
                held.append(SessionFinding(session, finding))
    return held


def to_inherit(
    content: Content,
    records: Records,
    covered: Mapping[str, str],
    is_own_branch: Callable[[Session], bool],
    heir_id: str | None,
    base_commit: str | None,
) -> list[SessionFinding]:
    """List the findings that a review of the `covered` files must rule on, from the oldest session to the newest.

    `covered` maps each file's old and new names to its new name. `heir_id` is the reviewing session, unless it has
    yet to be created.
    """
    comparison = _Comparison(content, records)
    inherited = []
    for session in reversed(list(records.sessions_with_objections())):
        if session.session_id == heir_id:
            continue
        for finding in session.objections:
            copies = with_heirs(records, session, finding)[1:]
            if is_own_branch(session) and not finding.taken_over_by:
                own = list(comparison.changes_objected_to(session, finding))
                concerns_it = any(comparison.seems_to_have(change, covered, is_own_branch=True) for change in own)
                if finding.requirement and session.snapshot.base_commit == base_commit:
                    # The spec still asks for it if the branch's work has been rewritten in other files.
                    concerns_it |= not any(change.path in content.changed for change in own)
            elif any(is_own_branch(copy.session) for copy in copies):  # a likeness has been ruled on here already
                changes = comparison.unanswered_changes(session, finding)
                concerns_it = any(change.path in covered and comparison.has(change) for change in changes)
            else:
                changes = comparison.unanswered_changes(session, finding)
                concerns_it = any(comparison.seems_to_have(change, covered, is_own_branch=False) for change in changes)
            if concerns_it:
                inherited.append(SessionFinding(session, finding))
    return inherited + comparison.faults_that_are_back(set(covered.values()))


def with_heirs(records: Records, session: Session, finding: Finding) -> list[SessionFinding]:
    """List a finding, and then the copies that later sessions have inherited, each after its own original."""
    copies, waiting = [], [SessionFinding(session, finding)]
    while waiting:
        copies.append(original := waiting.pop(0))
        for heir in original.finding.heirs:
            if records.has_session(heir.session_id):
                holder = records.session(heir.session_id)
                copy = holder.finding(heir.finding)
                if copy and not any(copy is other.finding for other in copies):
                    waiting.append(SessionFinding(holder, copy))
    return copies


def _with_origins(records: Records, session: Session, finding: Finding) -> list[SessionFinding]:
    """List a finding, and then those that it was copied from. Two sessions can inherit from each other."""
    lineage, waiting = [], [SessionFinding(session, finding)]
    while waiting:
        lineage.append(copy := waiting.pop())
        origin = copy.finding.inherited_from
        if origin is None or not records.has_session(origin.session_id):
            continue
        earlier = records.session(origin.session_id)
        # A finding of a round that has not closed has only a provisional id, so several may match.
        for original in [*earlier.objections, *earlier.findings]:
            is_listed = any(original is other.finding for other in [*lineage, *waiting])
            if (original.id, original.title) == (origin.finding, finding.title) and not is_listed:
                waiting.append(SessionFinding(earlier, original))
    return lineage


class _ObjectedChange(NamedTuple):
    """One round's change to one file that a finding is about."""

    session_id: str
    round: int
    path: str
    version: str | None  # None if the round did not change the file
    finding: Finding


class _Comparison:
    """Compares the content's change with the changes that findings objected to."""

    def __init__(self, content: Content, records: Records) -> None:
        self._content, self._records = content, records
        self._history = ReviewHistory(records)
        self._versions_in = self._history.versions_in
        self._lines_of = cache(self._read_objected_lines)
        self._changed_lines: dict[str, _Lines] = {}
        self._new_files = [path for path, edit in content.changed.items() if edit.old == ABSENT]

    def changes_objected_to(self, session: Session, finding: Finding) -> Iterator[_ObjectedChange]:
        for holder, original in _with_origins(self._records, session, finding):
            yield from self._changes_while_open(holder, original)

    def unanswered_changes(self, session: Session, finding: Finding) -> Iterator[_ObjectedChange]:
        """Yield the changes that a finding objected to, except those for which one of its copies answers."""
        copies = [copy for copy in with_heirs(self._records, session, finding)[1:] if not copy.finding.taken_over_by]
        if finding.taken_over_by or any(copy.finding.state == "open" and not copy.finding.heirs for copy in copies):
            return
        rulings = [copy for copy in copies if copy.finding.state != "open"]
        if any(copy.session.waiver(copy.finding) for copy in copies):
            return
        for change in self.changes_objected_to(session, finding):
            if not any(self._answers(ruled, change) for ruled in rulings):
                yield change

    def _answers(self, ruled: SessionFinding, change: _ObjectedChange) -> bool:
        """Tell whether a copy was closed on much the same change as was objected to, or as the content has."""
        session_id, round = ruled.session.session_id, ruled.finding.closed_in
        version = self._versions_in(session_id, round).get(change.path)
        if version is None:
            return ruled.session.round_at(round).snapshot.digest == self._content.tree
        if version in (change.version, self._content.version(change.path)):
            return True
        judged = self._lines_of(session_id, round, change.path)
        if self._is_mostly_in(judged, change):
            return True
        return bool(judged) and judged <= self._lines_in(change.path) and not self.has(change)

    def faults_that_are_back(self, paths: Collection[str]) -> list[SessionFinding]:
        """List the resolved findings whose change the content has again, without what resolved them."""
        back = {}
        for path in sorted(paths):
            if any(self._history.standing(path, self._content.version(path))):
                continue
            for rejected in self._history.latest_objections(path, REVIEWS_SEARCHED):
                session = self._records.session(rejected.session_id)
                for finding in verdicts.objections(session, rejected.round):
                    place = finding.places.get(rejected.round)
                    if not finding.blocking or finding.is_from_tests or (place and place.file not in (path, None)):
                        continue
                    copies = with_heirs(self._records, session, finding)
                    latest = copies[-1]
                    change = _ObjectedChange(session.session_id, rejected.round, path, rejected.edit.new, finding)
                    is_resolved = latest.finding.state == "resolved" and not any(copy.is_set_aside for copy in copies)
                    if is_resolved and self._is_back(change, latest):
                        back[latest.session.session_id, latest.finding.id] = latest
        return list(back.values())

    def _is_back(self, change: _ObjectedChange, resolved: SessionFinding) -> bool:
        session_id, round = resolved.session.session_id, resolved.finding.closed_in
        judged_version = self._versions_in(session_id, round).get(change.path)
        if change.version in (judged_version, self._content.version(change.path)):
            return change.version != judged_version
        judged, current = self._lines_of(session_id, round, change.path), self._lines_in(change.path)
        fix = judged - self._lines_of(change.session_id, change.round, change.path)
        has_lost_the_fix = bool(fix) and fix.isdisjoint(current)
        return self._is_mostly_in(current, change) and (has_lost_the_fix or not self._is_mostly_in(judged, change))

    def _is_mostly_in(self, lines: _Lines, change: _ObjectedChange) -> bool:
        """Tell whether these lines have the quote and half of the change or, if there is no quote, all of it."""
        objected, quoted = self._lines_of(change.session_id, change.round, change.path), self._quoted(change)
        return (quoted or objected) <= lines and _is_half_of(objected & lines, objected)

    def _changes_while_open(self, session: Session, finding: Finding) -> Iterator[_ObjectedChange]:
        for round in range(finding.round, session.round + 1):
            if not finding.was_open_after(round):
                continue
            versions = self._versions_in(session.session_id, round)
            place = finding.places.get(round) or finding.place
            paths = [place.file] if place and place.file else []
            # Later, a file that is not in the patch may have been dropped from it, which is no objection to the rest.
            is_newly_raised = round == finding.round and finding.inherited_from is None
            if not paths or (is_newly_raised and paths[0] not in versions):
                paths += versions
            for path in paths:
                yield _ObjectedChange(session.session_id, round, path, versions.get(path), finding)

    def has(self, change: _ObjectedChange) -> bool:
        if change.path not in self._content.changed:
            return False
        if self._content.version(change.path) == change.version:
            return True
        objected, current = self._lines_of(change.session_id, change.round, change.path), self._lines_in(change.path)
        return bool(self._quoted(change) & current) or (bool(objected) and objected <= current)

    def seems_to_have(self, change: _ObjectedChange, covered: Mapping[str, str], is_own_branch: bool) -> bool:
        present_name = covered.get(change.path)
        if present_name and (is_own_branch or self.has(change) or self._is_edited_in(present_name, change)):
            return True
        # The code may have moved. Another branch's is looked for only in new files, which keeps this quick.
        elsewhere = list(covered) if is_own_branch else [path for path in self._new_files if path in covered]
        self._read_patches(elsewhere)
        return any(self._has_moved_to(path, change, is_own_branch) for path in elsewhere if path != change.path)

    def _is_edited_in(self, path: str, change: _ObjectedChange) -> bool:
        """Tell whether the objected file has half of that change, or a line that is much like a quoted one."""
        objected, current = self._lines_of(change.session_id, change.round, change.path), self._lines_in(path)
        if _is_half_of(objected & current, objected):
            return True
        added = _added(current)
        for quoted in _added(self._quoted(change)):
            if any(quoted in line for line in added) or get_close_matches(quoted, added, 1, _SIMILARITY):
                return True
        return False

    def _has_moved_to(self, path: str, change: _ObjectedChange, is_own_branch: bool) -> bool:
        """Tell whether another file has more of the change, or of its quote, than it could have by chance."""
        if change.version != ABSENT and self._content.version(path) == change.version:
            return True
        objected, current = self._lines_of(change.session_id, change.round, change.path), self._lines_in(path)
        shared = objected & current
        if _is_half_of(shared, objected) and (len(shared) >= _DISTINCTIVE_LINES or shared == current):
            return True
        added, place = _added(current), change.finding.places.get(change.round)
        for quoted in _added(self._quoted(change)):
            neighbours = evidence.significant_lines(place.excerpt if place else []) - {quoted}
            is_distinctive = is_own_branch or len(quoted) >= _DISTINCTIVE_CHARS or not neighbours.isdisjoint(added)
            if is_distinctive and any(quoted in line for line in added):
                return True
        return False

    def _quoted(self, change: _ObjectedChange) -> _Lines:
        """Return the lines that the finding quoted, without those that its round had only as context."""
        finding = change.finding
        side, lines = evidence.quoted_lines(finding)
        if not lines and finding.quote and finding.quote_was_found:  # its round has since been given other content
            lines = evidence.significant_lines(finding.quote.split("\n"))
        quoted: _Lines = {(side, line) for line in lines}
        if change.version is None:
            return quoted
        return quoted & self._lines_of(change.session_id, change.round, change.path)

    def _read_objected_lines(self, session_id: str, round: int, path: str) -> _Lines:
        return _with_sides(self._history.changed_lines(session_id, round, path))

    def _lines_in(self, path: str) -> _Lines:
        self._read_patches([path])
        return self._changed_lines[path]

    def _read_patches(self, paths: Collection[str]) -> None:
        if unread := {path for path in paths if path not in self._changed_lines}:
            self._changed_lines |= {path: set() for path in unread}
            for file, patch in self._content.patches(unread):
                self._changed_lines[file.path] = _with_sides(changed_lines(patch))


def _with_sides(by_side: dict[Side, set[str]]) -> _Lines:
    return {(side, line) for side, lines in by_side.items() for line in lines}


def _added(lines: _Lines) -> list[str]:
    return [line for side, line in lines if side == "new"]


def _is_half_of(part: _Lines, whole: _Lines) -> bool:
    return bool(part) and 2 * len(part) >= len(whole)
