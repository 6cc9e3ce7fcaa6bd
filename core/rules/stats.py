"""Each reviewer's record: what became of its findings. It counts how arguments ended, not who was right."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median

from ..base.reviewers import Reviewer
from ..model.finding import Finding
from ..model.session import Session
from .proof import states


@dataclass
class TrackRecord:
    reviewer: str  # an agent, or whoever posted by hand
    model: str | None  # None where the agent's own settings chose it
    sessions: set[str] = field(default_factory=set)  # those in which it answered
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
    def __init__(self) -> None:
        self._records: dict[tuple[str, str | None], TrackRecord] = {}

    def of(self, name: str, model: str | None) -> TrackRecord:
        agent = Reviewer.named(name).agent
        return self._records.setdefault((agent, model), TrackRecord(agent, model))

    def add(self, session: Session) -> None:
        models = {}
        for message in session.messages:
            for reading in message.readings:
                models[message.round, reading.reviewer, reading.part] = reading.model
                record = self.of(reading.reviewer, reading.model)
                record.sessions.add(session.session_id)
                record.seconds += [reading.seconds] if reading.seconds is not None else []
        for finding in session.findings:
            if not finding.is_from_a_reviewer:
                continue
            record = self.of(finding.raised_by, models.get((finding.round, finding.raised_by, finding.part)))
            record.raised += 1
            record.outcomes[_outcome(session, finding)] += 1
            record.quote_not_found += finding.evidence == "unverified"
            record.proofs.update(_proof_outcomes(session, finding))

    def __iter__(self) -> Iterator[TrackRecord]:
        """The most used first."""
        return iter(sorted(self._records.values(), key=lambda it: (-len(it.sessions), it.reviewer, it.model or "")))


def _outcome(session: Session, finding: Finding) -> str:
    if finding.state != "open":
        return "fixed" if finding.state == "resolved" else "withdrawn"
    return session.waiver(finding) or "open"


def _proof_outcomes(session: Session, finding: Finding) -> list[str]:
    """One that was ever reproduced counts as that, whatever came after."""
    proof = states.as_judged(session, finding)
    if proof is None:
        return []
    if proof.first_failure is None:
        return [proof.state]
    return ["reproduced", "proved_fixed"] if proof.state == "fixed" else ["reproduced"]


def sessions_behind(records: Iterable[TrackRecord]) -> int:
    return len({id for record in records for id in record.sessions})
