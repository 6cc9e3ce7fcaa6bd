"""What `review` and `consult` have in common."""

from pathlib import Path
from typing import Any

from ..core import agents, api
from ..core.negotiation import wording
from ..core.text import count, one_line
from . import options, report, terminal, waiting
from .dashboard import open_dashboard


def scope(
    base: str | None, uncommitted: bool, whole_tree: bool, plan: Path | None, exclude: tuple[str, ...]
) -> api.Scope:
    options.at_most_one(base=base, uncommitted=uncommitted, whole_tree=whole_tree, plan=plan)
    text, file = options.plan_source(plan)
    extent: Any = "uncommitted" if uncommitted else "whole_tree" if whole_tree else "branch"
    return api.Scope(Path(), base, extent, text, file, list(exclude))


def describe(found: api.Preview, choice: api.AgentChoice) -> str:
    subject, size = found.subject, found.snapshot.whole
    chosen = api.settings(choice)
    reviewer = wording.name(agents.choose(chosen.reviewer)) + (f" ({chosen.model})" if chosen.model else "")
    if subject.kind == "plan":
        what = f"{subject.plan_path or 'a plan'} ({count(size.additions, 'line')})"
    else:
        commit = "" if subject.base_ref in wording.EMPTY_TREES else f" at {(found.snapshot.base_commit or '')[:8]}"
        against = wording.base(subject.base_ref) + commit
        what = f"{subject.branch or 'detached HEAD'} against {against} ({wording.size(size)})"
    return one_line(f"{what}, with {reviewer}")


def announce(found: api.Preview, choice: api.AgentChoice) -> None:
    """Before anything is spent."""
    api.require_content(found)
    for waiting_id in api.awaiting_answer(Path()):
        text = f"Session {waiting_id} on this branch awaits your reply (`negotiator reply {waiting_id}`)."
        terminal.note(terminal.paint(f"{text} Starting another.", "yellow"))
    terminal.note(f"Reviewing {describe(found, choice)}.", *report.skipped(found.snapshot.skipped))


def announce_auto(root: str) -> None:
    api.require_proposer()
    terminal.note(terminal.paint(f"{wording.auto_notice(root)} `negotiator cancel` stops it.", "yellow"))


def attend(view: api.View, no_tui: bool, detach: bool, as_json: bool) -> int:
    """Stay with a session whose turn has been started: in the dashboard, in plain text, or not at all."""
    if no_tui or detach or as_json or not terminal.interactive():
        return waiting.conclude(view, as_json, detach)
    open_dashboard(view)
    return waiting.exit_code(api.get(view.id))
