"""A session and its parts, as they are stored. A new field needs a default, and is private until it is exported."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from ..base.model import Model
from .subject import DenyRules as DenyRules
from .subject import Exclusions as Exclusions
from .subject import Kind as Kind
from .subject import PullRequest as PullRequest
from .subject import Size as Size
from .subject import Skipped as Skipped
from .subject import Snapshot as Snapshot
from .subject import SourceKind as SourceKind
from .subject import Subject as Subject
from .subject import files_in as files_in
from .subject import not_shown as not_shown

Mode = Literal["negotiate", "advise"]
Role = Literal["proposer", "reviewer"]
Disposition = Literal["revised", "pushback", "mixed"]
Verdict = Literal["approve", "request_changes"]
Severity = Literal["blocker", "major", "minor", "nit"]
Evidence = Literal["verified", "relocated", "unverified", "unchecked"]
Action = Literal["raised", "fixed", "pushback", "resolved", "withdrawn", "upheld"]
FlagCode = Literal[
    "nothing_changed",
    "resolved_without_change",
    "withdrawn_unprompted",
    "changed_during_review",
    "same_vendor",
    "could_not_read",
    "not_all_shown",
    "reviewer_dropped",
]

SEVERITIES: tuple[Severity, ...] = ("blocker", "major", "minor", "nit")
PERSON = "person"
SCRIPTED = "scripted"  # an author that follows a script, and is no model
THREAD = "thread"  # the author of answers that were taken from a pull request: other people


class Status(StrEnum):
    AWAITING_REVIEWER = "awaiting_reviewer"
    AWAITING_PROPOSER = "awaiting_proposer"
    ADVISED = "advised"
    AGREED = "agreed"
    DEADLOCKED = "deadlocked"
    CLOSED = "closed"


class AgentChoice(Model):
    """What a person asked for by flag. What is None comes from the settings when a turn starts."""

    reviewer: str | None = None  # one, or several with commas between
    model: str | None = None
    effort: str | None = None
    timeout: float | None = None
    max_parts: int | None = None
    proposer: str | None = None


class Response(Model):
    """The proposer's answer to one finding."""

    finding: str
    disposition: Literal["fixed", "pushback"]
    note: str = ""
    comment_ids: list[int] = []  # of the replies on a pull request that it was taken from


class Reading(Model):
    """One reviewer's answer on one part."""

    reviewer: str  # its name as it was given, such as codex:MODEL
    part: int = 1
    verdict: Verdict
    summary: str
    at: datetime
    model: str | None = None
    seconds: float | None = None
    tree_moved: bool = False
    could_not_read: bool = False  # it tried its tools, and every call failed
    dropped: list[str] = []  # titles of blocking findings in an unusable answer, whose retry then approved


class Message(Model):
    role: Role
    round: int
    body: str
    author: str
    at: datetime
    disposition: Disposition | None = None
    responses: list[Response] = []
    verdict: Verdict | None = None
    model: str | None = None
    seconds: float | None = None
    tree_moved: bool = False  # the work tree was edited while the reviewer read it
    readings: list[Reading] = []  # those that a reviewer's message joins


class Step(Model):
    """One entry in a finding's history."""

    round: int
    role: Role
    action: Action
    note: str = ""
    author: str = ""


class Place(Model):
    """Where a finding's code is in one snapshot, with the lines around it."""

    file: str | None
    line: int | None = None
    side: Literal["new", "old"] = "new"  # "old" is a line that the change deleted
    outdated: bool = False  # the line is gone, and `line` is where it was
    excerpt_start: int = 1
    excerpt: list[str] = []
    quoted: list[str] = []  # the lines that its quote covered, in the round that raised it


class Finding(Model):
    id: str
    round: int
    state: Literal["open", "resolved", "withdrawn"] = "open"
    severity: Severity
    title: str
    body: str
    file: str | None = None
    line: int | None = None
    quote: str | None = None
    suggestion: str | None = None
    replacement: str | None = None  # exact code in place of the quote
    evidence: Evidence | None = None
    part: int = 1  # that of the reading which raised it
    history: list[Step] = []
    places: dict[int, Place] = {}  # by round
    same_place: list[str] = []  # the ids of other reviewers' findings on the same lines

    @property
    def blocking(self) -> bool:
        return self.severity in ("blocker", "major")

    @property
    def raised_by(self) -> str:
        return self.history[0].author

    @property
    def quote_was_found(self) -> bool:
        return self.evidence in ("verified", "relocated")

    def was_open_after(self, round: int) -> bool:
        rulings = [step.action for step in self.history if step.role == "reviewer" and step.round <= round]
        return bool(rulings) and rulings[-1] in ("raised", "upheld")

    @property
    def place(self) -> Place | None:
        """In the latest snapshot that it was followed to."""
        return self.places[max(self.places)] if self.places else None


class KeptReading(Model):
    """A reading that waits for the others of its round, with what it will do to the ledger."""

    reading: Reading
    given: list[str]  # the ids of the findings that it alone could rule on
    ruled: list[Finding]
    raised: list[Finding]  # they get their ids when the round closes


class Departure(Model):
    """A panel went on without this reviewer."""

    reviewer: str
    round: int


class Flag(Model):
    code: FlagCode
    round: int
    finding: str | None = None
    message: str


class Decision(Model):
    finding: str
    winner: Role = Field(alias="for")
    reason: str
    round: int
    at: datetime


class Session(Subject):
    session_id: str
    mode: Mode
    status: Status = Status.AWAITING_REVIEWER
    outcome: Status | None = None
    round: int = 1
    max_rounds: int
    reviewer: str  # the agent of the first reviewer
    panel: list[str] = []  # read it through `reviewers`
    departures: list[Departure] = []
    choice: AgentChoice = AgentChoice()
    focus: str | None = None
    messages: list[Message] = []
    findings: list[Finding] = []
    flags: list[Flag] = []
    decisions: list[Decision] = []
    snapshots: list[Snapshot] = []  # one a round
    kept_readings: list[KeptReading] = []
    lapsed_objections: list[Finding] = []  # blocking findings of kept readings that had to be run again

    @property
    def reviewers(self) -> list[str]:
        """By their names as they were given. Two or more are a panel."""
        return self.panel or [self.reviewer]

    @property
    def snapshot(self) -> Snapshot:
        return self.snapshots[-1]

    @property
    def current_review(self) -> Message | None:
        """The reviewer's message in this round, once the round has closed."""
        message = self.last_message("reviewer")
        return message if message and message.round == self.round else None

    @property
    def last_spoken_at(self) -> datetime:
        return self.messages[-1].at

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == "open"]

    @property
    def disputed(self) -> list[Finding]:
        return self.open_findings if self.outcome == Status.DEADLOCKED else []

    @property
    def accepted(self) -> bool:
        """Whether it agreed, or a person ruled for the proposer on every disputed finding."""
        if self.outcome == Status.AGREED:
            return True
        return bool(self.disputed) and all(map(self.is_overruled, self.disputed))

    @property
    def urgency(self) -> int:
        """2 if it waits for a person, 1 if for the reviewer, and 0 if for nobody."""
        undecided = any(self.decision(finding) is None for finding in self.disputed)
        if self.status == Status.AWAITING_PROPOSER or (self.status == Status.DEADLOCKED and undecided):
            return 2
        return int(self.status == Status.AWAITING_REVIEWER)

    @property
    def final_positions(self) -> list[Message]:
        positions = (self.last_message("proposer"), self.last_message("reviewer"))
        return [message for message in positions if message]

    def finding(self, finding_id: str) -> Finding | None:
        wanted = finding_id.strip().upper()
        return next((finding for finding in self.findings if finding.id == wanted), None)

    def last_message(self, role: Role) -> Message | None:
        return next((message for message in reversed(self.messages) if message.role == role), None)

    def is_overruled(self, finding: Finding) -> bool:
        """Whether a person's ruling for the proposer stands."""
        ruling = self.decision(finding)
        return ruling is not None and ruling.winner == "proposer"

    def decision(self, finding: Finding) -> Decision | None:
        """The ruling that stands. One from before the cap was extended was about other arguments."""
        for decision in reversed(self.decisions):
            if decision.finding == finding.id and decision.round == self.round:
                return decision
        return None
