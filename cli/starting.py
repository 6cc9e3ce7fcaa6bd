"""What `review` and `consult` have in common."""

from dataclasses import replace
from pathlib import Path

from ..core import api
from ..core.base.text import one_line
from ..core.negotiation import wording
from . import options, report, terminal, waiting
from .dashboard import open_dashboard


def scope(
    base: str | None, uncommitted: bool, whole_tree: bool, plan: Path | None, exclude: tuple[str, ...]
) -> api.Scope:
    options.at_most_one(base=base, uncommitted=uncommitted, whole_tree=whole_tree, plan=plan)
    text, file = options.plan_source(plan)
    branch = api.Scope(base_ref=base, plan=text, plan_file=file, exclude=list(exclude))
    if uncommitted:
        return replace(branch, extent="uncommitted")
    return replace(branch, extent="whole_tree") if whole_tree else branch


def announce(preview: api.Preview, choice: api.AgentChoice) -> None:
    """Before anything is spent."""
    api.require_content(preview)
    for waiting_id in api.awaiting_answer(Path()):
        text = f"Session {waiting_id} on this branch awaits your reply (`negotiator open {waiting_id}`)."
        terminal.note(terminal.paint(f"{text} Starting another.", "yellow"))
    terminal.note(f"Reviewing {one_line(preview.describe(choice))}.", *report.skipped(preview.snapshot.skipped))
    if lines := shortfall(preview):
        terminal.note(*lines)


def shortfall(preview: api.Preview) -> list[str]:
    return [terminal.paint(f"! {preview.shortfall}", "yellow")] if preview.shortfall else []


def announce_auto(root: str, *choices: api.AgentChoice) -> None:
    proposer = api.require_proposer(*choices)
    terminal.note(terminal.paint(f"{wording.auto_notice(root, proposer.name)} `negotiator cancel` stops it.", "yellow"))


def attend(view: api.View, no_tui: bool, detach: bool, as_json: bool) -> int:
    """Stay with a session whose turn has been started: in the dashboard, in plain text, or not at all."""
    if no_tui or detach or as_json or not terminal.interactive():
        return waiting.conclude(view, as_json, detach)
    open_dashboard(view)
    return waiting.exit_code(api.get(view.id))
