"""Printing what `negotiator review` would do, for `--dry-run`."""

from ..core.base.text import one_line
from ..core.present import source_wording
from ..core.store.database import Store
from ..core.usecases.continuing import Plan
from . import report, terminal


def print_plan(store: Store, plan: Plan, as_json: bool) -> None:
    preview, choice = plan.work, plan.request.choice
    continued = plan.continued
    if as_json:
        terminal.say_json(preview.as_json() | {"continues": continued.session_id if continued else None})
        return
    lines = [f"Would review {one_line(preview.describe(choice))}:"]
    if continued:
        lines = [f"Without --dry-run: {plan.announcement}", "Its whole change is:"]
    for file in preview.files:
        size = "binary" if file.additions is None else f"+{file.additions} −{file.deletions}"
        lines.append(f"  {file.status:<9}{size:>13}  {source_wording.file_name(file)}")
    if not preview.files:
        lines.append("  There is nothing to review.")
    lines += report.skipped_files(preview.snapshot.skipped, limit=len(preview.snapshot.skipped))
    lines += report.warning_lines(preview.warnings)
    if proof_notice := preview.proof_notice(choice):
        lines.append(proof_notice)
    terminal.say(*lines)
