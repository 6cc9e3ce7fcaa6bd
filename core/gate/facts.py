"""What the gate's decision may ask: two read-only Protocols, and a file's review history.

`load.py` implements the Protocols with git and the store. Facts are fetched on demand because most
checks need few of them, and some are costly, such as replaying a rebase.

A file's version is its mode and the id of its content, or `ABSENT`. An `Edit` takes one file from
one version to another. A verdict's `order` is higher the later it was given.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import takewhile
from typing import NamedTuple, NewType, Protocol, TypeGuard

from ..diff.changes import Edit, Patches, lines_with_mark
from ..model.finding import Side
from ..model.session import Session
from ..model.source import Skipped, Snapshot
from ..quotes.evidence import significant_lines
from ..rules import verdicts
from ..rules.flags import flags_on_accepted_round
from ..rules.proof_state import unconfirmed_checks
from ..rules.verdicts import CitedFile, ReviewedEdit, ReviewedRound, RunResult

AcceptedEdit = NewType("AcceptedEdit", ReviewedEdit)  # its round accepted it, though a later one may object
RejectedEdit = NewType("RejectedEdit", ReviewedEdit)  # its round objected to it
Objection = RejectedEdit | CitedFile  # an objection to a whole edit, or a finding that quotes a line


class Coverage(NamedTuple):
    """The parts of the content's change that a session's last round did and did not cover."""

    has_whole_change: bool  # its patch held every line, even if it was made from another base
    shown: set[str]  # the files whose text the reviewer was shown
    skipped: list[Skipped]
    newly_uncaptured: list[str]  # the uncaptured files that the round did not list as skipped


class Content(Protocol):
    """The content that is judged, and how it differs from its base."""

    @property
    def tree(self) -> str:
        """Return the id of the content's git tree."""

    @property
    def changed(self) -> Mapping[str, Edit]:
        """Return the edit of each file that differs from the base, by path."""

    @property
    def uncaptured(self) -> Sequence[Skipped]:
        """Return the files of the work tree that the git tree omits, such as secrets."""

    @property
    def without_unpushed_commits(self) -> "Content | None":
        """Return the same content with only the branch's own work as its change, if that differs."""

    def version(self, path: str) -> str: ...

    def base_version(self, path: str) -> str: ...

    def lines(self, path: str) -> set[str]:
        """Return the file's lines, except those with no letter or digit."""

    def patches(self, paths: Collection[str]) -> Patches:
        """Return the files' patches against the base, or none if they are too large to compare."""

    def not_exempt(self, session: Session, paths: Iterable[str]) -> list[str]:
        """Return those of the paths that the session may not leave unread."""

    def oversized_text_files(self) -> list[str]:
        """Return the uncaptured files that are too large to review, and are not exempt."""

    def coverage_by(self, session: Session) -> Coverage: ...

    def changed_since(self, session: Session) -> list[str]:
        """Return the files that differ from the session's last round, or none if that is gone."""

    def base_is_trusted(self) -> bool:
        """Tell whether the user named the base, or a remote's branch has it."""

    def base_descends_from(self, commit: str) -> bool: ...

    def base_edits_since(self, commits: Collection[str]) -> list[Edit] | None:
        """Return what the base has that not all of the commits have, or None if a commit is gone."""

    def prefetch(self, paths: Iterable[str]) -> None:
        """Read both versions of the files in one batch, which speeds up the next two methods."""

    def line_sum(self, old_path: str, path: str) -> int | None:
        """Return the line checksum of the patch from `old_path` in the base to `path` in the content."""

    def reproduced_by(self, edits_by_path: Mapping[str, Sequence[AcceptedEdit]]) -> list[str]:
        """List the files that are exactly what merging their edits into the base, in order, gives."""


class Records(Protocol):
    """Read-only access to the stored sessions, edits and runs of one repository, in all its work trees."""

    def session(self, session_id: str) -> Session: ...

    def sessions_on(self, tree: str) -> Iterator[tuple[Session, bool]]:
        """Yield each session with a verdict on the tree, the latest first, and whether it only advised."""

    def branch_sessions(self) -> Iterator[Session]:
        """Yield the current branch's negotiations on local code, the newest first."""

    def sessions_with_objections(self) -> Iterator[Session]:
        """Yield every negotiation on code that may have an objection, on any branch, the newest first."""

    def has_session(self, session_id: str) -> bool: ...

    def reviewed_edits(self, path: str) -> Sequence[ReviewedEdit]:
        """Return the file's edits that got a verdict, the latest first."""

    def edits_in(self, session_id: str, round: int) -> Sequence[Edit]: ...

    def patches_in(self, session_id: str, round: int) -> Patches: ...

    def cited_files(self, after: int) -> Sequence[CitedFile]:
        """Return the files that findings cite, for each verdict whose order is above `after`."""

    def runs_on(self, tree: str) -> Sequence[RunResult]:
        """Return the results of the tests and reproductions that ran on the tree, the latest first."""


def changed_lines(patch: bytes) -> dict[Side, set[str]]:
    """Return the significant lines that a patch adds ("new") and removes ("old")."""

    def marked(mark: bytes) -> set[str]:
        return significant_lines(line.decode(errors="replace") for line in lines_with_mark(patch, mark))

    return {"new": marked(b"+"), "old": marked(b"-")}


class ReviewHistory:
    """A lookup of the edits of each file that reviews have accepted or objected to."""

    def __init__(self, records: Records) -> None:
        self.session = records.session
        self.reviewed_edits = records.reviewed_edits
        self.edits_in = records.edits_in
        self._patches_in = records.patches_in
        self.cited_files = records.cited_files
        self.versions_in = cache(self._versions_in)
        self.changed_lines = cache(self._changed_lines)
        self._patches_by_path = cache(self._index_patches)
        self._verdict = cache(lambda session_id, round: verdicts.standing_verdict(self.session(session_id), round))
        self._objected_files = cache(self._find_objected_files)
        self._skipped_in = cache(self._find_skipped)
        self._quoted: dict[AcceptedEdit, CitedFile] = {}

    def with_quoted(self, quoted: dict[AcceptedEdit, CitedFile]) -> "ReviewHistory":
        """Return a copy in which these edits no longer stand, because an objection quotes their lines."""
        history = copy(self)
        history._quoted = self._quoted | quoted
        return history

    # Acceptances

    def standing(self, path: str, version: str) -> Iterator[AcceptedEdit]:
        """Yield the accepted edits to this version that nobody has objected to since, the latest first."""
        return filter(self.stands, self.edits_to(path, version))

    def edits_to(self, path: str, version: str) -> Iterator[ReviewedEdit]:
        """Yield the reviewed edits that end at this version of the file, the latest first."""
        return (reviewed for reviewed in self.reviewed_edits(path) if reviewed.edit.new == version)

    def stands(self, reviewed: ReviewedEdit) -> TypeGuard[AcceptedEdit]:
        return self.was_accepted(reviewed) and self.objection_since(reviewed) is None

    def was_accepted(self, reviewed: ReviewedEdit) -> TypeGuard[AcceptedEdit]:
        return self._round_accepted(reviewed) and not self._had_no_room(reviewed)

    def accepted_without_room(self, path: str, version: str) -> ReviewedEdit | None:
        """Find an edit to this version whose round accepted, but had no room to show the file."""
        for reviewed in self.edits_to(path, version):
            if self._round_accepted(reviewed) and self._had_no_room(reviewed):
                return reviewed
        return None

    def was_shown(self, reviewed: ReviewedEdit) -> bool:
        """Tell whether the round showed the edit as text."""
        entry = self._skipped_in(reviewed.session_id, reviewed.round).get(reviewed.edit.cited_as)
        return reviewed.edit.line_sum is not None and not (entry and entry.withholds_its_patch)

    # Objections

    def objection_to(self, path: str, version: str) -> RejectedEdit | None:
        """Find the latest objection to this version, even if the version has been accepted since."""
        return next(filter(self._was_objected_to, self.edits_to(path, version)), None)

    def latest_objections(self, path: str, limit: int) -> Iterator[RejectedEdit]:
        """Yield those of the file's last `limit` reviewed edits that were objected to, the latest first."""
        return filter(self._was_objected_to, self.reviewed_edits(path)[:limit])

    def objection_since(self, accepted: AcceptedEdit) -> Objection | None:
        """Find a later objection to the version that an edit ends at, or to one of the edit's lines."""
        for objection in self.objections_after(accepted.edit.path, accepted.order):
            if objection.edit.new == accepted.edit.new:
                return objection
        return self._quoted.get(accepted)

    def objections_after(self, path: str, order: int) -> Iterator[RejectedEdit]:
        """Yield the file's edits that a verdict after `order` objected to, the latest first."""
        later = takewhile(lambda reviewed: reviewed.order > order, self.reviewed_edits(path))
        return filter(self._was_objected_to, later)

    # Caveats

    def has_no_caveats(self, reviewed: ReviewedEdit) -> bool:
        session, round = self.session(reviewed.session_id), reviewed.round
        if self.skipped(reviewed):
            return False
        return not (flags_on_accepted_round(session, round) or unconfirmed_checks(session, round))

    def skipped(self, reviewed: ReviewedEdit) -> Skipped | None:
        """Return why the edit's round skipped its file, or None if it did not."""
        path = reviewed.edit.path
        entry = self._skipped_in(reviewed.session_id, reviewed.round).get(path)
        if entry is None and reviewed.edit.line_sum is None:
            return Skipped(path=path, reason="excluded, or not text")
        return entry

    # What a round contained

    def snapshot(self, round: ReviewedRound) -> Snapshot:
        return self.session(round.session_id).round_at(round.number).snapshot

    def patch_in(self, session_id: str, round: int, path: str) -> Patches:
        """Return the round's patch of this one file, if it has one."""
        return self._patches_by_path(session_id, round).get(path, [])

    def _index_patches(self, session_id: str, round: int) -> dict[str, Patches]:
        return {file.path: [(file, patch)] for file, patch in self._patches_in(session_id, round)}

    def _versions_in(self, session_id: str, round: int) -> dict[str, str]:
        """Return the version of each file that the round changed, by path."""
        return {edit.path: edit.new for edit in self.edits_in(session_id, round) if not edit.path.endswith("/")}

    def _changed_lines(self, session_id: str, round: int, path: str) -> dict[Side, set[str]]:
        patch = b"".join(patch for _, patch in self.patch_in(session_id, round, path))
        return changed_lines(patch)

    def _round_accepted(self, reviewed: ReviewedEdit) -> bool:
        return self._verdict(reviewed.session_id, reviewed.round) == "accepted"

    def _had_no_room(self, reviewed: ReviewedEdit) -> bool:
        entry = self._skipped_in(reviewed.session_id, reviewed.round).get(reviewed.edit.cited_as)
        return entry is not None and entry.unshown_from is not None

    def _was_objected_to(self, reviewed: ReviewedEdit) -> TypeGuard[RejectedEdit]:
        return reviewed.edit.cited_as in self._objected_files(reviewed.session_id, reviewed.round)

    def _find_objected_files(self, session_id: str, round: int) -> set[str]:
        if self._verdict(session_id, round) != "objected":
            return set()
        changed = {edit.path for edit in self.edits_in(session_id, round)}
        return verdicts.files_objected_to(self.session(session_id), round, changed)

    def _find_skipped(self, session_id: str, round: int) -> dict[str, Skipped]:
        return {entry.path: entry for entry in self.session(session_id).round_at(round).snapshot.skipped}
