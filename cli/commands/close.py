from ...core.store.database import default_store
from ...core.usecases import moves
from .. import options, report, terminal


@options.subcommand("close", "negotiator close k3f")
@options.session_id
@options.as_json
def command(id: str | None, as_json: bool) -> None:
    """End a session, and keep its record."""
    view = moves.close(default_store(), options.session(id).id)
    if as_json:
        terminal.emit(view.as_json())
    else:
        terminal.say(f"{view.id}: {report.headline(view.session)}")
