import click

from ...core.store.database import default_store
from ...core.usecases import moves
from .. import options, report, terminal


@options.subcommand("extend", "negotiator extend\nnegotiator extend k3f --rounds 2")
@options.session_id
@click.option("--rounds", type=int, default=1, metavar="N", help="How many more (1).")
@options.as_json
def command(id: str | None, rounds: int, as_json: bool) -> None:
    """Allow more rounds. A deadlock goes back to the proposer.

    Only a person can do this.
    """
    view = moves.extend(default_store(), options.session(id).id, rounds)
    if as_json:
        terminal.emit(view.as_json())
    else:
        terminal.say(f"{view.id} may now run to round {view.session.max_rounds}.", report.headline(view.session))
