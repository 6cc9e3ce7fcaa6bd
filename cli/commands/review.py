from pathlib import Path
from typing import Any

import click

from ...core.base.text import one_line
from ...core.model.session import AgentChoice
from ...core.present import wording
from ...core.store.database import default_store
from ...core.usecases import scheduling, start
from ...core.usecases.start import Preview
from .. import options, report, starting, terminal


@options.subcommand(
    "review",
    """
    negotiator review                              # this branch, with uncommitted work
    negotiator review --staged src/api             # what is staged, in one folder
    negotiator review --commit HEAD
    negotiator review --range main..origin/retries # a colleague's branch
    negotiator review --pr 42
    negotiator review --base v2.1 --focus 'the migration'
    negotiator review --reviewer codex,claude      # a panel: both must approve
    negotiator review --prove --test pytest        # run the claims, in a sandbox
    negotiator review --plan docs/plan.md
    negotiator review --dry-run                    # what would be reviewed
    """,
)
@options.scope
@options.message
@click.option("--dry-run", is_flag=True, help="List what would be reviewed, and start nothing.")
@click.option("--auto", is_flag=True, help="Let an agent answer the findings. It edits files.")
@click.option("--fresh", is_flag=True, help="Don't tell the reviewer of earlier rulings on these files.")
@options.proposer
@options.proof
@options.max_parts
@options.attendance
@options.agent
def command(
    message: str | None,
    file: Path | None,
    focus: str | None,
    max_rounds: int | None,
    dry_run: bool,
    auto: bool,
    fresh: bool,
    no_tui: bool,
    detach: bool,
    as_json: bool,
    choice: AgentChoice,
    **scope: Any,
) -> int:
    """Start a negotiation on this branch, another change, or a plan.

    With PATHs, only those files and folders are reviewed.

    Exits with 0 if agreed, 10 if changes are requested, 11 if deadlocked, 1 if the turn failed, 2 if refused.
    """
    opening = options.message_text(message, file)
    preview = start.preview(default_store(), starting.scope(**scope), choice)
    if dry_run:
        _list(preview, choice, as_json)
        return 0
    if auto:
        scheduling.require_editable(preview.subject)
    starting.announce(preview, choice)
    if auto:
        starting.announce_auto(preview.subject, choice)
    view = start.start(
        default_store(),
        preview,
        opening,
        max_rounds=max_rounds,
        focus=focus,
        choice=choice,
        author=options.author(),
        fresh=fresh,
    )
    if remembered := wording.remembered(view.session):
        terminal.note(f"{remembered} `--fresh` leaves that out.")
    return starting.attend(
        scheduling.run_turn(default_store(), view.id, auto=auto, just_captured=True), no_tui, detach, as_json
    )


def _list(preview: Preview, choice: AgentChoice, as_json: bool) -> None:
    if as_json:
        terminal.emit(preview.as_json())
        return
    files = [report.file_line(file) for file in preview.files] or ["  There is nothing to review."]
    skipped = report.skipped(preview.snapshot.skipped, most=len(preview.snapshot.skipped))
    notes = [*starting.warnings(preview), *filter(None, [preview.proof_notice(choice)])]
    terminal.say(f"Would review {one_line(preview.describe(choice))}:", *files, *skipped, *notes)
