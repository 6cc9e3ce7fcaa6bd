"""Asking a finding's reviewer a question. It runs in a worker, as a turn does, and costs no round."""

from .. import settings, turn_control
from ..base import agent_table
from ..base.reviewers import Reviewer
from ..model.finding import PERSON
from ..model.job import QuestionJob
from ..model.session import AgentChoice
from ..model.turn import Turn
from ..rules import machine, readings
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..store import turns
from ..store.database import Store
from . import transactions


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
    """It returns at once. When the turn has succeeded, the question and its answer end the finding's history.

    The same question, asked while it is being answered, joins that turn.
    """
    with transactions.acting_on(store, session_id) as view:
        session = view.session
        finding = view.require_on_finding(NextAction.ASK, finding_id)
        if seen:
            seen.require_unchanged(session, [finding.id])
        machine.require_question(question)
        judge = readings.judge_of(session, finding)
        chosen = _settings_for(judge, session.choice, AgentChoice(timeout=timeout))
        models = chosen.models_by_reviewer()
        reviewer = judge if judge in models else next(iter(models))
        job = QuestionJob(
            session_id=session_id,
            round=session.round,
            finding=finding.id,
            question=question.strip(),
            author=author,
            reviewer=reviewer,
        )
        turn = Turn(
            job=job,
            agent=Reviewer.named(reviewer).agent,
            model=models[reviewer],
            effort=chosen.effort,
            folder=session.repo_root,
            timeout=chosen.timeout,
        )
        with store.writing() as db:
            transactions.refuse_during_turn(db, session)
            same = (other for other in turns.all_running(db, session_id) if other.job == job)
            return next(same, None) or turn_control.launch(db, turn)


def _settings_for(judge: str, *choices: AgentChoice) -> settings.Settings:
    """With the judge as a reviewer, though the settings may name another by now. One that is no agent can't be."""
    chosen = settings.load(*choices)
    if judge in chosen.models_by_reviewer() or agent_table.find(Reviewer.named(judge).agent) is None:
        return chosen
    return settings.load(*choices, AgentChoice(reviewer=judge))
