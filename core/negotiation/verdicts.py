"""What a session's rounds said of their content, and of each file in it."""

from collections.abc import Iterator
from typing import Literal

from .session import Finding, Session

StandingVerdict = Literal["accepted", "objected"]


def last_word(session: Session, digest: str) -> int | None:
    """The latest round in which the reviewer answered on this content."""
    rounds = [message.round for message in session.messages if message.verdict]
    return max((round for round in rounds if session.snapshots[round - 1].digest == digest), default=None)


def standing_verdict(session: Session, round: int) -> StandingVerdict | None:
    """None if the round has no verdict, or a later one has taken its place."""
    if last_word(session, session.snapshots[round - 1].digest) != round:
        return None
    if session.was_settled_in(round) or (round == session.round and session.accepted):
        return "accepted"
    return "accepted" if was_approved(session, round) and not _blocked_since(session, round) else "objected"


def was_approved(session: Session, round: int) -> bool:
    return any(message.round == round and message.verdict == "approve" for message in session.messages)


def _blocked_since(session: Session, round: int) -> bool:
    """By a comment, or by a waiver that was taken back. Advice may approve beside a blocking finding of its own."""
    blockers = [finding for finding in _unwaived_after(session, round) if finding.blocking]
    ruled_on = {ruling.finding for ruling in session.decisions}
    return any(finding.is_comment or finding.id in ruled_on for finding in blockers)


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
        is_set_aside = finding.state == "withdrawn" or session.is_overruled(finding)
        if place and place.file == file and finding.quote_was_found and not is_set_aside:
            yield finding
