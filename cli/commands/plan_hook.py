import json
import sys
from pathlib import Path

from ...core import api
from ...core.negotiation import wording
from ...core.text import clip, inert
from .. import options, terminal

_LONGEST_SECONDS = 840  # the plugin's hooks.json allows 900
_QUESTION = "This plan is about to be approved. Would you go ahead with it as it is?"


@options.subcommand("plan-hook", "")
def command() -> None:
    """Claude Code's hook on ExitPlanMode: one opinion on a plan, if `plan_hook` is set. It never blocks."""
    try:
        said = _opinion(sys.stdin.buffer.read()) if api.settings().plan_hook else None
    except api.Refusal as refusal:
        said = f"No second opinion on this plan. {refusal.message}"
    if said:
        text = clip(inert(said), 9_000)  # Claude Code moves more than 10,000 characters into a file
        context = {"hookEventName": "PreToolUse", "additionalContext": text}
        terminal.emit({"systemMessage": text, "hookSpecificOutput": context})


def _opinion(event: bytes) -> str | None:
    try:
        given = json.loads(event)
        scope = api.Scope(Path(given["cwd"]), plan=given["tool_input"]["plan"].strip())
    except (ValueError, KeyError, TypeError, AttributeError):
        raise api.Refusal("bad_input", "The hook was given no plan. Is Claude Code up to date?") from None
    found = api.preview(scope)
    if not api.is_new(found):
        return None
    choice = api.AgentChoice(timeout=min(api.settings().timeout, _LONGEST_SECONDS))
    view = api.run_turn(api.start(found, _QUESTION, mode="advise", choice=choice, author="claude").id)
    for _ in api.follow(view.turns[-1].id):
        pass
    view = api.get(view.id)
    if turn := view.setback:
        return f"No second opinion on this plan. {turn.error.message if turn.error else turn.ending}"
    session = view.session
    findings = [f"- {it.id} {it.severity}: {it.title}. {it.body}" for it in session.findings]
    title = f"{wording.name(session.reviewer)}'s opinion of this plan (`negotiator open {view.id}`):"
    return "\n".join([title, session.messages[-1].body, *findings])
