from ...core import api
from .. import options, planning, waiting


@options.subcommand("wait", "negotiator review --detach && make test && negotiator wait")
@options.session_id
@options.no_tui
@options.as_json
def command(id: str | None, no_tui: bool, as_json: bool) -> int:
    """Wait for the running turn, and print the result.

    It exits as `review` does. With no turn running, it reports at once.
    """
    if run := options.consensus_run(id):
        return planning.conclude(run, as_json)
    return waiting.conclude(api.find(id), as_json)
