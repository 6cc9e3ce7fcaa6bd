import json
import sys
from pathlib import Path
from typing import Any

from ...core import settings
from ...core.base.agent_table import CLAUDE
from ...core.base.text import clip, inert
from ...core.errors import Refusal
from ...core.model.session import AgentChoice, Status
from ...core.present import wording
from ...core.store.database import default_store
from ...core.usecases import queries, scheduling, start, waiting
from ...core.usecases.scope import Scope
from ...core.usecases.start import Preview
from ...core.views import View
from .. import options, terminal

_LONGEST_SECONDS = 840  # the plugin's hooks.json allows 900
_SHOWN_CHARS = 2_000  # it has to fit in the approval prompt
_QUESTION = "This plan is about to be approved. Would you go ahead with it as it is?"


@options.subcommand("plan-hook", "")
def command() -> None:
    """Claude Code's hook on ExitPlanMode: one opinion on a plan, if `plan_hook` is set. It never blocks."""
    try:
        if not settings.load().plan_hook:
            return
        scope, tool_input = _event()
        opinion = _opinion(scope)
    except Refusal as refusal:
        terminal.emit({"systemMessage": inert(f"No second opinion on this plan. {refusal.message}")})
        return
    if opinion:
        text = clip(inert(opinion), _SHOWN_CHARS)
        # The approval prompt shows a hook's reason only if the hook asks, and also hands the input back.
        asking = {"permissionDecision": "ask", "permissionDecisionReason": text, "updatedInput": tool_input}
        terminal.emit({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": text, **asking}})


def _event() -> tuple[Scope, dict[str, Any]]:
    try:
        given = json.loads(sys.stdin.buffer.read())
        return Scope(Path(given["cwd"]), plan=given["tool_input"]["plan"].strip()), given["tool_input"]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refusal("bad_input", "The hook was given no plan. Is Claude Code up to date?") from None


def _session_to_run(preview: Preview, choice: AgentChoice) -> View | None:
    """None if this plan has had its opinion. A turn that failed gave none, and one still running is joined."""
    if not start.is_new(default_store(), preview):
        views, _ = queries.listing(default_store(), Path(preview.subject.repo_root))
        on_this_plan = [view for view in views if view.session.snapshot.digest == preview.snapshot.digest]
        if any(view.session.current_review for view in on_this_plan):
            return None
        for view in on_this_plan:
            if view.session.status != Status.CLOSED and view.session.messages[-1].body == _QUESTION:
                return view
    return start.start(default_store(), preview, _QUESTION, mode="advise", choice=choice, author=CLAUDE.name)


def _opinion(scope: Scope) -> str | None:
    choice = AgentChoice(timeout=min(settings.load().timeout, _LONGEST_SECONDS))
    if (asked := _session_to_run(start.preview(default_store(), scope), choice)) is None:
        return None
    view = waiting.wait(default_store(), scheduling.run_turn(default_store(), asked.id, choice))
    if turn := view.failed_turn:
        raise Refusal("agent_failed", turn.error.message if turn.error else turn.ending)
    session = view.session
    if session.current_review is None:  # someone closed it meanwhile
        return None
    findings = [f"- {finding.id} {finding.severity}: {finding.title}" for finding in session.findings]
    title = f"{wording.reviewers(session)}'s opinion of this plan (all of it: `negotiator open {view.id}`):"
    return "\n".join([title, session.current_review.body, *findings])
