"""Sessions made by the rules alone, with no store and no repository."""

from datetime import UTC, datetime

from review_negotiator.core.model.answer import Answer, NewFinding
from review_negotiator.core.model.session import Message, Session
from review_negotiator.core.model.source import Snapshot
from review_negotiator.core.quotes.evidence import Checked
from review_negotiator.core.rules import machine
from review_negotiator.core.rules.events import Captured, Review

AT = datetime(2026, 1, 1, tzinfo=UTC)
APPROVAL = Answer(verdict="approve", summary="Fine.")
OBJECTION = Answer(
    verdict="request_changes", summary="Not yet.", findings=[NewFinding(severity="major", title="x", body="")]
)


def begun(mode="negotiate", max_rounds=2, **fields):
    blank = Session(
        kind="code", repo_root="/r", session_id="s", mode=mode, max_rounds=max_rounds, reviewer="codex", **fields
    )
    opening = Message(role="proposer", round=1, body="", author="person", at=AT)
    return machine.begin(blank, opening, Captured(Snapshot(digest="a")))


def review(answer, round, author="codex"):
    return Review(answer, [Checked(None, None, None, None)] * len(answer.findings), round, author, AT)
