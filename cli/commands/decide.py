from pathlib import Path

import click

from ...core import api
from ...core.negotiation.session import Role
from .. import options, report, terminal


@options.subcommand(
    "decide",
    """
    negotiator decide --for proposer -m 'The gateway already deduplicates.'
    negotiator decide --for reviewer --finding F2 -m 'We have seen this in production.'
    """,
)
@options.session_id
@click.option(
    "--for",
    "winner",
    required=True,
    type=click.Choice(["proposer", "reviewer"], case_sensitive=False),
    help="The side.",
)
@click.option("--finding", metavar="F1", help="One disputed finding. Left out, it is all of them.")
@click.option("-m", "--message", metavar="WHY", help="Your reason.")
@click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the reason from a file. - is stdin.")
@options.as_json
def command(
    id: str | None, winner: Role, finding: str | None, message: str | None, file: Path | None, as_json: bool
) -> None:
    """Settle a deadlock, as a person.

    The ruling stands beside the transcript, and you can rule again. The session stays deadlocked.
    """
    view = api.decide(options.session(id).id, winner, options.message_text(message, file), finding)
    if as_json:
        terminal.emit(view.as_json())
        return
    session = view.session
    terminal.say(report.headline(session), *(report.title(session, finding) for finding in session.disputed))
