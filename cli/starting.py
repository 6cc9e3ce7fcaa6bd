"""What `review` and `consult` have in common."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.base.text import one_line
from ..core.model.session import AgentChoice
from ..core.model.source import Subject
from ..core.present import wording
from ..core.store.database import default_store
from ..core.usecases import proofs, queries, scheduling, start
from ..core.usecases.scope import Scope
from ..core.usecases.start import Preview
from ..core.views import View
from . import options, report, terminal, waiting
from .dashboard import open_dashboard


def scope(
    base: str | None,
    uncommitted: bool,
    whole_tree: bool,
    plan: Path | None,
    exclude: tuple[str, ...],
    paths: tuple[str, ...],
    **source: Any,
) -> Scope:
    options.at_most_one(base=base, uncommitted=uncommitted, whole_tree=whole_tree, plan=plan)
    text, file = options.plan_source(plan)
    branch = Scope(base_ref=base, plan=text, plan_file=file, exclude=list(exclude), paths=list(paths))
    branch = replace(branch, index=options.hooks_index(), **source)
    if uncommitted:
        return replace(branch, extent="uncommitted")
    return replace(branch, extent="whole_tree") if whole_tree else branch


def announce(preview: Preview, choice: AgentChoice) -> None:
    """Before anything is spent."""
    start.require_content(preview)
    proof = preview.proof_notice(choice)
    for waiting_id in queries.awaiting_answer(default_store(), Path()):
        text = f"Session {waiting_id} on this branch awaits your reply (`negotiator open {waiting_id}`)."
        terminal.note(terminal.paint(f"{text} Starting another.", "yellow"))
    terminal.note(f"Reviewing {one_line(preview.describe(choice))}.", *report.skipped(preview.snapshot.skipped))
    if lines := [*warnings(preview), *filter(None, [proof])]:
        terminal.note(*lines)


def announce_proof(view: View, flags: AgentChoice) -> None:
    """For a later round's command. What can't be proved is refused here, before anything is posted."""
    if notice := proofs.round_proof_notice(view.session, flags):
        terminal.note(notice)


def warnings(preview: Preview) -> list[str]:
    return [terminal.paint(f"! {one_line(text)}", "yellow") for text in preview.warnings]


def announce_auto(subject: Subject, *choices: AgentChoice) -> None:
    notice = wording.auto_notice(
        subject.repo_root, scheduling.require_proposer(*choices).name, subject.source == "staged"
    )
    terminal.note(terminal.paint(f"{notice} `negotiator cancel` stops it.", "yellow"))


def attend(view: View, no_tui: bool, detach: bool, as_json: bool) -> int:
    """Stay with a session whose turn has been started: in the dashboard, in plain text, or not at all."""
    if no_tui or detach or as_json or not terminal.interactive():
        return waiting.conclude(view, as_json, detach)
    open_dashboard(view)
    return waiting.exit_code(queries.get(default_store(), view.id))
