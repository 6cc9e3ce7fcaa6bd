from ...core import api
from .. import options, waiting


@options.subcommand("show", "negotiator show\nnegotiator show k3f --json")
@options.session_id
@options.as_json
def command(id: str | None, as_json: bool) -> None:
    """Print a session, with all that was said."""
    waiting.show(api.find(id), as_json, transcript=True)
