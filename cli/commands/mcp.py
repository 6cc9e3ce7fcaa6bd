import click

from ...core.model.finding import Role
from .. import options


@options.subcommand(
    "mcp",
    """
    claude mcp add --scope user negotiator -- negotiator mcp
    codex mcp add negotiator -- negotiator mcp --role reviewer
    """,
)
@click.option(
    "--role",
    type=click.Choice(["proposer", "reviewer"], case_sensitive=False),
    default="proposer",
    help="The one side that this server may post for (proposer).",
)
def command(role: Role) -> None:
    """Serve the MCP tools on stdio, for an agent."""
    from ...mcp_server.server import serve  # the SDK takes a second or two to import

    serve(role)
