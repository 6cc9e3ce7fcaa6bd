from pathlib import Path

from ...core import api
from ...core.consensus import runs
from .. import options, terminal


@options.subcommand("cancel", "negotiator cancel")
@options.session_id
@options.as_json
def command(id: str | None, as_json: bool) -> None:
    """Stop the running turn. It costs no round.

    ID may also be that of a consensus run.
    """
    run = options.consensus_run(id) if id else runs.newest_running(Path())
    if run and (id or not _session_is_running()):
        turn = runs.cancel(run.turn.id).turn
        if as_json:
            terminal.emit({"id": turn.id, "state": turn.state})
        else:
            terminal.say(f"The consensus run {turn.id}: {turn.state}.")
        return
    before = api.find(id)
    view = api.cancel(before.id)
    if as_json:
        terminal.emit(view.as_json())
    elif before.running and view.setback:
        terminal.say(f"Cancelled the turn in {view.id}. It cost no round.")
    else:
        terminal.say(f"No turn is running in {view.id}.")


def _session_is_running() -> bool:
    try:
        return api.find(None).running is not None
    except api.Refusal:
        return False
