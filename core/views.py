"""What front ends are shown: a session or a consensus run, at one moment. Plain data, which they may import."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .model.draft import Draft
from .model.finding import Finding, LineEdit
from .model.job import ConsensusJob, ProveJob
from .model.session import Session, Status
from .model.turn import Turn, Usage
from .present import public_json
from .rules.actions import NextActions, Situation, next_actions
from .rules.proof import states
from .rules.under_way import ClaimsUnderWay, claims_under_way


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
        """The latest."""
        return self.turns[-1] if self.turns else None

    @property
    def running(self) -> Turn | None:
        return self.turn if self.turn and self.turn.running else None

    @property
    def failed_turn(self) -> Turn | None:
        """The latest turn, if it failed or was cancelled and nothing has been said since."""
        turn = self.turn
        if turn is None or not turn.ended_badly or self.session.status == Status.CLOSED:
            return None
        # A turn's round is the one that it would speak in. Times can't tell, since a clock may be set back.
        answered = any((message.round, message.role) == (turn.round, turn.role) for message in self.session.messages)
        return None if answered or self.session.needs_no_move else turn

    @property
    def state(self) -> str:
        """Whose move it is, or how it ended, in a few words."""
        if turn := self.running:
            return turn.at_work
        if turn := self.failed_turn:
            return f"turn {turn.state}"
        if self.session.needs_no_move and self.session.status != Status.AGREED:
            return "settled"
        waiting = {Status.AWAITING_PROPOSER: "your move", Status.AWAITING_REVIEWER: "awaiting review"}
        return waiting.get(self.session.status, self.session.status)

    @property
    def usage(self) -> Usage:
        return sum((turn.usage for turn in (*self.turns, *self.questions)), Usage())

    @property
    def questions(self) -> list[Turn]:
        return [turn for turn in self.side_jobs if turn.is_question]

    @property
    def proofs(self) -> list[Turn]:
        """Those that a person asked for between rounds."""
        return [turn for turn in self.side_jobs if not turn.is_question]

    @property
    def has_a_side_job_running(self) -> bool:
        return any(turn.running for turn in self.side_jobs)

    @property
    def proving(self) -> list[Turn]:
        """Those that are running claims now, for a round or on request."""
        return [turn for turn in (*self.turns[-1:], *self.proofs) if turn.running and turn.proving]

    @property
    def claims_under_way(self) -> ClaimsUnderWay:
        return claims_under_way(self.session, self.proving)

    def next_actions(self, finding: Finding | None = None) -> NextActions:
        return next_actions(Situation(self.session, self.running, self.failed_turn, finding))

    def as_json(self) -> dict[str, Any]:
        return public_json.session(self.session, self.turn, self.usage)

    def as_json_with(self, draft: Draft | None, edit: LineEdit | None = None) -> dict[str, Any]:
        """For a command that has written to the draft."""
        record = self.as_json() | {"draft": public_json.drafted(draft)}
        return record | {"edit": public_json.edit(edit)} if edit else record

    def question_as_json(self, turn: Turn) -> dict[str, Any]:
        return public_json.question(self.session, turn)

    def proof_as_json(self, turn: Turn) -> dict[str, Any]:
        return public_json.proof_run(self.session, turn, self.all_passed(turn))

    def all_passed(self, proof: Turn) -> bool:
        """Whether a run of `prove` finished, and all that it ran passed."""
        assert isinstance(proof.job, ProveJob)
        proofs = [states.latest(self.session, it) for it in proof.job.findings_run(self.session)]
        findings_pass = all(it and it.state in ("fixed", "not_reproduced") for it in proofs)
        tests_pass = not proof.job.ran_the_tests or self.session.test_runs[-1].result == "passed"
        return proof.state == "succeeded" and findings_pass and tests_pass


class ConsensusRun(NamedTuple):
    """A turn that belongs to no session."""

    turn: Turn
    job: ConsensusJob

    @property
    def id(self) -> str:
        return self.turn.id

    @property
    def state(self) -> str:
        """Where it stands, in a word or two."""
        return {"running": "planning", "succeeded": "plan ready"}.get(self.turn.state, self.turn.state)
