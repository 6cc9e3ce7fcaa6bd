from ...core.model.session import AgentChoice
from ...core.store.database import default_store
from ...core.usecases import scheduling
from .. import options, starting, terminal, waiting


@options.subcommand(
    "turn",
    """
    negotiator turn                      # again, after a failure
    negotiator turn --reviewer claude    # give it to another agent, or to fewer of a panel
    """,
)
@options.session_id
@options.proof
@options.max_parts
@options.attendance
@options.agent
def command(id: str | None, no_tui: bool, detach: bool, as_json: bool, choice: AgentChoice) -> int:
    """Run the reviewer's turn, or join the running one.

    Exits with 0 whenever the reviewer posted, whatever its verdict.
    """
    view = options.session(id)
    starting.announce_proof(view, choice)
    view = scheduling.run_turn(default_store(), view.id, choice)
    code = waiting.conclude(view, as_json, detach)
    return code if code == terminal.FAILED else 0
