"""Asking a reviewer a question, about a finding or about a line. It is a side job, and costs no round."""

from .. import settings, turn_control
from ..base import agent_table
from ..base.agent_table import Reviewer
from ..base.text import clip
from ..errors import Refusal
from ..model.finding import PERSON, Place
from ..model.job import QuestionJob
from ..model.session import AgentChoice
from ..model.turn import Turn
from ..quotes.evidence import place_at
from ..rules import guards, machine, readings
from ..rules.guards import NextAction
from ..rules.seen import Seen
from ..rules.transitions import Move
from ..settings import Settings
from ..store import turns
from ..store.database import Store
from . import budget, moves, scheduling
from .transactions import acting_on, as_seen


def ask(
    store: Store,
    session_id: str,
    about: str | Place,
    question: str,
    *,
    author: str = PERSON,
    timeout: float | None = None,
    seen: Seen | None = None,
) -> Turn:
    """Ask a question about a place, or about what the user typed: a finding's id, or FILE:LINE.

    If the same question is already being answered, return that turn.
    """
    with acting_on(store, session_id) as view:
        session = view.session
        if isinstance(about, str):
            about = moves.place_named(session, about) or about
        if isinstance(about, Place):
            guards.require_move(session, Move.NOTE)
            lines = moves.reviewed_lines(store, session, about)
            finding_id, place, judge = None, place_at(about.file, about.line, lines, about.side), session.reviewers[0]
        elif not about.strip().isalnum():
            raise Refusal("unknown_finding", f"{clip(about, 200)!r} is neither a finding, such as F1, nor FILE:LINE.")
        else:
            finding = view.require_on_finding(NextAction.ASK, about)
            finding_id, place, judge = finding.id, None, readings.judge_of(session, finding)
        machine.require_question(question)
        budget.allow_call(store, view, None, author)
        effective = _settings_with_reviewer(judge, session.choice, AgentChoice(timeout=timeout))
        reviewer = judge if judge in effective.reviewers else effective.reviewers[0]
        job = QuestionJob(
            session_id=session_id,
            round=session.round,
            finding=finding_id,
            place=place,
            question=question.strip(),
            author=author,
            reviewer=reviewer,
        )
        turn = scheduling.reviewer_turn(job, session, effective, reviewer)
        with as_seen(store, session_id, seen, [finding_id] if finding_id else []) as db:
            for running in turns.all_running(db, session_id):
                if running.job == job:
                    return running
            return turn_control.launch(db, turn)


def _settings_with_reviewer(reviewer: str, *choices: AgentChoice) -> Settings:
    """Load the settings with this reviewer in them, even if they name another by now, unless it is not an agent."""
    effective = settings.load(*choices)
    if reviewer in effective.reviewers or agent_table.find(Reviewer.named(reviewer).agent) is None:
        return effective
    return settings.load(*choices, AgentChoice(reviewer=reviewer))
