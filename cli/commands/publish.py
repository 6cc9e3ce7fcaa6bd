from pathlib import Path

import click

from ...core.errors import Refusal
from ...core.usecases import publish
from .. import options, terminal


@options.subcommand(
    "publish",
    """
    negotiator publish .tmp/consensus-plan-20260102-030405.md
    negotiator publish .tmp/issue-42-consensus.md --yes      # updates issue 42
    """,
)
@click.argument("plan", type=click.Path(path_type=Path, readable=False))
@click.option("--title", metavar="TEXT", help="A new issue's title, in place of the plan's heading.")
@click.option("--issue", type=click.IntRange(1), metavar="N", help="Replace the body of issue N.")
@click.option("--new", is_flag=True, help="Create an issue, even if the plan is named issue-N-….")
@click.option("-y", "--yes", is_flag=True, help="Approve it without being asked.")
@options.as_json
def command(plan: Path, title: str | None, issue: int | None, new: bool, yes: bool, as_json: bool) -> None:
    """Approve a plan, and make it a GitHub issue through gh."""
    options.at_most_one(issue=issue, new=new)
    prepared = publish.prepare_issue(plan, Path(), title, str(issue) if issue else None, new)
    if not (yes or terminal.is_approved(prepared.question)):
        raise Refusal("not_approved", "Nothing was published. To approve it, answer y, or pass --yes.")
    url = publish.publish(prepared)
    if as_json:
        terminal.emit({"url": url, "updated": prepared.number is not None})
    else:
        terminal.say(terminal.paint(url))
