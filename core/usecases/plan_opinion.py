"""Getting one opinion on a plan that Claude Code is about to have approved."""

from pathlib import Path

from .. import settings
from ..base.agent_table import CLAUDE
from ..errors import Refusal
from ..model.session import AgentChoice, Status
from ..present import wording
from ..store.database import Store
from ..views import View
from . import queries, scheduling, start
from .scope import Scope

_QUESTION = "This plan is about to be approved. Would you go ahead with it as it is?"


def get_opinion(store: Store, folder: Path, plan: str, max_seconds: float) -> str | None:
    """Consult the reviewer and wait for its opinion. Return None if this plan has been reviewed already."""
    choice = AgentChoice(timeout=min(settings.load().timeout, max_seconds))
    view = _find_or_start_session(store, Scope(folder, plan=plan), choice)
    if view is None:
        return None
    view = queries.wait(store, scheduling.start_review(store, view.id, choice))
    if turn := view.failed_turn:
        raise Refusal("agent_failed", turn.error.message if turn.error else turn.ending)
    session = view.session
    if session.current_review is None:  # someone closed the session meanwhile
        return None
    title = f"{wording.reviewers(session)}'s opinion of this plan (all of it: `negotiator open {view.id}`):"
    findings = [f"- {finding.id} {finding.severity}: {finding.title}" for finding in session.findings]
    return "\n".join([title, session.current_review.body, *findings])


def _find_or_start_session(store: Store, scope: Scope, choice: AgentChoice) -> View | None:
    """Return the session in which to ask, or None if the plan has a review.

    An earlier consult on this plan is reused if its turn failed or is still running.
    """
    preview = start.preview(store, scope)
    if not start.is_new(store, preview):
        views, _ = queries.listing(store, Path(preview.subject.repo_root))
        same_plan = [view for view in views if view.session.snapshot.digest == preview.snapshot.digest]
        if any(view.session.current_review for view in same_plan):
            return None
        # Only the question tells our consult from one that Claude Code started itself, with the same mode and author.
        for view in same_plan:
            if view.session.status != Status.CLOSED and view.session.messages[-1].body == _QUESTION:
                return view
    return start.start(store, preview, _QUESTION, mode="advise", choice=choice, author=CLAUDE.name)
