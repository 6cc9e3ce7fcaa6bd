"""The search behind `check --change`: for each changed file, the accepted edits that produce it.

Those edits are the file's trail. There are four kinds, and the cheapest to find is tried first.

1. Chain: accepted edits lead from the base version to the current one, each starting from the exact
   version that the one before it left.
2. Folder: the file is exempt, and is in a crowded folder, such as node_modules, that was accepted as
   one edit.
3. Wider patch: a review from an earlier base accepted this version, and showed every changed line.
4. Replay: merging accepted edits into the base gives these exact bytes, as after a clean rebase.

The limits below, and those in `load.py`, bound the search. So it can miss a trail, but it never
invents one. Like the decision, this module does no I/O.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import combinations, islice, product
from typing import Literal, NamedTuple

from ..diff import coverage
from ..diff.changes import ABSENT, Edit, crowded_folders
from ..model.finding import Finding
from ..quotes import evidence
from ..rules import verdicts
from ..rules.verdicts import CitedFile, ReviewedEdit, ReviewedRound
from .facts import AcceptedEdit, Content, Objection, RejectedEdit, ReviewHistory

_MAX_WIDER_PATCHES = 8  # reviews of one version that are compared with the file's patch
_MAX_COMBINED = 12  # a replay considers every subset of this many of a file's latest edits
_MAX_REPLAYS = 8  # sequences of edits that are really merged, for each file


class Trail(NamedTuple):
    edits: list[AcceptedEdit]  # the earliest first
    how: Literal["chain", "folder", "wider_patch", "replay"]


@dataclass
class Trails:
    """The result of the search. Every dictionary is keyed by the path of a changed file."""

    changed: Collection[str]
    by_path: dict[str, Trail] = field(default_factory=dict)
    rejected: dict[str, RejectedEdit] = field(default_factory=dict)  # an objection to the file as it is now
    broken_by: dict[str, Objection] = field(default_factory=dict)  # an objection to an edit on the way
    skipped_by: dict[str, str] = field(default_factory=dict)  # a session that skipped it, though not exempt

    @property
    def missing(self) -> list[str]:
        """List the changed files that have no trail."""
        return [path for path in self.changed if path not in self.by_path]

    @property
    def breaking_objections(self) -> list[Objection]:
        """List the objections that have left a file without a trail."""
        return [self.broken_by[path] for path in self.missing if path in self.broken_by]

    def edits_used(self) -> list[AcceptedEdit]:
        return [used for trail in self.by_path.values() for used in trail.edits]

    def rounds_used(self) -> list[ReviewedRound]:
        """List the rounds that the trails rest on, the latest first."""
        rounds = {used.reviewed_in for used in self.edits_used()}
        return sorted(rounds, key=lambda round: round.order, reverse=True)


def find_trails(content: Content, history: ReviewHistory) -> Trails:
    """Find a trail for each changed file.

    If a later review objects to a line of an edit that is in use, discard that edit and search again.
    This can't be done beforehand: whether an objection was fixed depends on the edits in use.
    """
    while True:
        trails = _TrailSearch(content, history).run()
        quoted = _quoted_edits(content, history, trails)
        if not quoted:
            return trails
        history = history.with_quoted(quoted)


class _PartialChain(NamedTuple):
    """A chain from some version of a file to the wanted one, which has yet to reach back to the base."""

    path: str
    version: str
    edits: list[AcceptedEdit]
    objections: list[RejectedEdit]  # the next edit back must have been accepted after all of these


class _TrailSearch:
    def __init__(self, content: Content, history: ReviewHistory) -> None:
        self.content = content
        self.history = history
        self.trails = Trails(content.changed)
        self._overwriting: set[str] = set()  # guards against a cycle of renames

    def run(self) -> Trails:
        self._note_skipped_files()
        self._find_chains()
        self._find_crowded_folders()
        self._find_wider_patches()
        self._find_replays()
        return self.trails

    def _note_skipped_files(self) -> None:
        """Note each file that its latest acceptance skipped, though the file is not exempt."""
        skipped = defaultdict(list)
        for path, edit in self.content.changed.items():
            latest = next(self.history.standing(path, edit.new), None)
            if latest and not self.history.was_shown(latest):
                skipped[latest.session_id].append(path)
        for session_id, paths in skipped.items():
            self.trails.skipped_by |= dict.fromkeys(self._not_exempt(session_id, paths), session_id)

    def _not_exempt(self, session_id: str, paths: Collection[str]) -> list[str]:
        return self.content.not_exempt(self.history.session(session_id), paths)

    # 1. Chains

    def _find_chains(self) -> None:
        for path, edit in self.content.changed.items():
            if chain := self._search_best_chain(path, edit.new):
                self.trails.by_path[path] = Trail(chain, "chain")
            elif not any(self.history.standing(path, edit.new)):
                objection = self.history.objection_to(path, edit.new)
                if objection:
                    self.trails.rejected[path] = objection

    def _search_best_chain(self, path: str, version: str) -> list[AcceptedEdit]:
        """Search for a chain from the base to this version, and prefer one that has no caveats."""
        clean = self._search_chain(path, version, allow_caveats=False)
        return clean or self._search_chain(path, version, allow_caveats=True)

    def _search_chain(self, path: str, version: str, allow_caveats: bool) -> list[AcceptedEdit]:
        """Return the shortest chain, or no edits. Record in `broken_by` the first objection in its way.

        The search goes backwards from this version, until an edit starts at the base. An edit that was
        not shown also ends it: an exempt file is accepted as it is, wherever it came from.

        Say that A→B and B→C were accepted, and then a review of A→C objected. The fault may be in either
        edit, so both must be accepted again. Edits that lead up to A are not affected.
        """
        content, history = self.content, self.history
        queue = deque([_PartialChain(path, version, [], [])])
        seen = {(path, version)}
        while queue:
            partial = queue.popleft()
            objections = partial.objections
            if rejected := history.objection_to(partial.path, partial.version):
                objections = [*objections, rejected]
            for accepted in filter(history.was_accepted, history.edits_to(partial.path, partial.version)):
                edit, chain = accepted.edit, [accepted, *partial.edits]
                if not allow_caveats and not history.has_no_caveats(accepted):
                    continue
                if not self._is_shown_or_exempt(path, accepted):
                    continue
                later = [objection for objection in objections if objection.order > accepted.order]
                objection = later[0] if later else history.objection_since(accepted)
                if objection:
                    self.trails.broken_by.setdefault(path, objection)
                    continue
                if self._overwrites_a_file(edit.old_path, edit.path):
                    deletion = self._search_deletion(edit.path)
                    if not deletion:
                        continue
                    chain = deletion + chain
                if edit.renamed_to and not self._renamed_file_survives(path, accepted):
                    continue

                if not history.was_shown(accepted) or edit.old == content.base_version(edit.old_path):
                    return chain
                start = _start(edit)
                if start not in seen:
                    seen.add(start)
                    reaching_further = [objection for objection in objections if _start(objection.edit) != start]
                    queue.append(_PartialChain(*start, chain, reaching_further))
        return []

    def _is_shown_or_exempt(self, path: str, reviewed: ReviewedEdit) -> bool:
        """Tell whether the edit was shown, or its file is exempt under the name `path`."""
        return self.history.was_shown(reviewed) or not self._not_exempt(reviewed.session_id, [path])

    def _overwrites_a_file(self, old_path: str, path: str) -> bool:
        """Tell whether a rename replaces a file of the base. Its patch shows nothing of that file."""
        return old_path != path and self.content.base_version(path) != ABSENT

    def _search_deletion(self, path: str) -> list[AcceptedEdit]:
        """Return a chain that deletes the file which a rename overwrites, or no edits."""
        if path in self._overwriting:
            return []
        self._overwriting.add(path)
        chain = self._search_best_chain(path, ABSENT)
        self._overwriting.remove(path)
        return chain

    def _renamed_file_survives(self, path: str, removal: AcceptedEdit) -> bool:
        """Tell whether accepted edits take a renamed file into the content, or to its deletion.

        If they don't, the rename removes lines that no reviewer saw removed.
        """
        waiting, seen = [removal], {removal}
        while waiting:
            reviewed = waiting.pop()
            edit = reviewed.edit
            if new_name := edit.renamed_to:
                same_round = self.history.edits_in(reviewed.session_id, reviewed.round)
                edit = next(addition for addition in same_round if addition.path == new_name)
            if edit.new in (ABSENT, self.content.version(edit.path)):
                return True
            for later in self.history.reviewed_edits(edit.path):
                if later in seen or _start(later.edit) != (edit.path, edit.new) or not self.history.stands(later):
                    continue
                if self._is_shown_or_exempt(later.edit.path, later) or self._is_shown_or_exempt(path, later):
                    seen.add(later)
                    waiting.append(later)
        return False

    # 2. Crowded folders

    def _find_crowded_folders(self) -> None:
        missing = [self.content.changed[path] for path in self.trails.missing]
        for folder, edits in crowded_folders(missing).items():
            paths = {edit.path for edit in edits}
            for accepted in self.history.standing(folder.path, folder.new):
                not_exempt = set(self._not_exempt(accepted.session_id, paths))
                self.trails.by_path |= dict.fromkeys(paths - not_exempt, Trail([accepted], "folder"))
                self.trails.skipped_by |= dict.fromkeys(not_exempt, accepted.session_id)
                paths = not_exempt

    # 3. Wider patches

    def _find_wider_patches(self) -> None:
        content, history = self.content, self.history
        paths = {path for path in self.trails.missing if any(history.standing(path, content.version(path)))}
        if not paths:
            return
        for file, patch in content.patches(paths):
            if file.additions is None:  # the file is binary
                continue
            for accepted in islice(history.standing(file.path, content.version(file.path)), _MAX_WIDER_PATCHES):
                shown = history.patch_in(accepted.session_id, accepted.round, file.path)
                if history.was_shown(accepted) and not coverage.unseen_files([(file, patch)], shown):
                    self.trails.by_path |= dict.fromkeys(file.paths, Trail([accepted], "wider_patch"))
                    break

    # 4. Replays

    def _find_replays(self) -> None:
        trails = self.trails
        paths = [path for path in trails.missing if path not in trails.rejected and self.history.reviewed_edits(path)]
        self.content.prefetch(paths)
        objections: dict[str, Objection] = {}
        candidates = {path: self._sequences_to_replay(path) for path in paths}
        # Merging is fast only in bulk, so each pass tries the next sequence of every file that still lacks a trail.
        while batch := {path: edits for path in paths if (edits := next(candidates[path], None))}:
            for path in self.content.reproduced_by(batch):
                if objection := self._objection_to_replay(batch[path]):
                    objections[path] = objection
                else:
                    self._record_replay(path, batch[path])
            paths = [path for path in batch if path not in trails.by_path]
        for path, objection in objections.items():
            if isinstance(objection, CitedFile):
                trails.broken_by.setdefault(path, objection)
            elif path not in trails.by_path:
                trails.rejected[path] = objection

    def _sequences_to_replay(self, path: str) -> Iterator[list[AcceptedEdit]]:
        """Yield the sequences of accepted edits that may give this exact file when merged into the base.

        Line checksums only pick the sequences to try. The same lines in another place are another
        change, so the merge itself decides.
        """
        candidates = self._accepted_text_edits(path)
        old_paths = {candidate.edit.old_path for candidate in candidates}
        sums = {old_path: self.content.line_sum(old_path, path) for old_path in old_paths}
        matching = (_in_order(subset) for subset in _subsets(candidates) if _line_sum(subset) in sums.values())
        plausible = (edits for edits in matching if _names_lead_to(path, edits) and not self._is_chain(edits))
        for edits in islice(plausible, _MAX_REPLAYS):
            if _line_sum(edits) == sums[edits[0].edit.old_path]:
                yield edits

    def _accepted_text_edits(self, path: str) -> list[AcceptedEdit]:
        """List the file's distinct accepted edits, under its earlier names too, the earliest first."""
        latest: dict[Edit, AcceptedEdit] = {}
        names = [path]
        for name in names:  # the list grows with each rename
            for reviewed in self.history.reviewed_edits(name):
                edit = reviewed.edit
                if edit.renamed_to or edit in latest:
                    continue
                if self.history.was_shown(reviewed) and self.history.was_accepted(reviewed):
                    latest[edit] = reviewed
                    if edit.old_path not in names:
                        names.append(edit.old_path)
        return sorted(latest.values(), key=lambda reviewed: reviewed.order)

    def _is_chain(self, sequence: list[AcceptedEdit]) -> bool:
        """Tell whether the edits apply without a merge. The search for a chain has refused those already."""
        edits = [reviewed.edit for reviewed in sequence]
        versions_before = [self.content.base_version(edits[0].old_path), *(edit.new for edit in edits[:-1])]
        return versions_before == [edit.old for edit in edits]

    def _objection_to_replay(self, edits: list[AcceptedEdit]) -> Objection | None:
        """Find an objection to one of the edits, or to consecutive ones made on any base.

        A rebase does not answer an objection, so patches are compared by their line checksums.
        """
        for accepted in edits:
            if objection := self.history.objection_since(accepted):
                return objection
        for start, stop in combinations(range(len(edits) + 1), 2):
            span = edits[start:stop]
            earliest = min(accepted.order for accepted in span)
            for objected in self.history.objections_after(span[-1].edit.path, earliest):
                if objected.edit.line_sum == _line_sum(span):
                    return objected
        return None

    def _record_replay(self, path: str, edits: list[AcceptedEdit]) -> None:
        old_path = edits[0].edit.old_path
        if self._overwrites_a_file(old_path, path):
            deletion = self._search_deletion(path)
            if not deletion:
                return
            edits = deletion + edits
        trail = Trail(edits, "replay")
        self.trails.by_path[path] = trail
        if old_path in self.content.changed and self.content.version(old_path) == ABSENT:
            self.trails.by_path.setdefault(old_path, trail)


def _start(edit: Edit) -> tuple[str, str]:
    return edit.old_path, edit.old


def _line_sum(edits: list[AcceptedEdit]) -> int:
    return sum(reviewed.edit.line_sum or 0 for reviewed in edits)


def _subsets(edits: list[AcceptedEdit]) -> Iterator[list[AcceptedEdit]]:
    """Yield every subset of the latest edits, the smallest first, then consecutive runs that start earlier."""
    latest = edits[-_MAX_COMBINED:][::-1]
    for size in range(1, len(latest) + 1):
        yield from map(list, combinations(latest, size))
    for start in reversed(range(len(edits) - len(latest))):
        for stop in range(len(edits), start, -1):
            yield edits[start:stop]


def _in_order(edits: list[AcceptedEdit]) -> list[AcceptedEdit]:
    """Sort edits by verdict, but put each after the edit that it builds on: reviews come in any order."""
    waiting = sorted(edits, key=lambda reviewed: reviewed.order)
    ordered = []
    while waiting:
        not_yet_made = {(reviewed.edit.path, reviewed.edit.new) for reviewed in waiting}
        ready = (reviewed for reviewed in waiting if _start(reviewed.edit) not in not_yet_made)
        ordered.append(next(ready, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered


def _names_lead_to(path: str, edits: list[AcceptedEdit]) -> bool:
    """Tell whether each edit leaves the file under the name that the next one expects, ending at `path`."""
    expected = [*(reviewed.edit.old_path for reviewed in edits[1:]), path]
    return [reviewed.edit.path for reviewed in edits] == expected


# Objections that quote a line, and the fixes that answer them


class _Fix(NamedTuple):
    """A fix: the changes between a round that objected and a later round that accepted."""

    session_id: str
    objected_in: int
    accepted_in: int


def _quoted_edits(content: Content, history: ReviewHistory, trails: Trails) -> dict[AcceptedEdit, CitedFile]:
    """Find the edits in use with a line that a later review objected to, whatever that review was of."""
    if not trails.by_path:
        return {}
    citations = defaultdict(list)
    for cited in history.cited_files(after=trails.rounds_used()[-1].order):
        citations[cited.file].append(cited)

    quoted: dict[AcceptedEdit, CitedFile] = {}
    for path, trail in trails.by_path.items():
        names = {name for used in trail.edits for name in (used.edit.old_path, used.edit.path)}
        # A finding may also cite the file under a name that it was given in some other round.
        renamed_to = {reviewed.edit.cited_as for name in names for reviewed in history.reviewed_edits(name)}
        for name in sorted(names | renamed_to):
            for cited in citations[name]:
                quoted |= dict.fromkeys(_quoted_by(content, history, trails, cited, path), cited)
    return quoted


def _quoted_by(
    content: Content, history: ReviewHistory, trails: Trails, cited: CitedFile, path: str
) -> Iterator[AcceptedEdit]:
    """Yield the edits of a file's trail whose lines this later verdict objected to.

    An objection is answered if its session went on to accept, and either the quoted lines are gone or
    the content still has the fix.
    """
    earlier = [accepted for accepted in trails.by_path[path].edits if accepted.order < cited.order]
    if not earlier:
        return
    session = history.session(cited.session_id)
    round = verdicts.last_word(session, cited.digest)
    if round is None or verdicts.standing_verdict(session, round) != "objected":
        return
    later_rounds = range(round + 1, session.round + 1)
    accepted_in = [later for later in later_rounds if verdicts.standing_verdict(session, later) == "accepted"]

    for finding, accepted in product(verdicts.objections_in(session, round, cited.file), earlier):
        side, quote = evidence.quoted_lines(finding)
        lines = quote & history.changed_lines(accepted.session_id, accepted.round, accepted.edit.path)[side]
        if not lines:
            continue
        if accepted_in:
            if side == "new" and lines.isdisjoint(content.lines(path)):
                continue
            fix, used = _Fix(cited.session_id, round, accepted_in[0]), trails.edits_used()
            if all(_has_fix(content, history, used, fix, file) for file in _files_of_fix(history, fix, finding)):
                continue
        yield accepted


def files_lacking_a_fix(content: Content, history: ReviewHistory, trails: Trails, accepted: ReviewedRound) -> list[str]:
    """List the files that lack a fix which the session needed before it accepted this round."""

    def lacks(fix: _Fix, path: str) -> bool:
        version = content.version(path)
        fixed_versions = history.versions_in(fix.session_id, fix.accepted_in)
        if path not in fixed_versions:  # the fix was to undo the file's change
            return version == history.versions_in(fix.session_id, fix.objected_in)[path]
        if version == fixed_versions[path]:
            return False
        edits = trails.by_path[path].edits if path in trails.by_path else []
        was_reviewed_since = any(used.order >= accepted.order for used in edits)
        return not (was_reviewed_since and _has_fix(content, history, edits, fix, path))

    session = history.session(accepted.session_id)
    for round in range(1, accepted.number):
        if verdicts.standing_verdict(session, round) != "objected":
            continue
        fix = _Fix(session.session_id, round, accepted.number)
        reviewed_files = history.versions_in(session.session_id, round)
        for finding in verdicts.objections(session, round):
            place = finding.places.get(round)
            faulty_file_is_dropped = place and place.file in reviewed_files and place.file not in content.changed
            if finding.state != "resolved" or faulty_file_is_dropped:
                continue
            if lacking := [path for path in _files_of_fix(history, fix, finding) if lacks(fix, path)]:
                return lacking
    return []


def _files_of_fix(history: ReviewHistory, fix: _Fix, finding: Finding) -> list[str]:
    """Guess where a finding was fixed: in its own file if that changed, or else in all that changed."""
    before = history.versions_in(fix.session_id, fix.objected_in)
    after = history.versions_in(fix.session_id, fix.accepted_in)
    changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    place = finding.places.get(fix.objected_in)
    if place and place.file in changed:
        return [place.file]
    return changed


def _has_fix(content: Content, history: ReviewHistory, used: Collection[AcceptedEdit], fix: _Fix, path: str) -> bool:
    """Tell whether the file rests on the agreed edit or, as after an amend, has most of the fix's lines."""
    for accepted in used:
        if accepted.session_id == fix.session_id and accepted.round >= fix.accepted_in and accepted.edit.path == path:
            return True
    before = history.changed_lines(fix.session_id, fix.objected_in, path)
    after = history.changed_lines(fix.session_id, fix.accepted_in, path)
    # Both patches start at the base, so a line that is no longer removed is one that the fix added.
    added = (after["new"] - before["new"]) | (before["old"] - after["old"])
    removed = (after["old"] - before["old"]) | (before["new"] - after["new"])
    lines = content.lines(path)
    if added:
        return len(added & lines) > len(added) / 2
    return not removed or len(removed - lines) > len(removed) / 2
