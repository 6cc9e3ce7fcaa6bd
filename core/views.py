"""What front ends are shown: a session with its turns, or a consensus run, as it was at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from .model.answer import Reply
from .model.draft import Draft
from .model.finding import Finding, LineEdit
from .model.job import ConsensusJob, ProveJob, QuestionJob
from .model.session import Outcome, Session, Status
from .model.turn import Turn, Usage
from .present import public_json
from .rules import attention, guards, proof_state
from .rules.budget import budget_to_suggest
from .rules.claims import ClaimsUnderWay, claims_under_way
from .rules.guards import NextAction, NextActions, Situation

if TYPE_CHECKING:  # the dashboard imports this module at start-up
    from .diff.changes import Capture
    from .rules.inheritance import Bequest


@dataclass(frozen=True)
class View:
    """A session with its turns."""

    session: Session
    turns: list[Turn]
    side_jobs: Sequence[Turn] = ()  # questions and proofs, which run beside its turns

    @property
    def id(self) -> str:
        return self.session.session_id

    @property
    def turn(self) -> Turn | None:
        """Return the latest turn."""
        return self.turns[-1] if self.turns else None

    @property
    def running(self) -> Turn | None:
        return self.turn if self.turn and self.turn.running else None

    @property
    def failed_turn(self) -> Turn | None:
        """Return the latest turn, if it failed or was cancelled and nothing has been said since."""
        turn = self.turn
        if turn is None or not turn.ended_badly or self.session.is_closed:
            return None
        # A turn's round is the one that its message was for. We compare rounds, since a clock may be set back.
        if turn.role == "proposer":
            was_said_since = self.session.round >= (turn.round or 0)
        else:
            was_said_since = self.session.round_at(turn.round or 0).verdict is not None
        return None if was_said_since or self.session.outcome().is_accepted else turn

    @property
    def state(self) -> str:
        """Say in a few words whose move it is, or how the session ended."""
        if turn := self.running:
            return turn.at_work
        if self.session.is_superseded and not self.session.is_closed:
            return "taken over"
        if turn := self.failed_turn:
            return f"turn {turn.state}"
        if self.session.outcome() == Outcome.SETTLED and not self.session.is_closed:
            return "settled"
        if self.session.other_author and self.session.status == Status.AWAITING_PROPOSER:
            return "author's move" if self.session.awaits_its_author else "yours to post"
        waiting = {Status.AWAITING_PROPOSER: "your move", Status.AWAITING_REVIEWER: "awaiting review"}
        return waiting.get(self.session.status, self.session.status)

    @property
    def list_state(self) -> attention.State:
        return attention.session_state(self.session, self.running or self.failed_turn)

    @property
    def folder(self) -> str:
        return self.session.repo_root

    @property
    def last_active_at(self) -> datetime:
        return self.session.last_spoken_at

    @property
    def usage(self) -> Usage:
        return sum((turn.usage for turn in (*self.turns, *self.questions)), Usage())

    @property
    def budget_to_suggest(self) -> int | None:
        """Return a higher token budget, if the session's own is spent."""
        return budget_to_suggest(self.session.choice.token_budget, self.usage)

    @property
    def questions(self) -> list[Turn]:
        return [turn for turn in self.side_jobs if turn.role == "question"]

    @property
    def line_questions(self) -> list[QuestionJob]:
        """List the questions about lines that have been answered, or are being answered."""
        jobs = [turn.job for turn in self.side_jobs if not turn.ended_badly]
        return [job for job in jobs if isinstance(job, QuestionJob) and job.place]

    @property
    def proofs(self) -> list[Turn]:
        """List the runs of `prove` that were asked for between rounds."""
        return [turn for turn in self.side_jobs if turn.role == "prove"]

    @property
    def has_a_side_job_running(self) -> bool:
        return any(turn.running for turn in self.side_jobs)

    @property
    def proving(self) -> list[Turn]:
        """List the turns that are running reproductions or tests now, for a round or on request."""
        return [turn for turn in (*self.turns[-1:], *self.proofs) if turn.running and turn.proving]

    @property
    def claims_under_way(self) -> ClaimsUnderWay:
        return claims_under_way(self.session, self.proving)

    def next_actions(self, finding: Finding | None = None) -> NextActions:
        """Say which actions can be done now, to the session and to this finding."""
        return guards.next_actions(self._situation(finding.id if finding else None))

    def require(self, action: NextAction) -> None:
        """Refuse an action on the session that can't be done now."""
        guards.require(action, self._situation())

    def require_on_finding(self, action: NextAction, finding_id: str) -> Finding:
        """Return the finding, or refuse an action that can't be done to it now."""
        return guards.require_on_finding(action, self._situation(finding_id))

    def _situation(self, finding_id: str | None = None) -> Situation:
        return Situation(self.session, self.running, self.failed_turn, finding_id)

    def as_json(self) -> dict[str, Any]:
        return public_json.session(self.session, self.turn, self.usage)

    def as_json_with(self, draft: Draft | None, edit: LineEdit | None = None) -> dict[str, Any]:
        """Return the session's JSON with the draft, for a command that has written to it."""
        record = self.as_json() | {"draft": public_json.drafted(draft)}
        return record | {"edit": public_json.edit(edit)} if edit else record

    def question_as_json(self, turn: Turn) -> dict[str, Any]:
        return public_json.question(self.session, turn)

    def proof_as_json(self, turn: Turn) -> dict[str, Any]:
        return public_json.proof_run(self.session, turn, self.all_passed(turn))

    def all_passed(self, proof: Turn) -> bool:
        """Tell whether a run of `prove` finished, and everything that it ran and that must pass did."""
        assert isinstance(proof.job, ProveJob)
        findings = filter(proof.job.must_pass, proof.job.findings_run(self.session))
        findings_pass = all(proof_state.passes(self.session, finding) for finding in findings)
        tests_pass = not proof.job.ran_the_tests or self.session.test_runs[-1].result == "passed"
        return proof.state == "succeeded" and findings_pass and tests_pass


class PreparedReply(NamedTuple):
    """A reply that has been checked, and not yet sent."""

    reply: Reply  # as it would be sent, with any answers from a pull request's threads
    capture: "Capture"  # what the next round would review
    cautions: list[str]  # what the proposer should be told before sending it
    bequests: "list[Bequest]"  # the findings that the next round would inherit


class ConsensusRun(NamedTuple):
    """A turn that belongs to no session."""

    turn: Turn
    job: ConsensusJob

    @property
    def id(self) -> str:
        return self.turn.id

    @property
    def state(self) -> str:
        """Say in a word or two where the run stands."""
        return {"running": "planning", "succeeded": "plan ready"}.get(self.turn.state, self.turn.state)

    @property
    def list_state(self) -> attention.State:
        return attention.consensus_state(self.turn)

    @property
    def folder(self) -> str:
        return self.turn.folder

    @property
    def last_active_at(self) -> datetime:
        return self.turn.ended_at or self.turn.started_at
