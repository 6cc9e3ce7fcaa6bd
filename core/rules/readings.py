"""A round's readings: which are due, who rules on which finding, and how they join when the round closes.

Each reviewer reads each part of the patch once. A finished reading stays out of the ledger until all of them are in.
So no reading sees another's answer, and a round that fails leaves nothing behind that could pass for a verdict.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from ..base.agent_table import Reviewer
from ..errors import Refusal
from ..model.finding import Finding, Origin
from ..model.round import PendingReading, Reading
from ..model.session import Session
from ..model.source import Snapshot, not_shown
from . import checklist, guide, ledger
from .guards import Hint, Obstacle

if TYPE_CHECKING:  # the dashboard imports this module at start-up, and needs no event
    from .events import Review


class Assignment(NamedTuple):
    """A reading that is due."""

    reviewer: str
    part: int  # from 1
    findings: list[str]  # the ids of the findings that only this reading may rule on
    checks_the_spec: bool = False


def due(session: Session) -> list[Assignment]:
    """List the readings that the round still needs, part by part, so that a panel's reviewers read together."""
    finished = {(pending.reading.reviewer, pending.reading.part) for pending in session.current.pending_readings}
    parts = range(1, len(session.snapshot.parts) + 1)
    given: dict[tuple[str, int], list[str]] = {(name, part): [] for part in parts for name in session.reviewers}
    for finding in _not_yet_given(session):
        reading = _reading_for(session, finding)
        given[reading].append(finding.id)
        # If this reading has finished, it has since inherited the finding from a reviewer that left, so it runs again.
        if finding.state == "open":
            finished.discard(reading)
    # One reading checks the spec. It too runs again if it has taken that over from a reviewer that left.
    with_the_spec = _reading_for_the_spec(session) if _is_the_spec_unchecked(session) else None
    return [
        Assignment(*reading, findings, checks_the_spec=reading == with_the_spec)
        for reading, findings in given.items()
        if reading not in finished or reading == with_the_spec
    ]


def _reading_for_the_spec(session: Session) -> tuple[str, int]:
    """Return the first reading of whoever rules on the missing requirements, or else of the first reviewer."""
    raised = [finding for finding in (*session.open_findings, *session.findings) if finding.requirement]
    reviewer = judge_of(session, raised[0]) if raised else session.reviewers[0]
    return reviewer, 1


def _is_the_spec_unchecked(session: Session) -> bool:
    return session.spec is not None and not any(
        pending.reading.checked_the_spec for pending in session.current.pending_readings
    )


def calls_in_the_round(session: Session) -> int:
    return len(session.reviewers) * len(session.snapshot.parts)


def manual_assignment(session: Session, author: str) -> Assignment:
    """Return the reading of a manual review, which reads the first part and rules on every finding that is left."""
    return Assignment(author, 1, [finding.id for finding in _not_yet_given(session)], _is_the_spec_unchecked(session))


def _not_yet_given(session: Session) -> list[Finding]:
    """List the findings that a reviewer may rule on, and that no finished reading was given."""
    given = {id for pending in session.current.pending_readings for id in pending.given}
    return [finding for finding in session.findings_to_rule_on if finding.id not in given]


def _reading_for(session: Session, finding: Finding) -> tuple[str, int]:
    """Return the reviewer that rules on a finding, and the part that has its line, or else the first part."""
    place = finding.place or finding
    first_lines = [
        (number, piece.line)
        for number, part in enumerate(session.snapshot.parts, 1)
        for piece in part
        if piece.path == place.file
    ]
    first_part = min((number for number, _ in first_lines), default=1)
    parts_up_to_its_line = [number for number, line in first_lines if line <= (place.line or 0)]
    return judge_of(session, finding), max(parts_up_to_its_line, default=first_part)


def add(session: Session, event: "Review") -> None:
    """Keep a reading until the round closes, or refuse it if it is not due or its answer is unusable."""
    if event.part is None:
        _add_manual_review(session, event)
        return
    for assignment in due(session):
        if (assignment.reviewer, assignment.part) == (event.author, event.part):
            _keep(session, event, assignment)
            return
    raise Refusal("invalid_transition", f"No reading of part {event.part} is due from {event.author}.")


def _add_manual_review(session: Session, event: "Review") -> None:
    if session.is_panel:
        raise Obstacle("invalid_transition", "One answer can't speak for a panel.", session, Hint.RUN_TURN)
    _keep(session, event, manual_assignment(session, event.author))
    session.reviewers, session.reviewed_manually = [event.author], True

    # The round closes now, so the parts that nobody read are left for later rounds.
    snapshot = session.snapshot
    read = {pending.reading.part for pending in session.current.pending_readings}
    unread = [part for number, part in enumerate(snapshot.parts, 1) if number not in read]
    skipped = {entry.path: entry for entry in snapshot.skipped}
    skipped |= {entry.path: entry for entry in not_shown(unread, "a review by hand is given one part")}
    snapshot.skipped = [skipped[path] for path in sorted(skipped)]


def _keep(session: Session, event: "Review", assignment: Assignment) -> None:
    """Apply the answer to a copy of the ledger, which refuses a bad one, and keep the changes that it made there."""
    trial = session.model_copy(update={"findings": [finding.model_copy(deep=True) for finding in session.findings]})
    reported = checklist.cleaned(event.requirements) if assignment.checks_the_spec else []
    ledger.record_answer(trial, event.answer, event.checks, event.author, assignment.findings, reported)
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
        checked_the_spec=assignment.checks_the_spec,
    )
    ruled = [after for before, after in zip(session.findings, trial.findings, strict=False) if after != before]
    raised = [new.model_copy(update={"part": assignment.part}) for new in trial.findings[len(session.findings) :]]
    pending = PendingReading(
        reading=reading,
        given=assignment.findings,
        ruled=ruled,
        raised=raised,
        requirements=checklist.updated(trial, reported, event.edited) if reported else [],
        guide=event.answer.guide,
    )
    session.current.pending_readings.append(pending)


def drop_outdated(session: Session, new: Snapshot) -> None:
    """Drop the pending readings of parts that a new snapshot changes, but keep their objections to be inherited.

    A reading stands if its part is the same, as when the work was only committed, or more parts are now allowed.
    """
    round, old = session.current, session.snapshot
    same_parts = set()
    if (old.digest, old.base_commit) == (new.digest, new.base_commit):
        pairs = enumerate(zip(old.parts, new.parts, strict=False), 1)
        same_parts = {number for number, (before, after) in pairs if before == after}
    outdated = [pending for pending in round.pending_readings if pending.reading.part not in same_parts]
    round.pending_readings = [pending for pending in round.pending_readings if pending.reading.part in same_parts]

    already_open = {finding.id for finding in session.open_findings}
    for pending in outdated:
        reopened = [finding for finding in pending.ruled if finding.state == "open" and finding.id not in already_open]
        for finding in (*reopened, *pending.raised):
            if finding.inherited_from is None:  # the round is about to forget which content it objected to
                finding.inherited_from = Origin(
                    session_id=session.session_id, finding=finding.id, work_digest=old.work_digest
                )
            if finding.blocking and finding not in round.lapsed_objections:
                round.lapsed_objections.append(finding)


def join(session: Session, changed: Sequence[str]) -> None:
    """Close the round by writing its pending readings into the ledger, the checklist and the guide."""
    round = session.current
    round.pending_readings.sort(key=lambda pending: order(session, pending.reading.reviewer, pending.reading.part))
    session.guide = guide.after_a_round(session, changed)
    for pending in round.pending_readings:
        ledger.merge(session, pending.ruled, pending.raised)
        round.requirements += pending.requirements
        round.readings.append(pending.reading)
    round.pending_readings = []
    _link_same_places(session)


def order(session: Session, reviewer: str, part: int) -> tuple[int, int]:
    """Return a sort key for readings: by reviewer as they were named, with any that has left last, then by part."""
    if reviewer in session.reviewers:
        return session.reviewers.index(reviewer), part
    return len(session.reviewers), part


# Panels


def judge_of(session: Session, finding: Finding) -> str:
    """Return the reviewer that rules on a finding.

    That is whoever raised it or, if its model was changed, the same agent with the new model. The first reviewer
    takes comments, and the findings of reviewers that have left.
    """
    if finding.is_comment:
        return session.reviewers[0]
    if finding.raised_by in session.reviewers:
        return finding.raised_by
    if any(finding.raised_by in round.dropped_reviewers for round in session.rounds):
        return session.reviewers[0]
    agent = Reviewer.named(finding.raised_by).agent
    same_agent = [name for name in session.reviewers if Reviewer.named(name).agent == agent]
    on_the_panel_then = {reading.reviewer for reading in session.round_at(finding.round).readings}
    newcomers = [name for name in same_agent if name not in on_the_panel_then]
    return (newcomers or same_agent or session.reviewers)[0]


def reviewers_leaving(session: Session, new_panel: Sequence[str]) -> list[str]:
    """List the reviewers that would leave if a new panel took over. One that only changes its model stays."""
    new_agents = [Reviewer.named(name).agent for name in new_panel if name not in session.reviewers]
    leaving = []
    for name in session.reviewers:
        if name in new_panel:
            continue
        agent = Reviewer.named(name).agent
        if agent in new_agents:
            new_agents.remove(agent)
        else:
            leaving.append(name)
    return leaving


def set_reviewers(session: Session, new_panel: Sequence[str]) -> None:
    """Replace the reviewers, and note who has left a panel. One that returns within the round has not left."""
    round = session.current
    if session.is_panel:
        round.dropped_reviewers += reviewers_leaving(session, new_panel)
    round.dropped_reviewers = [name for name in round.dropped_reviewers if name not in new_panel]
    session.reviewers, session.reviewed_manually = list(new_panel), False


def _link_same_places(session: Session) -> None:
    """Link each finding of this round with other reviewers' findings on the same lines."""
    by_file: defaultdict[tuple[str | None, str], list[tuple[Finding, range]]] = defaultdict(list)
    for finding in session.findings:
        place = finding.places.get(session.round)
        if place and place.line and not place.outdated and not finding.is_comment:
            lines = range(place.line, place.line + finding.quoted_line_count)
            by_file[place.file, place.side].append((finding, lines))
    for neighbours in by_file.values():
        for (earlier, lines), (later, other_lines) in combinations(neighbours, 2):
            overlap = lines.start < other_lines.stop and other_lines.start < lines.stop
            if overlap and later.round == session.round and earlier.raised_by != later.raised_by:
                earlier.same_place.append(later.id)
                later.same_place.append(earlier.id)
