from ...core.store.database import default_store
from ...core.usecases import queries
from ...core.views import ConsensusRun
from .. import consensus_runs, options, waiting


@options.subcommand("wait", "negotiator review --detach && make test && negotiator wait")
@options.session_id
@options.no_tui
@options.as_json
def command(id: str | None, no_tui: bool, as_json: bool) -> int:
    """Wait for the running turn, and print the result.

    It exits as `review` does. With no turn running, it reports at once.
    """
    target = queries.find_any(default_store(), id)
    options.name_open_review(id, target)
    if isinstance(target, ConsensusRun):
        return consensus_runs.conclude(target, as_json)
    return waiting.conclude(target, as_json)
