"""Each agent's tokens, and what became of the findings. It counts how arguments ended, not who was right."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from ..base.agent_table import Reviewer
from ..model.finding import Finding
from ..model.session import Session
from ..model.turn import ReadingProgress, Turn, Usage
from . import proof_state


@dataclass
class TrackRecord:
    reviewer: str  # an agent, or whoever posted a manual review
    model: str | None  # None where the agent's own settings chose it
    sessions: set[str] = field(default_factory=set)  # the ids of the sessions in which it answered
    raised: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)  # fixed, withdrawn, overruled, deferred or open
    quote_not_found: int = 0
    proofs: Counter[str] = field(default_factory=Counter)  # reproduced, not_reproduced, could_not_run, proved_fixed
    usage: Usage = field(default_factory=Usage)  # of its readings and questions, failed or not
    seconds: list[float] = field(default_factory=list)  # of each reading

    @property
    def median_seconds(self) -> float | None:
        return median(self.seconds) if self.seconds else None


@dataclass
class ProposerRecord:
    """The turns that we had an agent take, under `auto` or on findings that were handed to it."""

    proposer: str
    model: str | None
    sessions: set[str] = field(default_factory=set)
    turns: int = 0
    responses: Counter[str] = field(default_factory=Counter)  # fixed or pushback, in the rounds that it opened
    usage: Usage = field(default_factory=Usage)


class Tally:
    """Adds up sessions into one record for each role, agent and model. It leaves out what happened before `since`."""

    def __init__(self, since: datetime | None = None) -> None:
        self._since = since
        self._with_calls: set[str] = set()  # the ids of the sessions in which tokens were used
        self._reviewers: dict[tuple[str, str | None], TrackRecord] = {}
        self._proposers: dict[tuple[str, str | None], ProposerRecord] = {}

    def add(self, session: Session, turns: Iterable[Turn]) -> None:
        self._add_reviews(session)
        for turn in turns:
            if not self._counts(turn.started_at):
                continue
            if turn.usage.total:
                self._with_calls.add(session.session_id)
            if turn.role == "proposer":
                self._add_proposer_turn(session, turn)
                continue
            for call in _reviewer_calls(turn):
                if call.usage.total or call.usage.unpriced_calls:
                    self._reviewer(call.reviewer, call.model).usage += call.usage

    @property
    def sessions(self) -> int:
        """Count the sessions behind the records, including any that used tokens and got no answer."""
        records: list[TrackRecord | ProposerRecord] = [*self.reviewers(), *self.proposers()]
        return len(self._with_calls.union(*(record.sessions for record in records)))

    def reviewers(self) -> list[TrackRecord]:
        """List the reviewers that answered or used tokens, the most used first."""
        records = [
            record for record in self._reviewers.values() if record.sessions or record.raised or record.usage.total
        ]
        return sorted(records, key=lambda record: (-len(record.sessions), record.reviewer, record.model or ""))

    def proposers(self) -> list[ProposerRecord]:
        """List the proposer agents, the most used first."""
        return sorted(self._proposers.values(), key=lambda record: (-record.turns, record.proposer, record.model or ""))

    def _counts(self, moment: datetime) -> bool:
        return self._since is None or moment >= self._since

    def _reviewer(self, name: str, model: str | None) -> TrackRecord:
        agent = Reviewer.named(name).agent
        return self._reviewers.setdefault((agent, model), TrackRecord(agent, model))

    def _add_reviews(self, session: Session) -> None:
        readings = {}
        for round in session.rounds:
            for reading in round.readings:
                readings[round.number, reading.reviewer, reading.part] = reading
                if not self._counts(reading.at):
                    continue
                record = self._reviewer(reading.reviewer, reading.model)
                record.sessions.add(session.session_id)
                if reading.seconds is not None:
                    record.seconds.append(reading.seconds)
        for finding in session.findings:
            if not finding.is_from_a_reviewer or finding.heirs:  # an inherited finding is counted where it ends
                continue
            source = readings.get((finding.round, finding.raised_by, finding.part))
            if not self._counts(source.at if source else session.round_at(finding.round).proposal.at):
                continue
            record = self._reviewer(finding.raised_by, source.model if source else None)
            record.raised += 1
            record.outcomes[_outcome(session, finding)] += 1
            record.quote_not_found += finding.evidence == "unverified"
            record.proofs.update(_proof_outcomes(session, finding))

    def _add_proposer_turn(self, session: Session, turn: Turn) -> None:
        if turn.is_over_budget and not turn.usage.total:  # it made no call
            return
        record = self._proposers.setdefault((turn.agent, turn.model), ProposerRecord(turn.agent, turn.model))
        record.sessions.add(session.session_id)
        record.turns += 1
        record.usage += turn.usage
        if turn.state == "succeeded" and turn.round and not turn.handed:  # a person may edit what it left in the draft
            record.responses.update(response.disposition for response in session.responses_in(turn.round))


def _reviewer_calls(turn: Turn) -> list[ReadingProgress]:
    if not turn.readings:  # a question, or a turn of release 0.1, is one call
        return [ReadingProgress(reviewer=turn.agent, part=1, model=turn.model, usage=turn.usage)]
    return turn.readings


def _outcome(session: Session, finding: Finding) -> str:
    if finding.state != "open":
        return "fixed" if finding.state == "resolved" else "withdrawn"
    return session.waiver(finding) or "open"


def _proof_outcomes(session: Session, finding: Finding) -> list[str]:
    """List what a finding's proof counts as. A finding that was ever reproduced counts so, whatever came after."""
    proof = proof_state.judged_proof(session, finding)
    if proof is None:
        return []
    if not proof.was_reproduced:
        return [proof.state]
    return ["reproduced", "proved_fixed"] if proof.state == "fixed" else ["reproduced"]


def sessions_behind(records: Iterable[TrackRecord]) -> int:
    return len({id for record in records for id in record.sessions})
