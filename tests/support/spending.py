"""Sessions that have used tokens, without running an agent."""

from review_negotiator.core.model.job import QuestionJob
from review_negotiator.core.model.turn import Turn, Usage
from review_negotiator.core.store import turns
from tests.support.store import current_store


def spend(id, tokens, **fields):
    """Store a failed question that used this many tokens, or with `job`, another turn."""
    job = QuestionJob(session_id=id, round=1, finding="F1", question="Why?", author="person", reviewer="codex")
    usual = {"job": job, "agent": "codex", "state": "failed", "usage": Usage(input_tokens=tokens)}
    turn = Turn(folder="", timeout=1, **usual | fields)
    with current_store().writing() as db:
        turns.save(db, turn)
    return turn
