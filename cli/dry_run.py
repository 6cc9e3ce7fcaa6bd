"""Printing what `negotiator review` would do, for `--dry-run`."""

from ..core.base.text import count, one_line, short_series, tokens
from ..core.present import source_wording, wording
from ..core.store.database import Store
from ..core.usecases import specs
from ..core.usecases.continuing import Plan
from ..core.usecases.estimate import Estimate, estimate
from . import report, terminal


def print_plan(store: Store, plan: Plan, as_json: bool, auto: bool) -> None:
    preview, choice = plan.work, plan.request.choice
    continued = plan.continued
    cost = estimate(store, plan)
    if as_json:
        continues = {"continues": continued.session_id if continued else None}
        terminal.say_json(preview.as_json() | continues | cost.as_json())
        return
    lines = [f"Would review {one_line(preview.describe(choice))}:"]
    if continued:
        lines = [f"Without --dry-run: {plan.announcement}", "Its whole change is:"]
    for file in preview.files:
        size = "binary" if file.additions is None else f"+{file.additions} −{file.deletions}"
        lines.append(f"  {file.status:<9}{size:>13}  {source_wording.file_name(file)}")
    if not preview.can_be_reviewed:
        lines.append("  There is nothing to review.")
    lines += report.skipped_files(preview.snapshot.skipped, limit=len(preview.snapshot.skipped))
    lines += report.warning_lines(preview.warnings)
    if proof_notice := preview.proof_notice(choice):
        lines.append(proof_notice)
    if cost.rule_files:
        lines.append(one_line(f"Review rules, from the base: {short_series(cost.rule_files, 10)}."))
    if plan.step.starts_a_session and (source := specs.suggested_source(store, preview)):
        lines.append(terminal.paint(one_line(wording.suggested_spec(source, "--spec")), "cyan"))
    if preview.can_be_reviewed or continued:
        lines += _cost_lines(cost, auto)
    terminal.say(*lines)


def _cost_lines(cost: Estimate, auto: bool) -> list[str]:
    if cost.refusal:
        return [terminal.paint(f"It would be refused. {cost.refusal.message}", "yellow")]
    lines = ["Estimate: 0 calls."]
    if cost.calls:
        lines = [
            f"Estimate: {count(cost.calls, 'call')}, with about {tokens(cost.input_tokens)} of input.",
            "An agent's own system prompt and its tool calls add more, and can multiply that.",
        ]
    if cost.token_budget:
        lines.append(f"The session has used {cost.used_tokens:,} of its budget of {cost.token_budget:,} tokens.")
    if auto:
        lines.append("That leaves out the turns that --auto goes on to take.")
    return lines
