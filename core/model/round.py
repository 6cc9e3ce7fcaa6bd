"""A round: one snapshot of the work, the proposer's message about it, and the reviewers' readings of it."""

from datetime import datetime
from typing import Literal

from ..base.agent_table import Reviewer
from ..base.model import Model
from . import names
from .finding import Finding, Role, Run
from .guide import Group
from .source import Snapshot
from .spec import Requirement

Disposition = Literal["revised", "pushback", "mixed"]
ResponseKind = Literal["fixed", "pushback", "replied"]
Verdict = Literal["approve", "request_changes"]


class Proposal(Model):
    """The message with which the proposer opens a round. Its responses to findings are steps in their histories."""

    body: str
    author: str
    at: datetime
    disposition: Disposition | None = None  # None in the first round


class Reading(Model):
    """One reviewer's answer on one part of the patch. Its findings and rulings are in the session's ledger."""

    reviewer: str  # the name as it was given, such as codex:MODEL
    part: int = 1
    verdict: Verdict
    summary: str
    at: datetime
    model: str | None = None
    seconds: float | None = None
    tree_moved: bool = False  # the work tree was edited while a reviewer of release 0.1 or 0.2 read it
    could_not_read: bool = False  # the reviewer tried its tools, and every call failed
    dropped: list[str] = []  # titles of the blocking findings in an unusable answer, whose retry then approved
    checked_the_spec: bool = False

    def heading(self, parts: int) -> str:
        stance = "approves" if self.verdict == "approve" else "requests changes"
        return f"{names.reading_title(self.reviewer, self.part, parts)} {stance}"


class PendingReading(Model):
    """A finished reading that waits for the others of its round, with the changes that it will make to the ledger."""

    reading: Reading
    given: list[str]  # the ids of the findings that only this reading could rule on
    ruled: list[Finding]  # copies of earlier findings, with its rulings added
    raised: list[Finding]  # these get their final ids when the round closes
    requirements: list[Requirement] = []  # the whole checklist, if this reading checked the spec
    guide: list[Group] = []


class Response(Model):
    """The proposer's answer to one finding."""

    finding: str
    disposition: ResponseKind
    note: str = ""
    comment_ids: list[int] = []  # of the replies on a pull request that it was taken from

    @property
    def lacks_a_reason(self) -> bool:
        """Tell whether this is a pushback without a note, which can't be sent."""
        return self.disposition == "pushback" and not self.note.strip()


class Message(Model):
    """One side's part of a round, as a transcript shows it. It is built from the round, and never stored."""

    role: Role
    round: int
    body: str
    author: str
    at: datetime
    # The proposer's message has these.
    disposition: Disposition | None = None
    responses: list[Response] = []
    # The reviewer's message has these.
    verdict: Verdict | None = None
    model: str | None = None
    seconds: float | None = None
    tree_moved: bool = False
    readings: list[Reading] = []


class Round(Model):
    number: int  # from 1
    snapshot: Snapshot
    proposal: Proposal
    readings: list[Reading] = []  # empty until every reading is in, which closes the round
    pending_readings: list[PendingReading] = []
    lapsed_objections: list[Finding] = []  # blocking findings of pending readings that had to be run again
    dropped_reviewers: list[str] = []  # the panel went on without these
    test_runs: list[Run] = []
    requirements: list[Requirement] = []  # the checklist of the spec, once the round has closed

    @property
    def verdict(self) -> Verdict | None:
        """Return the reviewers' joint verdict, or None while the round is open. One objection is enough."""
        if not self.readings:
            return None
        return "approve" if all(reading.verdict == "approve" for reading in self.readings) else "request_changes"

    @property
    def review(self) -> Message | None:
        """Join the readings into one message, or return None while the round is open."""
        if not self.readings:
            return None
        models = {reading.model for reading in self.readings}
        return Message(
            role="reviewer",
            round=self.number,
            body=_joined_summaries(self.readings, parts=len(self.snapshot.parts)),
            author=Reviewer.named(self.readings[0].reviewer).agent,
            at=max(reading.at for reading in self.readings),
            verdict=self.verdict,
            model=models.pop() if len(models) == 1 else None,
            seconds=_time_taken(self.readings),
            tree_moved=any(reading.tree_moved for reading in self.readings),
            readings=self.readings,
        )


def objections_first(readings: list[Reading]) -> list[Reading]:
    return sorted(readings, key=lambda reading: reading.verdict == "approve")


def _joined_summaries(readings: list[Reading], parts: int) -> str:
    if len(readings) == 1:
        return readings[0].summary
    sections = [f"{reading.heading(parts)}:\n{reading.summary.strip()}" for reading in objections_first(readings)]
    return "\n\n".join(sections)


def _time_taken(readings: list[Reading]) -> float | None:
    """Count the seconds during which at least one of the readings was running."""
    timed = [(reading.at.timestamp(), reading.seconds) for reading in readings if reading.seconds is not None]
    if not timed:
        return None
    total, counted_until = 0.0, 0.0
    for _start, end, seconds in sorted((end - seconds, end, seconds) for end, seconds in timed):
        total += max(0.0, min(seconds, end - counted_until))
        counted_until = max(counted_until, end)
    return total
