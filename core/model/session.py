"""A session: one negotiation, stored as its status, its options, its rounds and its findings.

Only `rules/machine.py` changes a session. A field is private until `present/public_json.py` lists it.
"""

import shlex
from datetime import datetime
from enum import Enum, IntEnum, StrEnum, auto
from typing import Literal

from ..base.agent_table import Reviewer
from ..base.model import Model
from .discussion import Discussion
from .finding import PERSON, Decision, Finding, Role, Run, Severity, Waiver, canonical_id, is_more_severe
from .guide import Guide
from .round import Message, Response, Round
from .source import Snapshot, Subject
from .spec import Requirement

Mode = Literal["negotiate", "advise"]


class Status(StrEnum):
    """The states of the state machine. They say which moves are possible."""

    AWAITING_REVIEWER = "awaiting_reviewer"
    AWAITING_PROPOSER = "awaiting_proposer"
    ADVISED = "advised"
    AGREED = "agreed"
    DEADLOCKED = "deadlocked"
    CLOSED = "closed"


class Outcome(Enum):
    """The result of a session so far. Unlike the status, it takes waivers into account, and survives closing."""

    AWAITING_REVIEW = auto()
    CHANGES_REQUESTED = auto()
    PARTLY_APPROVED = auto()  # nothing blocks, but the prompts had no room for some files
    ADVISED = auto()
    AGREED = auto()
    SETTLED = auto()  # the reviewer did not agree, but a person has waived everything that blocks
    DEADLOCKED = auto()
    ABANDONED = auto()  # it was closed in the middle of the argument

    @property
    def is_accepted(self) -> bool:
        return self in (Outcome.AGREED, Outcome.SETTLED)


class Urgency(IntEnum):
    """Says whom a session waits for. The store keeps the number, and lists the highest first."""

    NOBODY = 0
    REVIEWER = 1
    PERSON = 2


class AgentChoice(Model):
    """The command-line options for agents. Any that is None comes from the settings each time that a turn starts."""

    reviewer: str | None = None  # one name, or several with commas between
    model: str | None = None
    effort: str | None = None
    timeout: float | None = None
    max_parts: int | None = None
    proposer: str | None = None
    prove: bool | None = None
    test: str | None = None
    token_budget: int | None = None


class Precedent(Model):
    """A waived or withdrawn finding of an earlier session. The reviewer is told, so as not to raise it again."""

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
    round_cap: int  # how many rounds one argument may take. Work that follows an acceptance starts a new argument
    max_rounds: int  # the number of the last round that is allowed so far
    rounds: list[Round]
    findings: list[Finding] = []  # the ledger
    last_status: Status = Status.AWAITING_REVIEWER  # the latest status other than CLOSED
    is_closed: bool = False
    reviewers: list[str]  # who reviews now, by the names that they were given
    reviewed_manually: bool = False  # the last review was posted from outside a turn, and no turn has begun since
    choice: AgentChoice = AgentChoice()
    focus: str | None = None
    precedents: list[Precedent] = []
    team_test: str | None = None  # the `test` setting of the team's file
    guide: Guide = Guide()  # to the change in the latest round that was reviewed
    discussion: Discussion | None = None  # on its pull request

    # Where it stands

    @property
    def status(self) -> Status:
        return Status.CLOSED if self.is_closed else self.last_status

    def outcome(self) -> Outcome:
        """Say what the session has come to."""
        if self.last_status == Status.AGREED:
            return Outcome.AGREED
        if self.last_status == Status.ADVISED:
            return Outcome.ADVISED
        if self.is_approved and self.snapshot.unshown and self.status == Status.AWAITING_PROPOSER:
            return Outcome.PARTLY_APPROVED
        if self.was_settled_in(self.round):
            return Outcome.SETTLED
        if self.last_status == Status.DEADLOCKED:
            return Outcome.DEADLOCKED
        if self.is_closed:
            return Outcome.ABANDONED
        if self.last_status == Status.AWAITING_PROPOSER:
            return Outcome.CHANGES_REQUESTED
        return Outcome.AWAITING_REVIEW

    @property
    def final_status(self) -> Status | None:
        """Return the status in which the rounds ended, or None if they have not. In JSON it is named "outcome"."""
        if self.last_status in (Status.AGREED, Status.ADVISED, Status.DEADLOCKED):
            return self.last_status
        return None

    def was_settled_in(self, round: int) -> bool:
        """Tell whether a person has cleared a reviewed round by waiving findings.

        At least one waiver, made in that round or earlier, must still stand. No other finding that the round left
        open may block, or have been decided for the reviewer in that round.
        """
        if self.mode == "advise" or self.round_at(round).verdict is None:
            return False
        decisions = {finding.id: self.decision(finding) for finding in self.waived_in(round)}
        waived = {id for id, decision in decisions.items() if decision and decision.round <= round}
        if not waived:
            return False
        for finding in self.findings:
            if finding.id in waived or not finding.was_open_after(round):
                continue
            decided = [decision for decision in finding.decisions if decision.round == round]
            if finding.blocking or (decided and decided[-1].role == "reviewer" and not decided[-1].is_undo):
                return False
        return True

    @property
    def urgency(self) -> Urgency:
        if self.has_ended or self.was_settled_in(self.round):
            return Urgency.NOBODY
        if self.status == Status.AWAITING_REVIEWER:
            return Urgency.REVIEWER
        if self.status == Status.AWAITING_PROPOSER:
            return Urgency.PERSON
        is_undecided = any(self.decision(finding) is None for finding in self.disputed)
        return Urgency.PERSON if is_undecided else Urgency.NOBODY

    @property
    def has_ended(self) -> bool:
        """Tell whether the session is closed, or later sessions have taken over from it."""
        return self.is_closed or self.is_superseded

    @property
    def is_open_review(self) -> bool:
        """Tell whether this is a negotiation that can be continued."""
        return self.mode == "negotiate" and not self.has_ended

    @property
    def is_approved(self) -> bool:
        """Tell whether the reviewers approved the current round, and nothing blocks. Some files may be unshown."""
        return self.current.verdict == "approve" and not self.blockers

    @property
    def other_author(self) -> str | None:
        """Return the author of the pull request if it is someone else's, so that the user is one of its reviewers."""
        if self.discussion is None or self.discussion.is_users_own:
            return None
        return self.discussion.author

    @property
    def is_posted(self) -> bool:
        """Tell whether the current round is known to be on the session's pull request."""
        return self.discussion is not None and self.discussion.posted_round == self.round

    @property
    def awaits_its_author(self) -> bool:
        """Tell whether the user has posted their review of someone else's pull request, and that asks for changes."""
        return self.other_author is not None and self.is_posted and self.status == Status.AWAITING_PROPOSER

    # Rounds

    @property
    def round(self) -> int:
        """Return the number of the current round."""
        return len(self.rounds)

    @property
    def current(self) -> Round:
        return self.rounds[-1]

    @property
    def snapshot(self) -> Snapshot:
        return self.current.snapshot

    def round_at(self, number: int) -> Round:
        return self.rounds[number - 1]

    @property
    def has_rounds_left(self) -> bool:
        return self.round < self.max_rounds

    @property
    def test_runs(self) -> list[Run]:
        return [run for round in self.rounds for run in round.test_runs]

    @property
    def requirements(self) -> list[Requirement]:
        """Return the checklist of the latest round that was reviewed."""
        return next((round.requirements for round in reversed(self.rounds) if round.readings), [])

    @property
    def review_command(self) -> str | None:
        """Return the `negotiator review` that continues this session when it is run on its branch, if one does."""
        if self.review_arguments is None or not self.is_open_review:
            return None
        reviewer = ["--reviewer", self.choice.reviewer] if self.choice.reviewer else []
        return shlex.join(["negotiator", "review", *reviewer, *self.review_arguments])

    # Reviewers

    @property
    def reviewer(self) -> str:
        """Return the agent of the first reviewer."""
        return Reviewer.named(self.reviewers[0]).agent

    @property
    def is_panel(self) -> bool:
        return len(self.reviewers) > 1

    # Findings

    def finding(self, finding_id: str) -> Finding | None:
        wanted = canonical_id(finding_id)
        return next((finding for finding in self.findings if finding.id == wanted), None)

    def key_of(self, finding: Finding) -> str:
        """Return the name that a finding shares with all of its copies, by which a pull request knows it."""
        return finding.first_key or f"{self.session_id}-{finding.id}"

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == "open"]

    @property
    def unwaived_findings(self) -> list[Finding]:
        """List the open findings that still need an answer."""
        return [finding for finding in self.open_findings if not self.waiver(finding)]

    def is_blocked_by(self, finding: Finding) -> bool:
        return finding.blocking and finding.state == "open" and not self.waiver(finding)

    @property
    def blockers(self) -> list[Finding]:
        return list(filter(self.is_blocked_by, self.findings))

    @property
    def objections(self) -> list[Finding]:
        """List the findings that a later review must inherit, if it covers them.

        These are the blocking findings that stand, including those of a round that has not closed. In a deadlock
        that nothing blocks, they are the findings in dispute.
        """
        blockers = self.blockers
        if not blockers and self.outcome() == Outcome.DEADLOCKED:
            return [finding for finding in self.disputed if not self.waiver(finding)]
        blocker_ids = {finding.id for finding in blockers}
        others = {finding.id: finding for finding in self.findings if finding.id not in blocker_ids}
        unjoined = []
        for pending in self.current.pending_readings:
            unjoined += pending.raised
            for copy in pending.ruled:
                original = others.get(copy.id)
                # The copy has the severity that the reading gave it, and the ledger has the latest decisions.
                is_waived = original and self.waiver(original.model_copy(update={"severity": copy.severity}))
                if original and copy.state == "open" and not is_waived:
                    unjoined.append(copy)
        if self.current.verdict is None:
            unjoined += self.current.lapsed_objections
        return blockers + [finding for finding in unjoined if finding.blocking]

    @property
    def is_superseded(self) -> bool:
        """Tell whether later sessions of the branch have taken over all of this session's objections."""
        heirs = [finding.taken_over_by for finding in self.objections]
        return bool(heirs) and all(heir and heir.session_id != self.session_id for heir in heirs)

    @property
    def inherited_findings(self) -> list[Finding]:
        """List the findings that the current round has inherited."""
        return [finding for finding in self.findings if finding.inherited_from and finding.round == self.round]

    @property
    def findings_to_rule_on(self) -> list[Finding]:
        """List the findings that this round's reviewers may rule on. Only a run closes the finding of the tests."""
        return [finding for finding in self.findings if not (finding.is_from_tests or self.is_new_comment(finding))]

    @property
    def tests_finding(self) -> Finding | None:
        """Return the latest finding that the test command raised. Only that one can be open."""
        return next((finding for finding in reversed(self.findings) if finding.is_from_tests), None)

    def work_first_objected_to(self, finding: Finding) -> str:
        """Return the digest of the work in which a finding was first raised, in this session or an earlier one."""
        if finding.inherited_from:
            return finding.inherited_from.work_digest
        return self.round_at(finding.round).snapshot.work_digest

    def is_held(self, finding: Finding) -> bool:
        """Tell whether no reviewer may close a finding in this round.

        Otherwise, running a job in CI again until its reviewer gives in would be a way to get past the finding, and so
        would excluding its file.
        """
        origin = finding.inherited_from
        if origin is None or finding.is_from_tests:
            return False
        return finding.is_in_a_hidden_file or (self.round == 1 and origin.is_unanswered)

    def is_new_comment(self, finding: Finding) -> bool:
        """Tell whether this is a comment of the current round, which no reviewer rules on until it is answered."""
        return finding.is_comment and not finding.predates(self.round)

    @property
    def disputed(self) -> list[Finding]:
        """List the findings that a deadlock is about, including any that a person has decided there."""
        if self.last_status != Status.DEADLOCKED:
            return []
        unsettled = (finding for finding in self.open_findings if not self.has_a_lasting_waiver(finding))
        return [finding for finding in unsettled if finding.blocking or not self.is_new_comment(finding)]

    # A person's decisions

    @property
    def decisions(self) -> list[tuple[Finding, Decision]]:
        """List every decision with its finding, in the order in which they were made."""
        decisions = [(finding, decision) for finding in self.findings for decision in finding.decisions]
        return sorted(decisions, key=lambda pair: pair[1].order)

    def decision(self, finding: Finding) -> Decision | None:
        """Return the decision that stands on a finding, if one does.

        Only a person's latest decision can stand, although earlier releases also let agents make them. It lapses if
        the finding is made more severe. A decision at a deadlock also lapses when the next round begins or, if it is
        a waiver, as soon as more rounds are allowed.
        """
        by_a_person = [decision for decision in finding.decisions if decision.author == PERSON]
        if not by_a_person or by_a_person[-1].is_undo:
            return None
        latest = by_a_person[-1]
        if is_more_severe(finding.severity, than=latest.severity):
            return None
        if latest.login and self._command_has_ended(finding, latest):
            return None
        if latest.outlasts_its_round:
            return latest
        if latest.round != self.round:
            return None
        if latest.role == "proposer" and self.last_status != Status.DEADLOCKED:
            return None
        return latest

    def _command_has_ended(self, finding: Finding, waiver: Decision) -> bool:
        """Tell whether a waiver's finding has been fixed since, or the pull request no longer has it as waived."""
        if any(step.action == "resolved" for step in finding.history[finding.history.index(waiver) :]):
            return True
        return finding.state == "open" and not (self.discussion and finding.id in self.discussion.waived_findings)

    def waiver(self, finding: Finding) -> Waiver | None:
        """Return how a person has waived the finding, if a waiver stands."""
        decision = self.decision(finding)
        return decision.action if decision and decision.action != "reinstated" else None

    def is_set_aside(self, finding: Finding) -> bool:
        """Tell whether a finding was withdrawn or waived, so that the work need not fix it."""
        return finding.state == "withdrawn" or self.waiver(finding) is not None

    def local_waiver(self, finding: Finding) -> Waiver | None:
        """Return the waiver that stands on a finding, unless it came from a command on the pull request."""
        decision = self.decision(finding)
        return None if decision and decision.login else self.waiver(finding)

    def has_a_lasting_waiver(self, finding: Finding) -> bool:
        """Tell whether the finding was waived before any deadlock, so that the waiver outlasts its round."""
        decision = self.decision(finding)
        return decision is not None and decision.outlasts_its_round

    @property
    def waived_findings(self) -> list[Finding]:
        return self.waived_in(self.round)

    def waived_in(self, round: int) -> list[Finding]:
        """List the waived findings that a verdict on this round must name: those that its content does not fix."""
        unfixed = (finding for finding in self.findings if finding.state_after(round) in ("open", "withdrawn"))
        return [finding for finding in unfixed if self.waiver(finding)]

    # The transcript

    def responses_in(self, round: int) -> list[Response]:
        """List the proposer's responses to findings in a round, in the order in which they were given."""
        numbered = []
        for finding in self.findings:
            for step in finding.history:
                if step.round == round and step.action in ("fixed", "pushback", "replied"):
                    response = Response(
                        finding=finding.id, disposition=step.action, note=step.note, comment_ids=step.comment_ids
                    )
                    numbered.append((step.order, response))
        return [response for _, response in sorted(numbered, key=lambda pair: pair[0])]

    def _proposal_message(self, round: Round) -> Message:
        # Replies that a session found on its pull request are no part of its opening message.
        responses = self.responses_in(round.number) if round.number > 1 else []
        return Message(role="proposer", round=round.number, responses=responses, **dict(round.proposal))

    @property
    def messages(self) -> list[Message]:
        """List each round's proposal, followed by its review if it has one."""
        pairs = ((self._proposal_message(round), round.review) for round in self.rounds)
        return [message for pair in pairs for message in pair if message]

    @property
    def current_review(self) -> Message | None:
        return self.current.review

    def last_message(self, role: Role) -> Message | None:
        if role == "proposer":
            return self._proposal_message(self.current)
        reviewed = [round for round in self.rounds if round.readings]
        return reviewed[-1].review if reviewed else None

    @property
    def final_positions(self) -> list[Message]:
        """List the last message of each side."""
        positions = (self.last_message("proposer"), self.last_message("reviewer"))
        return [message for message in positions if message]

    @property
    def last_spoken_at(self) -> datetime:
        return max((reading.at for reading in self.current.readings), default=self.current.proposal.at)
