from ...core.store.database import default_store
from ...core.usecases import export
from .. import options, report, terminal, waiting


@options.subcommand("show", "negotiator show\nnegotiator show k3f --json")
@options.session_id
@options.as_json
def command(id: str | None, as_json: bool) -> None:
    """Print a session, with all that was said."""
    view = options.session(id)
    if not view.session.accepted:  # there is nothing to compare the files with, so git need not load
        waiting.show(view, as_json, transcript=True)
    elif as_json:
        terminal.emit_encoded(export.export(default_store(), view, "json", masked=False))
    else:
        terminal.say(
            *report.session_text(view, transcript=True, standing=export.standing(default_store(), view)),
            *report.next_steps(view),
        )
