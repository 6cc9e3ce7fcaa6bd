from pathlib import Path

import click

from ...core.model.finding import Role
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import moves
from .. import options, report, terminal


@options.subcommand(
    "decide",
    """
    negotiator decide --finding F1 --for proposer -m 'The gateway already deduplicates.'
    negotiator decide --finding F3,F4 --for proposer --defer -m 'Real. Tracked in PAY-212.'
    negotiator decide --finding F2 --for reviewer -m 'We have seen this in production.'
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
@options.findings("--finding", help="The findings. At a deadlock, leave it out for all in dispute.")
@click.option("--defer", is_flag=True, help="The finding is real, and is left for later.")
@click.option("-m", "--message", metavar="WHY", help="Your reason.")
@click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the reason from a file. - is stdin.")
@options.as_json
def command(
    id: str | None,
    winner: Role,
    finding: list[str],
    defer: bool,
    message: str | None,
    file: Path | None,
    as_json: bool,
) -> None:
    """Overrule or defer a finding, or settle a deadlock.

    --for proposer waives the finding, in any round: it no longer blocks, and the verdict names it. --for reviewer takes
    that back. Only a person can rule. The session's status stays as it is.
    """
    view = options.session(id)
    reason = options.message_text(message, file)  # it may be typed on stdin, while the session moves on
    view = moves.decide(default_store(), view.id, winner, reason, *finding, defer=defer, seen=Seen.of(view.session))
    if as_json:
        terminal.emit(view.as_json())
        return
    session = view.session
    shown = [it for it in session.findings if it.state == "open" or it in map(session.finding, finding)]
    terminal.say(report.headline(session), *(report.title(session, it) for it in shown), *report.next_steps(view))
