import click

from ...core.base.text import one_line
from ...core.model.session import AgentChoice
from ...core.store.database import default_store
from ...core.usecases import personal, queries, scheduling
from ...core.views import View
from .. import options, report, starting, terminal, waiting
from ..dashboard import open_dashboard


@options.subcommand(
    "auto",
    """
    negotiator auto             # take over the session that awaits you
    negotiator auto --only F1,F3 -m 'Keep the public signature.'
    negotiator review --auto
    """,
)
@options.session_id
@options.findings("--only", help="Work on these findings, leave the answers in your draft, and stop.")
@click.option("-m", "--message", metavar="INSTRUCTION", help="With --only: how you want it done.")
@options.proposer
@options.proof
@options.max_parts
@options.attendance
@options.agent
def command(
    id: str | None,
    only: list[str],
    message: str | None,
    no_tui: bool,
    detach: bool,
    as_json: bool,
    choice: AgentChoice,
) -> int:
    """Let an agent fix or dispute findings until the session ends.

    It edits files in the work tree, and never commits. It stops at agreement, deadlock or the first failure;
    `negotiator cancel` stops it sooner. --model and --effort are the reviewer's. It exits as `review` does, or with
    --only, with 0 once the answers are in your draft.
    """
    if message is not None and not only:
        raise click.UsageError("An instruction goes with chosen findings. Name them, as in --only F1,F3.")
    view = options.session(id, to_answer=True)
    scheduling.require_editable(view.session)
    if not only:
        starting.announce_proof(view, choice)
        starting.announce_auto(view.session, view.session.choice, choice)
        return starting.attend(
            scheduling.run_turn(default_store(), view.id, choice, auto=True), no_tui, detach, as_json
        )
    view = scheduling.hand(default_store(), view.id, only, message or "", choice, author=options.author())
    starting.announce_auto(view.session, view.session.choice, choice)
    if detach:
        return waiting.conclude(view, as_json, detach)
    if no_tui or as_json or not terminal.interactive():
        view = waiting.wait(view)
        _show_the_draft(view, as_json)
    else:
        open_dashboard(view)
        view = queries.get(default_store(), view.id)
    if view.running:
        return terminal.INTERRUPTED
    return terminal.FAILED if view.turn and view.turn.ended_badly else 0


def _show_the_draft(view: View, as_json: bool) -> None:
    draft, turn = personal.draft(default_store(), view.id), view.turn
    if as_json:
        terminal.emit(view.as_json_with(draft))
    elif turn and turn.ended_badly:
        terminal.say(*report.failed_turn(turn), *report.next_steps(view))
    else:
        answers = draft.responses.values() if draft else []
        lines = [
            terminal.paint(one_line(f"{it.finding} {it.disposition}: {it.note}".removesuffix(": "))) for it in answers
        ]
        terminal.say(terminal.paint("In your draft, and not sent", bold=True), *lines, "", report.send_the_draft(view))
