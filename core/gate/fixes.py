"""Whether the content still has the fix that took a session from an objection to an agreement."""

from collections.abc import Collection
from typing import NamedTuple

from ..model.finding import Finding
from ..rules import verdicts
from ..store.edits import Reviewed
from .review_history import ReviewHistory
from .versions import Versions


class Fix(NamedTuple):
    """What changed between two rounds of a session."""

    session_id: str
    objected_in: int
    accepted_in: int


def after(history: ReviewHistory, session_id: str, round: int) -> Fix | None:
    """None if the session has accepted nothing since that round."""
    session = history.session(session_id)
    accepted = (
        later
        for later in range(round + 1, session.round + 1)
        if verdicts.standing_verdict(session, later) == "accepted"
    )
    return next((Fix(session_id, round, later) for later in accepted), None)


def files(history: ReviewHistory, fix: Fix, finding: Finding) -> list[str]:
    """A fix is taken to be in its finding's own file. If that did not change, any of the others may be it."""
    old, new = (history.versions_in(fix.session_id, round) for round in (fix.objected_in, fix.accepted_in))
    changed = sorted(path for path in {*old, *new} if old.get(path) != new.get(path))
    place = finding.places.get(fix.objected_in)
    return [path for path in changed if place and path == place.file] or changed


def is_kept(history: ReviewHistory, versions: Versions, used: Collection[Reviewed], fix: Fix, path: str) -> bool:
    """Either the file rests on the agreed edit or, as after an amend, it has most of the fix's lines."""
    if any(it.session_id == fix.session_id and it.round >= fix.accepted_in and it.edit.path == path for it in used):
        return True
    before, after = (history.changed_lines(fix.session_id, round, path) for round in (fix.objected_in, fix.accepted_in))
    added, no_longer_added = after["new"] - before["new"], before["new"] - after["new"]
    removed, no_longer_removed = after["old"] - before["old"], before["old"] - after["old"]
    gained, lost = added | no_longer_removed, removed | no_longer_added
    lines = versions.lines(path)
    wanted, met = (gained, gained & lines) if gained else (lost, lost - lines)
    return len(met) * 2 > len(wanted) or not wanted
