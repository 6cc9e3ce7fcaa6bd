from ...core import api
from ...demo import stage
from .. import consensus_runs, dashboard, options, report, terminal, waiting
from ..terminal import paint


@options.subcommand("demo", "negotiator demo\nnegotiator demo --no-tui    # plays through by itself")
@options.no_tui
def command(no_tui: bool) -> int:
    """Take a tour with a scripted reviewer. It needs no account.

    It uses a temporary repository and state folder, and leaves your own sessions alone.
    """
    with stage.staged() as view:
        if no_tui or not terminal.interactive():
            return _play(view)
        dashboard.prepare_terminal()
        from ...demo.dashboard import DemoApp

        with stage.fixing_on_request(view):
            DemoApp(api.run_turn(view.id)).run_to_end()
    terminal.say("That was a scripted reviewer. For a real one: `negotiator setup`, then `negotiator review`.")
    return 0


def _play(view: api.View) -> int:
    terminal.say(paint("A demo with a scripted reviewer: no model is called.", bold=True), "")
    code = _play_round(view.id)
    for reply in stage.REPLIES:
        terminal.say("", paint("$ negotiator reply " + " \\\n    ".join(map(_as_flag, reply.responses)), "cyan"), "")
        stage.make_fixes(view, reply.responses)
        api.reply(view.id, reply)
        code = _play_round(view.id)
    terminal.say("", paint("$ negotiator consensus bold.md critique.md reducer.md", "cyan"), "")
    run = stage.start_consensus()
    code = code or consensus_runs.conclude(run, as_json=False)
    terminal.say("", api.consensus_plan(api.get_consensus(run.id)) or "")
    return code


def _play_round(session_id: str) -> int:
    """It suggests no next command, since the session is gone when the demo ends."""
    view = waiting.wait(api.run_turn(session_id))
    terminal.say(*report.session_text(view))
    return waiting.exit_code(view)


def _as_flag(response: api.Response) -> str:
    note = f"={response.note!r}" if response.note else ""
    return f"--{response.disposition} {response.finding}{note}"
