from pathlib import Path

import click

from ...core.model.finding import SEVERITIES, Severity
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import comments
from .. import options, report, terminal


@options.subcommand(
    "comment",
    """
    negotiator comment src/pay.py:42 -m 'This rounds before it sums.'
    negotiator comment plan:7 -m 'Say who is paged.' --severity minor
    """,
)
@click.argument("words", nargs=-1, metavar="[ID] FILE:LINE")
@click.option("-m", "--message", metavar="TEXT", help="What is wrong. Its first line is the title.")
@click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the text from a file. - is stdin.")
@click.option(
    "--severity",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    default="major",
    help="A blocker, or a major (the default), blocks agreement.",
)
@options.as_json
def command(words: tuple[str, ...], message: str | None, file: Path | None, severity: Severity, as_json: bool) -> None:
    """Raise a finding of your own, on a line.

    The line is one of the file as it was last reviewed. The proposer answers the finding, and the reviewer checks the
    fix. It can't withdraw it.
    """
    id, (place,) = options.id_and(words, "FILE:LINE")
    name, _, number = place.rpartition(":")
    if not (name and number.isdecimal() and len(number) < 10):  # `int` raises on thousands of digits
        raise click.UsageError(f"{place!r} is not FILE:LINE. Give one line, as in src/app.py:12.")
    view, text = options.session(id), options.message_text(message, file)
    path, seen = comments.file_named(view.session, name), Seen.of(view.session)
    view = comments.comment(
        default_store(), view.id, path, int(number), text, severity, author=options.author(), seen=seen
    )
    if as_json:
        terminal.emit(view.as_json())
        return
    session = view.session
    terminal.say(*report.finding_in_full(session, session.findings[-1]), "", report.headline(session))
    terminal.say(*report.next_steps(view))
