"""A round's readings: which are due, and how they join into its one reviewer message.

A reading that is in stays out of the ledger until the round closes. So no reading sees another's answer, and a round
that fails leaves nothing behind that could pass for a verdict.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.reviewers import Reviewer
from ..model.finding import Finding
from ..model.session import KeptReading, Message, Reading, Session
from ..model.source import Snapshot, not_shown
from ..present import wording
from . import ledger, panel
from .events import Review
from .proof.states import tests_block


class Assignment(NamedTuple):
    """A reading that is due."""

    reviewer: str
    part: int  # from 1
    findings: list[str]  # the ids of those that it alone can rule on


def due(session: Session) -> list[Assignment]:
    """Part by part, so that a panel's reviewers read at the same time."""
    finished = {(kept.reading.reviewer, kept.reading.part) for kept in session.kept_readings}
    parts = range(1, len(session.snapshot.parts) + 1)
    given: dict[tuple[str, int], list[str]] = {(name, part): [] for part in parts for name in session.reviewers}
    for finding in _not_yet_given(session):
        reading = _judge_and_part(session, finding)
        given[reading].append(finding.id)
        if finding.state == "open":  # it may have come from a reviewer that was dropped
            finished.discard(reading)
    return [Assignment(*reading, findings) for reading, findings in given.items() if reading not in finished]


def calls_in_the_round(session: Session) -> int:
    """One for each reviewer on each part."""
    return len(session.reviewers) * len(session.snapshot.parts)


def _judge_and_part(session: Session, finding: Finding) -> tuple[str, int]:
    """Its judge, on the part that has its line. If no part has its file, the first."""
    place = finding.place or finding
    numbered = enumerate(session.snapshot.parts, 1)
    first_lines = [(part, piece.line) for part, pieces in numbered for piece in pieces if piece.path == place.file]
    first_part = min((part for part, _ in first_lines), default=1)
    parts_up_to_its_line = [part for part, line in first_lines if line <= (place.line or 0)]
    return panel.judge_of(session, finding), max(parts_up_to_its_line, default=first_part)


def _not_yet_given(session: Session) -> list[Finding]:
    given = {id for kept in session.kept_readings for id in kept.given}
    return [finding for finding in session.findings_to_rule_on if finding.id not in given]


def by_hand(session: Session, author: str) -> Assignment:
    """An answer from outside a turn stands for the first part, and rules on all that is left."""
    return Assignment(author, 1, [finding.id for finding in _not_yet_given(session)])


def keep(session: Session, event: Review, assignment: Assignment) -> None:
    """Try the answer on a copy of the ledger, which refuses a bad one, and keep what it changed there."""
    trial = session.model_copy(update={"findings": [finding.model_copy(deep=True) for finding in session.findings]})
    ledger.record_answer(trial, event.answer, event.checks, event.author, assignment.findings, tests_block(session))
    reading = Reading(
        reviewer=event.author,
        part=assignment.part,
        verdict=event.answer.verdict,
        summary=event.answer.summary,
        at=event.at,
        model=event.model,
        seconds=event.seconds,
        could_not_read=event.could_not_read,
        dropped=list(event.dropped),
    )
    ruled = [after for before, after in zip(session.findings, trial.findings, strict=False) if after != before]
    raised = [new.model_copy(update={"part": assignment.part}) for new in trial.findings[len(session.findings) :]]
    session.kept_readings.append(KeptReading(reading=reading, given=assignment.findings, ruled=ruled, raised=raised))


def drop_outdated(session: Session, before: Snapshot, after: Snapshot) -> None:
    """A kept reading stands if its part does, as when the work was only committed, or more parts are allowed."""
    same_parts = {part for part, (old, new) in enumerate(zip(before.parts, after.parts, strict=False), 1) if old == new}
    if (before.digest, before.base_commit) != (after.digest, after.base_commit):
        same_parts = set()
    outdated = [entry for entry in session.kept_readings if entry.reading.part not in same_parts]
    session.kept_readings = [entry for entry in session.kept_readings if entry.reading.part in same_parts]
    open_anyway = {finding.id for finding in session.open_findings}
    for entry in outdated:
        reopened = [finding for finding in entry.ruled if finding.state == "open" and finding.id not in open_anyway]
        objections = [finding for finding in (*reopened, *entry.raised) if finding.blocking]
        session.lapsed_objections += [finding for finding in objections if finding not in session.lapsed_objections]


def objections_to_check_again(session: Session, assignment: Assignment) -> list[Finding]:
    """Those of this round that lapsed, and that would be this reading's if they were in the ledger."""
    lapsed = (finding for finding in session.lapsed_objections if finding.argument[-1].round == session.round)
    return [
        finding for finding in lapsed if _judge_and_part(session, finding) == (assignment.reviewer, assignment.part)
    ]


def list_unread_parts(session: Session) -> None:
    """For a round that closes without a reading of every part."""
    snapshot, read = session.snapshot, {kept.reading.part for kept in session.kept_readings}
    unread = [pieces for part, pieces in enumerate(snapshot.parts, 1) if part not in read]
    skipped = {entry.path: entry for entry in snapshot.skipped}
    skipped |= {entry.path: entry for entry in not_shown(unread, "a review by hand is given one part")}
    snapshot.skipped = [skipped[path] for path in sorted(skipped)]


def order(session: Session, reviewer: str, part: int) -> tuple[int, int]:
    """A sort key: the reviewers as they were named, then any that has left, each with its parts."""
    seats = session.reviewers
    return seats.index(reviewer) if reviewer in seats else len(seats), part


def join(session: Session) -> Message:
    """Write the kept readings into the ledger. The message approves only if every reading does."""
    kept = sorted(session.kept_readings, key=lambda it: order(session, it.reading.reviewer, it.reading.part))
    for entry in kept:
        ledger.merge(session, entry.ruled, entry.raised)
    panel.link_same_places(session)
    session.kept_readings = []
    readings = [entry.reading for entry in kept]
    models = {reading.model for reading in readings}
    return Message(
        role="reviewer",
        round=session.round,
        body=wording.summaries(readings, parts=len(session.snapshot.parts)),
        author=Reviewer.named(session.reviewer).agent,
        at=max(reading.at for reading in readings),
        verdict=panel.joined_verdict(readings),
        model=models.pop() if len(models) == 1 else None,
        seconds=_time_taken(readings),
        tree_moved=any(reading.tree_moved for reading in readings),
        readings=readings,
    )


def _time_taken(readings: Sequence[Reading]) -> float | None:
    """The seconds during which any of them was running."""
    timed = [(reading.at.timestamp(), reading.seconds) for reading in readings if reading.seconds is not None]
    by_start = sorted((end - seconds, end, seconds) for end, seconds in timed)
    total, counted_until = 0.0, 0.0
    for _start, end, seconds in by_start:
        total += max(0.0, min(seconds, end - counted_until))
        counted_until = max(counted_until, end)
    return total if timed else None
