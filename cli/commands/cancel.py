from ...core import api
from .. import options, terminal


@options.subcommand("cancel", "negotiator cancel")
@options.session_id
@options.as_json
def command(id: str | None, as_json: bool) -> None:
    """Stop the running turn. It costs no round."""
    before = api.find(id)
    view = api.cancel(before.id)
    if as_json:
        terminal.emit(view.as_json())
    elif before.running and view.setback:
        terminal.say(f"Cancelled the turn in {view.id}. It cost no round.")
    else:
        terminal.say(f"No turn is running in {view.id}.")
