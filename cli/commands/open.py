from ...core import api
from .. import options
from ..dashboard import open_dashboard


@options.subcommand("open", "negotiator open\nnegotiator open k3f")
@options.session_id
def command(id: str | None) -> None:
    """Open a session in the dashboard.

    A unique prefix of an ID is enough. Left out, it is the newest session of this work tree and branch.
    """
    target = api.find_any(id)
    options.name_open_review(id, target)
    open_dashboard(target)
