from ...core import api
from ...core.consensus import runs
from ...core.demo import tour
from .. import options, planning, terminal, waiting
from ..dashboard import open_dashboard
from ..terminal import paint


@options.subcommand("demo", "negotiator demo\nnegotiator demo --no-tui    # plays through by itself")
@options.no_tui
def command(no_tui: bool) -> int:
    """Take a tour with a scripted reviewer. It needs no account.

    It uses a temporary repository and state folder, and leaves your own sessions alone.
    """
    with tour.staged() as view:
        if no_tui or not terminal.interactive():
            return _play(view)
        with tour.fixing_on_request(view):
            open_dashboard(api.run_turn(view.id))
    terminal.say("That was a scripted reviewer. For a real one: `negotiator setup`, then `negotiator review`.")
    return 0


def _play(view: api.View) -> int:
    terminal.say(paint("A demo with a scripted reviewer: no model is called.", bold=True), "")
    code = waiting.conclude(api.run_turn(view.id), as_json=False)
    for reply in tour.REPLIES:
        flags = (f"--{r.disposition} {r.finding}" + (f"={r.note!r}" if r.note else "") for r in reply.responses)
        terminal.say("", paint("$ negotiator reply " + " \\\n    ".join(flags), "cyan"), "")
        tour.make_fixes(view, reply.responses)
        api.reply(view.id, reply)
        code = waiting.conclude(api.run_turn(view.id), as_json=False)
    terminal.say("", paint("$ negotiator consensus bold.md critique.md reducer.md", "cyan"), "")
    run = tour.start_consensus()
    code = code or planning.conclude(run, as_json=False)
    terminal.say("", runs.get(run.turn.id).plan() or "")
    return code
