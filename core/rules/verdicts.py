"""What a session's rounds said of their content, and of each file in it."""

from collections.abc import Iterator
from typing import Literal

from ..model.finding import Finding
from ..model.session import Session
from .proof import states

StandingVerdict = Literal["accepted", "objected"]


def last_word(session: Session, digest: str) -> int | None:
    """The latest round in which the reviewer answered on this content."""
    rounds = [message.round for message in session.messages if message.verdict]
    return max((round for round in rounds if session.snapshots[round - 1].digest == digest), default=None)


def standing_verdict(session: Session, round: int) -> StandingVerdict | None:
    """Say what a round's answer counts as today. It is None if there is none, or a later one has taken its place.

    Earlier releases agreed over a failed run, or with a reviewer that could read nothing. Those rounds keep their
    status, but they don't count as accepted.
    """
    if last_word(session, session.snapshots[round - 1].digest) != round:
        return None
    if not session.was_settled_in(round) and (not was_approved(session, round) or _is_blocked(session, round)):
        return "objected"
    if _agreed_over_a_failed_run(session, round) or _approved_unread(session, round):
        return None
    return "accepted"


def was_approved(session: Session, round: int) -> bool:
    return any(message.round == round and message.verdict == "approve" for message in session.messages)


def _is_blocked(session: Session, round: int) -> bool:
    """Tell whether a finding blocks a round that was approved. Advice may approve beside one of its own."""
    blockers = [finding for finding in _unwaived_after(session, round) if finding.blocking]
    if session.mode == "advise":
        return any(finding.is_comment for finding in blockers)
    return bool(blockers)


def _agreed_over_a_failed_run(session: Session, round: int) -> bool:
    digest, tests = session.snapshots[round - 1].digest, states.tests_as_judged(session, round)
    if (
        tests
        and tests.result != "passed"
        and not any(it.is_from_tests and it.round <= round for it in session.findings)
    ):
        return True
    resolved = (it for it in session.findings if it.blocking and it.last_ruling_by(round) == "resolved")
    return any(finding.fails_on(digest) and not session.waiver(finding) for finding in resolved)


def _approved_unread(session: Session, round: int) -> bool:
    """Tell whether an approval came with no working tool call. Later rounds show only what is new, so it lasts."""
    readings = (reading for message in session.messages if message.round <= round for reading in message.readings)
    return any(reading.could_not_read and reading.verdict == "approve" for reading in readings)


def _unwaived_after(session: Session, round: int) -> list[Finding]:
    return [finding for finding in session.findings if finding.was_open_after(round) and not session.waiver(finding)]


def objections(session: Session, round: int) -> list[Finding]:
    """The findings for which a round requested changes: those that block, or else all that were open."""
    still_open = [finding for finding in session.findings if finding.was_open_after(round)]
    unwaived = _unwaived_after(session, round)
    return [finding for finding in unwaived if finding.blocking] or unwaived or still_open


def files_objected_to(session: Session, round: int, changed: set[str]) -> set[str]:
    """A finding that is in none of the changed files may be about any of them."""
    places = (finding.places.get(round) for finding in objections(session, round))
    cited = {(place and place.file) or "" for place in places}
    return cited if cited and cited <= changed else changed


def objections_in(session: Session, round: int, file: str) -> Iterator[Finding]:
    """Those of a round whose quote was found in a file, but for any that the reviewer or a person set aside."""
    for finding in objections(session, round):
        place = finding.places.get(round)
        is_set_aside = finding.state == "withdrawn" or session.waiver(finding)
        if place and place.file == file and finding.quote_was_found and not is_set_aside:
            yield finding
