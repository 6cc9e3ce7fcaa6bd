"""Asking a reviewer a question, about a finding or about a line. It is a side job, and costs no round."""

from .. import settings, turn_control
from ..base import agent_table
from ..base.agent_table import Reviewer
from ..model.finding import PERSON
from ..model.job import QuestionJob
from ..model.session import AgentChoice
from ..model.turn import Turn
from ..rules import machine, readings
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..settings import Settings
from ..store import turns
from ..store.database import Store
from . import scheduling
from .transactions import acting_on, as_seen


def ask(
    store: Store,
    session_id: str,
    finding_id: str,
    question: str,
    *,
    author: str = PERSON,
    timeout: float | None = None,
    seen: Seen | None = None,
) -> Turn:
    """Ask a finding's reviewer a question, which costs no round. The answer is added to the finding's history.

    If the same question is already being answered, return that turn.
    """
    with acting_on(store, session_id) as view:
        session = view.session
        finding = view.require_on_finding(NextAction.ASK, finding_id)
        machine.require_question(question)
        judge = readings.judge_of(session, finding)
        effective = _settings_with_reviewer(judge, session.choice, AgentChoice(timeout=timeout))
        models = effective.models_by_reviewer()
        reviewer = judge if judge in models else next(iter(models))
        job = QuestionJob(
            session_id=session_id,
            round=session.round,
            finding=finding.id,
            question=question.strip(),
            author=author,
            reviewer=reviewer,
        )
        turn = scheduling.reviewer_turn(job, session, effective, reviewer)
        with as_seen(store, session_id, seen, [finding.id]) as db:
            for running in turns.all_running(db, session_id):
                if running.job == job:
                    return running
            return turn_control.launch(db, turn)


def _settings_with_reviewer(reviewer: str, *choices: AgentChoice) -> Settings:
    """Load the settings with this reviewer in them, even if they name another by now, unless it is not an agent."""
    effective = settings.load(*choices)
    if reviewer in effective.models_by_reviewer() or agent_table.find(Reviewer.named(reviewer).agent) is None:
        return effective
    return settings.load(*choices, AgentChoice(reviewer=reviewer))
