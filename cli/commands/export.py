import click

from ...core.store.database import default_store
from ...core.usecases import export
from .. import options, terminal


@options.subcommand(
    "export",
    """
    negotiator export --fit | gh pr comment --body-file -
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
@click.option("--fit", is_flag=True, help="Keep Markdown within a GitHub comment's limit, and say what is left out.")
def command(id: str | None, format: str, fit: bool) -> None:
    """Print a session's record, for a pull request or a tool.

    Secrets are masked.
    """
    text = export.export(default_store(), options.session(id), format, fit=fit, warn=terminal.warn)
    if format == "markdown":
        terminal.say_markdown(text)
    else:
        terminal.emit_encoded(text)
