from ...core.store.database import default_store
from ...core.usecases import consensus, moves, queries
from ...core.views import ConsensusRun
from .. import options, terminal


@options.subcommand("cancel", "negotiator cancel")
@options.session_id
@options.as_json
def command(id: str | None, as_json: bool) -> None:
    """Stop the running turn. It costs no round.

    ID may also be that of a consensus run.
    """
    target = queries.find_to_cancel(default_store(), id)
    options.name_open_review(id, target)
    if isinstance(target, ConsensusRun):
        turn = consensus.cancel_consensus(default_store(), target.id).turn
        if as_json:
            terminal.emit({"id": turn.id, "state": turn.state})
        else:
            terminal.say(f"The consensus run {turn.id}: {turn.state}.")
        return
    view = moves.cancel(default_store(), target.id)
    if as_json:
        terminal.emit(view.as_json())
    elif target.running and view.failed_turn:
        terminal.say(f"Cancelled the turn in {view.id}. It cost no round.")
    elif target.running or target.has_a_side_job_running:
        terminal.say(f"Stopped what was running in {view.id}.")
    else:
        terminal.say(f"No turn is running in {view.id}.")
