from ...core.store.database import default_store
from ...core.usecases import queries
from .. import options
from ..dashboard import open_dashboard


@options.subcommand("open", "negotiator open\nnegotiator open k3f")
@options.session_id
def command(id: str | None) -> None:
    """Open a session in the dashboard.

    A unique prefix of an ID is enough. Left out, it is the newest session of this work tree and branch.
    """
    target = queries.find_any(default_store(), id)
    options.name_open_review(id, target)
    open_dashboard(target)
