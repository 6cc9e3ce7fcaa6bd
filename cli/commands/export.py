import click

from ...core import api
from .. import options, terminal


@options.subcommand(
    "export",
    """
    negotiator export | gh pr comment --body-file -
    negotiator export --format sarif > review.sarif
    """,
)
@options.session_id
@click.option(
    "--format",
    type=click.Choice(["markdown", "json", "sarif"], case_sensitive=False),
    default="markdown",
    help="Markdown for a pull request (the default), JSON, or SARIF 2.1.0.",
)
def command(id: str | None, format: str) -> None:
    """Print a session's record, for a pull request or a tool."""
    terminal.say(api.export(api.find(id), format))
