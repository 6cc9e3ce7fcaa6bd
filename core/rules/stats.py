"""Each reviewer's record: what became of its findings. It counts how arguments ended, not who was right."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

from ..base.agent_table import Reviewer
from ..model.finding import Finding
from ..model.session import Session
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
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: list[float] = field(default_factory=list)  # of each reading

    @property
    def median_seconds(self) -> float | None:
        return median(self.seconds) if self.seconds else None


class Tally:
    """Adds up sessions into one track record for each agent and model."""

    def __init__(self) -> None:
        self._records: dict[tuple[str, str | None], TrackRecord] = {}

    def record_for(self, name: str, model: str | None) -> TrackRecord:
        agent = Reviewer.named(name).agent
        return self._records.setdefault((agent, model), TrackRecord(agent, model))

    def add(self, session: Session) -> None:
        models = {}
        for round in session.rounds:
            for reading in round.readings:
                models[round.number, reading.reviewer, reading.part] = reading.model
                record = self.record_for(reading.reviewer, reading.model)
                record.sessions.add(session.session_id)
                if reading.seconds is not None:
                    record.seconds.append(reading.seconds)
        for finding in session.findings:
            if not finding.is_from_a_reviewer or finding.heirs:  # an inherited finding is counted where it ends
                continue
            record = self.record_for(finding.raised_by, models.get((finding.round, finding.raised_by, finding.part)))
            record.raised += 1
            record.outcomes[_outcome(session, finding)] += 1
            record.quote_not_found += finding.evidence == "unverified"
            record.proofs.update(_proof_outcomes(session, finding))

    def records(self) -> list[TrackRecord]:
        """List the track records, the most used first."""
        records = self._records.values()
        return sorted(records, key=lambda record: (-len(record.sessions), record.reviewer, record.model or ""))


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
