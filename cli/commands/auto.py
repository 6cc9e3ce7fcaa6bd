from ...core import api
from .. import options, starting


@options.subcommand(
    "auto", "negotiator auto             # take over the session that awaits you\nnegotiator review --auto"
)
@options.session_id
@options.proposer
@options.max_parts
@options.attendance
@options.agent
def command(id: str | None, no_tui: bool, detach: bool, as_json: bool, choice: api.AgentChoice) -> int:
    """Let an agent fix or dispute findings until the session ends.

    It edits files in the work tree, and never commits. It stops at agreement, deadlock or the first failure;
    `negotiator cancel` stops it sooner. --model and --effort are the reviewer's. It exits as `review` does.
    """
    view = options.session(id, to_answer=True)
    api.require_editable(view.session)
    starting.announce_auto(view.session, view.session.choice, choice)
    return starting.attend(api.run_turn(view.id, choice, auto=True), no_tui, detach, as_json)
