"""A session and its parts, as they are stored. A new field needs a default, and is private until it is exported."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from ..base.model import Model
from .finding import SEVERITIES, Action, Finding, Role, Run, Severity, Step, Waiver, canonical_id
from .source import (
    Snapshot,
    Subject,
)

Mode = Literal["negotiate", "advise"]
Disposition = Literal["revised", "pushback", "mixed"]
Verdict = Literal["approve", "request_changes"]
FlagCode = Literal[
    "nothing_changed",
    "resolved_without_change",
    "withdrawn_unprompted",
    "changed_during_review",
    "same_vendor",
    "could_not_read",
    "not_all_shown",
    "reviewer_dropped",
    "still_fails",
    "tests_fail",
]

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
    prove: bool | None = None
    test: str | None = None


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
    tree_moved: bool = False  # the work tree was edited while a reviewer of release 0.1 or 0.2 read it
    readings: list[Reading] = []  # those that a reviewer's message joins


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
    author: str = ""  # release 0.1 did not keep it, nor a step in the finding's history
    deferred: bool = False  # the finding is real, and is left for later
    lasting: bool = False  # it outlasts its round, which a ruling at a deadlock does not
    severity: Severity = "blocker"  # the finding's at the time

    @property
    def by_person(self) -> bool:
        return self.author in ("", PERSON)

    @property
    def step(self) -> Step:
        """As its finding's history has it."""
        for_the_proposer: Action = "deferred" if self.deferred else "overruled"
        action = for_the_proposer if self.winner == "proposer" else "reinstated"
        return Step(round=self.round, role=self.winner, action=action, note=self.reason, author=self.author or PERSON)


class Precedent(Model):
    """How a finding of an earlier session ended, for the reviewer of this one."""

    session_id: str
    file: str | None
    severity: Severity
    title: str
    quote: str | None
    ending: Waiver | Literal["withdrawn"]
    reason: str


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
    precedents: list[Precedent] = []
    team_test: str | None = None  # the `test` setting of the team's file
    test_runs: list[Run] = []

    @property
    def reviewers(self) -> list[str]:
        """By their names as they were given."""
        return self.panel or [self.reviewer]

    @property
    def is_panel(self) -> bool:
        return len(self.reviewers) > 1

    @property
    def has_rounds_left(self) -> bool:
        return self.round < self.max_rounds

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
    def unwaived_findings(self) -> list[Finding]:
        """The open ones that still want an answer."""
        return [finding for finding in self.open_findings if not self.waiver(finding)]

    @property
    def blockers(self) -> list[Finding]:
        return [finding for finding in self.unwaived_findings if finding.blocking]

    @property
    def findings_to_rule_on(self) -> list[Finding]:
        """List those that this round's reviewers may rule on. Only a run closes the finding of the tests."""
        return [finding for finding in self.findings if not (finding.is_from_tests or self.is_new_comment(finding))]

    @property
    def tests_finding(self) -> Finding | None:
        """Return the latest finding that the test command raised. Only that one can be open."""
        return next((finding for finding in reversed(self.findings) if finding.is_from_tests), None)

    @property
    def is_approved(self) -> bool:
        """Tell whether the reviewer approved this round, and no finding blocks it."""
        review = self.current_review
        return review is not None and review.verdict == "approve" and not self.blockers

    @property
    def awaits_the_rest(self) -> bool:
        """Tell whether all that keeps it from an agreement is files that no prompt has had room for."""
        return self.status == Status.AWAITING_PROPOSER and self.is_approved and bool(self.snapshot.unshown)

    @property
    def waived_findings(self) -> list[Finding]:
        return self.waived_in(self.round)

    def waived_in(self, round: int) -> list[Finding]:
        """Those that a verdict on this round has to name: a person waived them, and its content does not fix them."""
        return [it for it in self.findings if self.waiver(it) and it.last_ruling_by(round) not in (None, "resolved")]

    @property
    def disputed(self) -> list[Finding]:
        if self.outcome != Status.DEADLOCKED:
            return []
        return [finding for finding in self.open_findings if self._joins_a_dispute(finding)]

    def _joins_a_dispute(self, finding: Finding) -> bool:
        ruling = self.decision(finding)
        if ruling and ruling.lasting:
            return False
        return finding.blocking or not self.is_new_comment(finding)

    def is_new_comment(self, finding: Finding) -> bool:
        """Whether it is a comment of this round. The proposer answers one before a reviewer rules on it."""
        return finding.is_comment and finding.round == self.round

    @property
    def settled(self) -> bool:
        return self.was_settled_in(self.round)

    def was_settled_in(self, round: int) -> bool:
        """Whether it is answered, and the waivers that were made by then, and still stand, leave nothing in its way."""
        rulings = {it.id: self.decision(it) for it in self.waived_in(round)}
        waived = {id for id, ruling in rulings.items() if ruling and ruling.round <= round}
        is_answered = any(message.round == round and message.verdict for message in self.messages)
        if not waived or not is_answered or self.mode == "advise":
            return False
        left = [it for it in self.findings if it.was_open_after(round) and it.id not in waived]
        return not any(finding.blocking or self._was_ruled_for_the_reviewer(finding, round) for finding in left)

    def _was_ruled_for_the_reviewer(self, finding: Finding, round: int) -> bool:
        winners = [it.winner for it in self.decisions if (it.finding, it.round) == (finding.id, round)]
        return winners[-1:] == ["reviewer"]

    @property
    def accepted(self) -> bool:
        """Tell whether the reviewer agreed, or a person waived all that blocks."""
        return self.outcome == Status.AGREED or self.settled

    @property
    def needs_no_move(self) -> bool:
        """It is agreed or settled, and could still go on, since it is not closed."""
        return self.accepted and self.status != Status.CLOSED

    @property
    def is_in_dispute(self) -> bool:
        """A deadlock that is settled keeps its status, but is no dispute."""
        return self.outcome == Status.DEADLOCKED and not self.settled

    @property
    def urgency(self) -> int:
        """2 if it waits for a person, 1 if for the reviewer, and 0 if for nobody."""
        if self.settled:
            return 0
        undecided = any(self.decision(finding) is None for finding in self.disputed)
        if self.status == Status.AWAITING_PROPOSER or (self.status == Status.DEADLOCKED and undecided):
            return 2
        return int(self.status == Status.AWAITING_REVIEWER)

    @property
    def final_positions(self) -> list[Message]:
        positions = (self.last_message("proposer"), self.last_message("reviewer"))
        return [message for message in positions if message]

    def finding(self, finding_id: str) -> Finding | None:
        wanted = canonical_id(finding_id)
        return next((finding for finding in self.findings if finding.id == wanted), None)

    def last_message(self, role: Role) -> Message | None:
        return next((message for message in reversed(self.messages) if message.role == role), None)

    def waiver(self, finding: Finding) -> Waiver | None:
        """How a person has set the finding aside, if one has."""
        ruling = self.decision(finding)
        if ruling is None or ruling.winner != "proposer":
            return None
        return "deferred" if ruling.deferred else "overruled"

    def decision(self, finding: Finding) -> Decision | None:
        """Return the person's ruling that stands. What an agent ruled in an earlier release never does.

        A ruling lapses if the finding is made more severe or, unless it is `lasting`, when its round ends.
        """
        rulings = (ruling for ruling in reversed(self.decisions) if ruling.finding == finding.id and ruling.by_person)
        latest = next(rulings, None)
        if latest is None or SEVERITIES.index(finding.severity) < SEVERITIES.index(latest.severity):
            return None
        if latest.lasting:
            return latest
        is_extended = latest.winner == "proposer" and self.outcome != Status.DEADLOCKED
        return latest if latest.round == self.round and not is_extended else None
