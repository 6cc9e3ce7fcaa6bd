"""What `review` and `consult` have in common."""

from pathlib import Path
from typing import Any

from ..core import api
from ..core.negotiation import wording
from ..core.text import one_line
from . import options, report, terminal, waiting
from .dashboard import open_dashboard


def scope(
    base: str | None, uncommitted: bool, whole_tree: bool, plan: Path | None, exclude: tuple[str, ...]
) -> api.Scope:
    options.at_most_one(base=base, uncommitted=uncommitted, whole_tree=whole_tree, plan=plan)
    text, file = options.plan_source(plan)
    extent: Any = "uncommitted" if uncommitted else "whole_tree" if whole_tree else "branch"
    return api.Scope(Path(), base, extent, text, file, list(exclude))


def announce(found: api.Preview, choice: api.AgentChoice) -> None:
    """Before anything is spent."""
    api.require_content(found)
    for waiting_id in api.awaiting_answer(Path()):
        text = f"Session {waiting_id} on this branch awaits your reply (`negotiator reply {waiting_id}`)."
        terminal.note(terminal.paint(f"{text} Starting another.", "yellow"))
    terminal.note(f"Reviewing {one_line(found.describe(choice))}.", *report.skipped(found.snapshot.skipped))


def announce_auto(root: str) -> None:
    api.require_proposer()
    terminal.note(terminal.paint(f"{wording.auto_notice(root)} `negotiator cancel` stops it.", "yellow"))


def attend(view: api.View, no_tui: bool, detach: bool, as_json: bool) -> int:
    """Stay with a session whose turn has been started: in the dashboard, in plain text, or not at all."""
    if no_tui or detach or as_json or not terminal.interactive():
        return waiting.conclude(view, as_json, detach)
    open_dashboard(view)
    return waiting.exit_code(api.get(view.id))
