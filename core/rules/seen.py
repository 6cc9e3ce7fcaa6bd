"""What a person had on screen when they began an action, so that it never applies to something that came later."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..errors import Refusal
from ..model.finding import Severity, canonical_id
from ..model.session import Decision, Session


@dataclass(frozen=True)
class Seen:
    round: int
    digest: str  # of the round's content, which can be replaced until the reviewer starts
    open_findings: Mapping[str, Severity]  # by id
    rulings: Mapping[str, Decision | None]  # the same

    @classmethod
    def of(cls, session: Session) -> "Seen":
        open_findings = {finding.id: finding.severity for finding in session.open_findings}
        rulings = {finding.id: session.decision(finding) for finding in session.open_findings}
        return cls(session.round, session.snapshot.digest, open_findings, rulings)

    def require_unchanged(self, session: Session, about: Iterable[str] | None = None) -> None:
        """Refuse an action if the round, or a finding that it is `about`, has changed. None means every finding."""
        if change := self._change(Seen.of(session), about):
            message = f"{change} since you looked, so nothing was done. Look at it again, then repeat this."
            raise Refusal("invalid_transition", message, session.status)

    def _change(self, now: "Seen", about: Iterable[str] | None) -> str | None:
        for id in now.open_findings if about is None else map(canonical_id, about):
            before, after = self.open_findings.get(id), now.open_findings.get(id)
            if before == after and self.rulings.get(id) == now.rulings.get(id):
                continue
            if before == after:
                return f"The ruling on {id} has changed"
            if before is None:
                return f"{id} has been raised"
            if after is None:
                return f"{id} has been closed"
            return f"{id} has gone from {before} to {after}"
        if now.round != self.round:
            return f"Round {now.round} has begun"
        if now.digest != self.digest:
            return "The work under review has changed"
        return None
