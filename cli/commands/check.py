from pathlib import Path

import click

from ...core.base.text import one_line
from ...core.gate import checking
from ...core.store.database import default_store
from .. import options, report, terminal
from ..terminal import paint

_LISTED = 20


@options.subcommand(
    "check",
    """
    negotiator check && git push
    negotiator check --change --staged        # in a pre-commit hook
    negotiator check --commit HEAD --strict
    """,
)
@click.option("--change", is_flag=True, help="Ask only that each file's change was accepted, by any reviews.")
@click.option("--staged", is_flag=True, help="Judge what is staged, not the work tree.")
@click.option("--commit", metavar="REF", help="Judge a commit, not the work tree.")
@click.option("--base", metavar="REF", help="The review must cover all that is new since REF.")
@click.option("--strict", is_flag=True, help="Also fail on a skipped file, a warning, a rebase or a file left out.")
@options.as_json
def command(change: bool, staged: bool, commit: str | None, base: str | None, strict: bool, as_json: bool) -> int:
    """Exit with 0 only if this exact content was agreed.

    With --change, reviews of single commits or paths add up, and a clean rebase keeps the pass.

    A person's ruling for the proposer on every disputed finding counts too. Advice and plans never do.
    """
    options.at_most_one(staged=staged, commit=commit)
    index = options.hooks_index()
    judgement = checking.check(
        default_store(), Path(), staged=staged, index=index, commit=commit, base_ref=base, strict=strict, change=change
    )
    if as_json:
        terminal.emit(judgement.as_json())
    else:
        mark = paint("✓ Passed.", "green", bold=True) if judgement.passed else paint("✗ Failed.", "red", bold=True)
        changed = [f"  {one_line(path)}" for path in judgement.changed[:_LISTED]]
        if len(judgement.changed) > _LISTED:
            changed.append(f"  … and {len(judgement.changed) - _LISTED:,} more")
        flags = [paint(f"! {flag.message} ({flag.code})", "yellow") for flag in judgement.flags]
        flags += [paint(f"! {line}", "yellow") for line in judgement.unconfirmed]
        terminal.say(f"{mark} {paint(judgement.message)}", *changed, *flags, *report.skipped(judgement.skipped))
    return 0 if judgement.passed else terminal.FAILED
