"""What a session's rounds said about their content, and about each file in it. The gate builds on these."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..diff.changes import Edit
from ..model.finding import Finding
from ..model.session import Session, Status, Urgency
from . import proof_state

StandingVerdict = Literal["accepted", "objected"]


def is_new_verdict(before: Session, after: Session) -> bool:
    """Tell whether an event makes this session the latest to have judged its content.

    That is so when a round closes, when a person decides at a deadlock, and when a session that needed nothing more
    waits for a person again, as after a blocking comment.
    """
    if before.status == Status.AWAITING_REVIEWER:
        return after.status not in (Status.AWAITING_REVIEWER, Status.CLOSED)
    if before.status == after.status == Status.DEADLOCKED and len(after.decisions) > len(before.decisions):
        return True
    was_extended = before.status == Status.DEADLOCKED and after.status == Status.AWAITING_PROPOSER
    return before.urgency == Urgency.NOBODY and after.urgency == Urgency.PERSON and not was_extended


def last_word(session: Session, digest: str) -> int | None:
    """Return the latest round in which the reviewers gave a verdict on this content."""
    rounds = (round.number for round in session.rounds if round.verdict and round.snapshot.digest == digest)
    return max(rounds, default=None)


def standing_verdict(session: Session, round: int) -> StandingVerdict | None:
    """Say what a round's verdict counts as today, or return None if it has none or a later round replaced it.

    Earlier releases could agree over a failed run, or with a reviewer that could read nothing. Such rounds keep their
    status, but they don't count as accepted.
    """
    if last_word(session, session.round_at(round).snapshot.digest) != round:
        return None
    is_approved = session.round_at(round).verdict == "approve" and not _is_blocked(session, round)
    if not is_approved and not session.was_settled_in(round):
        return "objected"
    if _agreed_over_a_failed_run(session, round) or _approved_without_reading(session, round):
        return None
    return "accepted"


def _is_blocked(session: Session, round: int) -> bool:
    """Tell whether a finding blocks an approved round. Advice may approve in spite of the reviewer's own findings."""
    blockers = [finding for finding in _unwaived_after(session, round) if finding.blocking]
    if session.mode == "advise":
        return any(finding.is_comment for finding in blockers)
    return bool(blockers)


def _agreed_over_a_failed_run(session: Session, round: int) -> bool:
    tests = proof_state.judged_tests(session, round)
    has_tests_finding = any(finding.is_from_tests and finding.round <= round for finding in session.findings)
    if tests and tests.result != "passed" and not has_tests_finding:
        return True
    digest = session.round_at(round).snapshot.digest
    resolved = (finding for finding in session.findings if finding.state_after(round) == "resolved")
    return any(finding.blocking and finding.fails_on(digest) and not session.waiver(finding) for finding in resolved)


def _approved_without_reading(session: Session, round: int) -> bool:
    """Tell whether an approval so far came with no working tool call. Later rounds show only what is new."""
    readings = (reading for earlier in session.rounds[:round] for reading in earlier.readings)
    return any(reading.could_not_read and reading.verdict == "approve" for reading in readings)


def _unwaived_after(session: Session, round: int) -> list[Finding]:
    return [finding for finding in session.findings if finding.was_open_after(round) and not session.waiver(finding)]


def objections(session: Session, round: int) -> list[Finding]:
    """List the findings for which a round requested changes: those that block or, if none does, the open ones."""
    unwaived = _unwaived_after(session, round)
    if blocking := [finding for finding in unwaived if finding.blocking]:
        return blocking
    return unwaived or [finding for finding in session.findings if finding.was_open_after(round)]


def files_objected_to(session: Session, round: int, changed: set[str]) -> set[str]:
    """Return the changed files that a round objected to. An objection in none of them counts against them all."""
    cited = set()
    for finding in objections(session, round):
        place = finding.places.get(round)
        if place is None or place.file not in changed:
            return changed
        cited.add(place.file)
    return cited or changed


def objections_in(session: Session, round: int, file: str) -> Iterator[Finding]:
    """Yield a round's objections whose quote was found in a file, except those since withdrawn or waived."""
    for finding in objections(session, round):
        place = finding.places.get(round)
        if place and place.file == file and finding.quote_was_found and not session.is_set_aside(finding):
            yield finding


# Rows of the store's indexes, which let the gate search all sessions without loading each.


class ReviewedRound(NamedTuple):
    """A round that got a verdict."""

    session_id: str
    number: int
    order: int  # higher for a later verdict


class ReviewedEdit(NamedTuple):
    """One file's edit in a round that got a verdict."""

    edit: Edit
    session_id: str
    round: int
    order: int  # higher for a later verdict

    @property
    def reviewed_in(self) -> ReviewedRound:
        return ReviewedRound(self.session_id, self.round, self.order)


class CitedFile(NamedTuple):
    """A file in which a session has a finding, paired with one of that session's verdicts."""

    file: str
    session_id: str
    digest: str  # the content that the verdict was on
    order: int  # higher for a later verdict


class RunResult(NamedTuple):
    """The result of running the test command, or a finding's reproduction, on some content."""

    session_id: str
    finding: str  # empty for the test command
    command: str
    round: int
    has_failed: bool
