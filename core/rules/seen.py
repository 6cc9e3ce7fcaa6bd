"""What a person had on screen when they began an action, so that it never applies to something that came later."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..errors import Refusal
from ..model.finding import Decision, Severity, canonical_id
from ..model.session import Session


@dataclass(frozen=True)
class Seen:
    round: int
    digest: str  # of the round's content, which can be replaced until the reviewer starts
    severities: Mapping[str, Severity]  # of each open finding, by its id
    decisions: Mapping[str, Decision | None]  # the decision that stands on each open finding

    @classmethod
    def of(cls, session: Session) -> "Seen":
        severities = {finding.id: finding.severity for finding in session.open_findings}
        decisions = {finding.id: session.decision(finding) for finding in session.open_findings}
        return cls(session.round, session.snapshot.digest, severities, decisions)

    def require_unchanged(self, session: Session, about: Iterable[str] | None = None) -> None:
        """Refuse an action if the round has changed, or one of the findings that it is `about` (by default, all)."""
        if change := self._describe_change(Seen.of(session), about):
            message = f"{change} since you looked, so nothing was done. Look at it again, then repeat this."
            raise Refusal("invalid_transition", message, session.status)

    def ended_since(self, session: Session, finding_ids: Iterable[str]) -> list[str]:
        """List those of these findings that have been closed or waived since they were seen."""
        now = Seen.of(session)
        unwaived_now = {finding.id for finding in session.unwaived_findings}
        ended = []
        for id in finding_ids:
            was_open = id in self.severities
            if was_open and id not in unwaived_now:
                is_closed = id not in now.severities
                if is_closed or now.decisions[id] != self.decisions[id]:
                    ended.append(id)
        return ended

    def _describe_change(self, now: "Seen", about: Iterable[str] | None) -> str | None:
        ids = now.severities if about is None else map(canonical_id, about)
        for id in ids:
            before, after = self.severities.get(id), now.severities.get(id)
            if before == after:
                if self.decisions.get(id) != now.decisions.get(id):
                    return f"The ruling on {id} has changed"
            elif before is None:
                return f"{id} has been raised"
            elif after is None:
                return f"{id} has been closed"
            else:
                return f"{id} has gone from {before} to {after}"
        if now.round != self.round:
            return f"Round {now.round} has begun"
        if now.digest != self.digest:
            return "The work under review has changed"
        return None
