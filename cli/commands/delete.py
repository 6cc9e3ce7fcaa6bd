import click

from ...core.base.text import one_line
from ...core.present import source_wording, wording
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import moves
from .. import options, terminal


@options.subcommand("delete", "negotiator delete k3f")
@options.session_id
@click.option("-y", "--yes", is_flag=True, help="Don't ask. It asks only on a terminal, when no ID is given.")
@options.as_json
def command(id: str | None, yes: bool, as_json: bool) -> None:
    """Remove a session and its record for good.

    Only a person can delete one that has an open blocking finding.
    """
    view = options.session(id)
    seen = None
    if id is None and not yes and not as_json and terminal.interactive():
        about = one_line(f"{source_wording.subject(view.session)}; {wording.headline(view.session)}")
        click.confirm(f"Delete {view.id} ({about})?", abort=True)
        seen = Seen.of(view.session)
    moves.delete(default_store(), view.id, seen)
    if as_json:
        terminal.emit({"session_id": view.id, "deleted": True})
    else:
        terminal.say(f"Deleted {view.id}.")
