"""What the sessions of a repository have said of each version of a file."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import cache
from itertools import takewhile

from .. import sources
from ..diff.changes import Edit, Patches, lines_with_mark
from ..errors import Refusal
from ..git.diffs import Comparison
from ..git.repository import Repository
from ..model.session import Flag, Session
from ..model.source import Skipped
from ..present import proof_wording
from ..quotes.evidence import Side, significant_lines
from ..rules import flags, verdicts
from ..store import edits, sessions
from ..store.database import default_store
from ..store.edits import Citation, Reviewed

Objection = Reviewed | Citation

_REVIEWS_OF_A_FILE = 200  # older ones are not looked at
_OLD_SESSIONS = 20  # of a branch, which are given their edits if release 0.1 stored them
_MARKS: dict[Side, bytes] = {"new": b"+", "old": b"-"}


class ReviewHistory:
    """It reads only what it is asked about, and that once."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.session, self.reviews_of = cache(self._session), cache(self._reviews_of)
        self.edits_of, self.patches_of = cache(self._edits_of), cache(self._patches_of)
        self._verdict, self._objected_files = cache(self._verdict_in), cache(self._files_objected_to)
        self._skipped, self.unpack = cache(self._skipped_in), cache(self._unpack)
        self.changed_lines = cache(self._changed_lines)
        self._cited: dict[Reviewed, Citation] = {}
        self._list_the_edits_of_old_sessions()

    def knowing_of(self, cited: dict[Reviewed, Citation]) -> "ReviewHistory":
        """The same history, in which these edits no longer stand, since a line of each was objected to."""
        history = copy(self)
        history._cited = self._cited | cited
        return history

    def citations(self, after: int) -> dict[str, list[Citation]]:
        """By their file."""
        by_file = defaultdict(list)
        with default_store().reading() as db:
            for citation in edits.citations(db, str(self._repo.common_dir), after):
                by_file[citation.file].append(citation)
        return by_file

    def once_accepted(self, path: str, version: str) -> Iterator[Reviewed]:
        """The edits that lead to a version of a file, and that a round was shown and accepted. The latest first."""
        leading_there = (reviewed for reviewed in self.reviews_of(path) if reviewed.edit.new == version)
        return filter(self.was_accepted, leading_there)

    def accepted(self, path: str, version: str) -> Iterator[Reviewed]:
        """Those of them that nobody has objected to since."""
        return filter(self.stands, self.once_accepted(path, version))

    def was_accepted(self, reviewed: Reviewed) -> bool:
        return self._round_accepted(reviewed) and not self._was_never_shown(reviewed)

    def was_shown(self, reviewed: Reviewed) -> bool:
        """Return whether the round showed the edit as text."""
        entry = self._skipped(reviewed.session_id, reviewed.round).get(reviewed.edit.cited_as)
        return reviewed.edit.line_sum is not None and not (entry and entry.withholds_its_patch)

    def stands(self, reviewed: Reviewed) -> bool:
        return self.was_accepted(reviewed) and self.objection_since(reviewed) is None

    def objection_since(self, accepted: Reviewed) -> Objection | None:
        """To the version that an edit leads to, or to one of its lines."""
        for objection in self._objections(accepted.edit.path, after=accepted.order):
            if objection.edit.new == accepted.edit.new:
                return objection
        return self._cited.get(accepted)

    def objection_to(self, path: str, version: str) -> Reviewed | None:
        """The latest, even if that version has been accepted since."""
        leading_there = (reviewed for reviewed in self.reviews_of(path) if reviewed.edit.new == version)
        return next(filter(self._is_objected_to, leading_there), None)

    def standing_objection(self, path: str, version: str) -> Reviewed | None:
        return None if any(self.accepted(path, version)) else self.objection_to(path, version)

    def objection_to_a_patch(self, path: str, line_sum: int, after: int) -> Reviewed | None:
        return next((it for it in self._objections(path, after) if it.edit.line_sum == line_sum), None)

    def accepted_unshown(self, path: str, version: str) -> Reviewed | None:
        """A round that accepted this version, though its prompts had no room for it."""
        for reviewed in self.reviews_of(path):
            if reviewed.edit.new == version and self._round_accepted(reviewed) and self._was_never_shown(reviewed):
                return reviewed
        return None

    def other_half(self, removal: Reviewed) -> Edit:
        """Of a rename."""
        return next(it for it in self.edits_of(removal.session_id, removal.round) if it.path == removal.edit.renamed_to)

    def versions_in(self, session_id: str, round: int) -> dict[str, str]:
        """Of the files that a round changed."""
        return {edit.path: edit.new for edit in self.edits_of(session_id, round) if not edit.path.endswith("/")}

    def is_clean(self, reviewed: Reviewed) -> bool:
        id, round = reviewed.session_id, reviewed.round
        return not (self.skipped(reviewed) or self.flags(id, round) or self.unconfirmed(id, round))

    def _objections(self, path: str, after: int) -> Iterator[Reviewed]:
        return filter(self._is_objected_to, takewhile(lambda reviewed: reviewed.order > after, self.reviews_of(path)))

    def _is_objected_to(self, reviewed: Reviewed) -> bool:
        return reviewed.edit.cited_as in self._objected_files(reviewed.session_id, reviewed.round)

    def _was_never_shown(self, reviewed: Reviewed) -> bool:
        entry = self._skipped(reviewed.session_id, reviewed.round).get(reviewed.edit.cited_as)
        return entry is not None and entry.unshown_from is not None

    def skipped(self, reviewed: Reviewed) -> Skipped | None:
        listed, path = self._skipped(reviewed.session_id, reviewed.round), reviewed.edit.path
        if path in listed or reviewed.edit.line_sum is not None:
            return listed.get(path)
        return Skipped(path=path, reason="excluded, or not text")

    def flags(self, session_id: str, round: int) -> list[Flag]:
        return flags.on_an_accepted_round(self.session(session_id), round)

    def unconfirmed(self, session_id: str, round: int) -> list[str]:
        return proof_wording.unconfirmed(self.session(session_id), round)

    def _unpack(self, session_id: str, round: int) -> None:
        self._repo.unpack(sources.of(default_store(), self.session(session_id)).stored_content(round))

    def _round_accepted(self, reviewed: Reviewed) -> bool:
        return self._verdict(reviewed.session_id, reviewed.round) == "accepted"

    def _session(self, session_id: str) -> Session:
        with default_store().reading() as db:
            return sessions.load(db, session_id)

    def _reviews_of(self, path: str) -> list[Reviewed]:
        with default_store().reading() as db:
            return edits.of_file(db, str(self._repo.common_dir), path, _REVIEWS_OF_A_FILE)

    def _edits_of(self, session_id: str, round: int) -> list[Edit]:
        with default_store().reading() as db:
            return edits.of_round(db, session_id, round)

    def _patches_of(self, session_id: str, round: int) -> Patches:
        return sources.of(default_store(), self.session(session_id)).stored_patches(round)

    def _changed_lines(self, session_id: str, round: int, path: str) -> dict[Side, set[str]]:
        """The `telling_lines` that a round's patch adds to a file, and those that it removes."""
        patch = next((patch for file, patch in self.patches_of(session_id, round) if file.path == path), b"")
        return {
            side: significant_lines(line.decode(errors="replace") for line in lines_with_mark(patch, mark))
            for side, mark in _MARKS.items()
        }

    def _verdict_in(self, session_id: str, round: int) -> verdicts.StandingVerdict | None:
        return verdicts.standing_verdict(self.session(session_id), round)

    def _files_objected_to(self, session_id: str, round: int) -> set[str]:
        if self._verdict(session_id, round) != "objected":
            return set()
        changed = {edit.path for edit in self.edits_of(session_id, round)}
        return verdicts.files_objected_to(self.session(session_id), round, changed)

    def _skipped_in(self, session_id: str, round: int) -> dict[str, Skipped]:
        return {entry.path: entry for entry in self.session(session_id).snapshots[round - 1].skipped}

    def _list_the_edits_of_old_sessions(self) -> None:
        repo = self._repo
        with default_store().reading() as db:
            rounds = edits.rounds_without(db, str(repo.common_dir), repo.location.branch, _OLD_SESSIONS)
        for session_id, round in rounds:
            session, found = self.session(session_id), []
            snapshot = session.snapshots[round - 1]
            if session.kind == "code":
                with suppress(Refusal):  # its base is gone
                    self.unpack(session_id, round)
                    change = Comparison(repo, snapshot.base_commit or "", snapshot.digest, session.exclusions)
                    found = change.edits(self.patches_of(session_id, round))
            with default_store().writing() as db:
                edits.save(db, session_id, round, snapshot.digest, found)
