import shutil
from pathlib import Path

import click

from ...core.base.text import clip, one_line
from ...core.git import location
from ...core.present import source_wording
from ...core.store.database import default_store
from ...core.usecases import queries
from .. import options, report, terminal

_PAGE = 50
_SHORTEST_TOPIC, _LONGEST_TOPIC = 12, 60  # columns


@options.subcommand("list", "negotiator list\nnegotiator list --all --json")
@click.option("--all", "everywhere", is_flag=True, help="Every repository's sessions, from any folder.")
@click.option("--limit", type=click.IntRange(0, 10**9), metavar="N", help="At most N; 0 is all. (50, or all as JSON)")
@options.as_json
def command(everywhere: bool, limit: int | None, as_json: bool) -> None:
    """List sessions, with those that need you first."""
    root = None if everywhere else location.locate(Path()).root
    views, total = queries.listing(default_store(), root, _PAGE if limit is None and not as_json else limit)
    if as_json:
        terminal.emit([view.as_json() for view in views])
        return
    if not views:
        terminal.say("No sessions here yet. Start one with `negotiator review`, or see `negotiator list --all`.")
    subjects = [clip(one_line(source_wording.subject(view.session)), 40) for view in views]
    width = max(map(len, subjects), default=0)
    for view, subject in zip(views, subjects, strict=True):
        when = view.session.last_spoken_at.astimezone().strftime("%b %d %H:%M")
        turn = view.running or view.failed_turn
        turn_state = f" (turn {turn.state})" if turn else ""
        where = terminal.paint(f"  {one_line(view.session.repo_root)}", dim=True) if everywhere else ""
        row = f"{view.id}  {when}  {subject:<{width}}  {report.headline(view.session)}{turn_state}{where}"
        terminal.say(row + _topic_after(row, source_wording.topic(view.session)))
    if total > len(views):
        terminal.say(f"… and {total - len(views):,} more. --limit 0 lists all.")


def _topic_after(row: str, topic: str) -> str:
    """As much as fits in the terminal."""
    room = min(_LONGEST_TOPIC, shutil.get_terminal_size().columns - len(click.unstyle(row)) - 2)
    return terminal.paint(f"  {clip(one_line(topic), room)}", dim=True) if topic and room >= _SHORTEST_TOPIC else ""
