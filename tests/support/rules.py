"""Sessions made by the rules alone, with no store and no repository."""

from datetime import UTC, datetime

from review_negotiator.core.model.answer import Answer, NewFinding
from review_negotiator.core.model.finding import Finding, Step
from review_negotiator.core.model.round import Proposal, Round
from review_negotiator.core.model.session import Session
from review_negotiator.core.model.source import LocalSource, Snapshot
from review_negotiator.core.quotes.evidence import Checked
from review_negotiator.core.rules.events import Review

AT = datetime(2026, 1, 1, tzinfo=UTC)
APPROVAL = Answer(verdict="approve", summary="Fine.")
OBJECTION = Answer(
    verdict="request_changes", summary="Not yet.", findings=[NewFinding(severity="major", title="x", body="")]
)


def begun(mode="negotiate", max_rounds=2, snapshot=None, **fields):
    first = Round(
        number=1, snapshot=snapshot or Snapshot(digest="a"), proposal=Proposal(body="", author="person", at=AT)
    )
    usual = {"source": LocalSource(), "repo_root": "/r", "session_id": "s", "reviewers": ["codex"]}
    return Session(mode=mode, round_cap=max_rounds, max_rounds=max_rounds, rounds=[first], **usual | fields)


def raised(id="F1", severity="major", title="t", body="b", **fields):
    """A finding as it is just after Codex has raised it in the first round."""
    history = [Step(round=1, action="raised", author="codex")]
    return Finding(id=id, severity=severity, title=title, body=body, history=history, **fields)


def review(answer, round, author="codex"):
    return Review(answer, [Checked(None, None, None, None)] * len(answer.findings), round, author, AT)
