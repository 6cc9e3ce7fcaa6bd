import click

from ...core.base.text import one_line
from ...core.model import names
from ...core.model.job import QuestionJob
from ...core.model.turn import Turn
from ...core.present import wording
from ...core.store.database import default_store
from ...core.turns import control
from ...core.usecases import queries, questions
from .. import options, report, terminal, waiting


@options.subcommand(
    "ask", "negotiator ask F1 'Which input makes this fail?'\nnegotiator ask k3f F2 'Would a lock be enough?'"
)
@click.argument("words", nargs=-1, metavar="[ID] F1 QUESTION")
@click.option("--timeout", type=float, metavar="SECONDS", help="How long the answer may take (1800).")
@options.as_json
def command(words: tuple[str, ...], timeout: float | None, as_json: bool) -> int:
    """Ask a finding's reviewer a question.

    It costs one call and no round, and changes nothing. The answer stays in the finding's history.
    """
    id, (finding, question) = options.id_and(words, "a finding", "a question")
    view = options.session(id)
    turn = questions.ask(default_store(), view.id, finding, question, author=options.author(), timeout=timeout)
    terminal.note(terminal.paint(one_line(f"{wording.at_work(turn.agents, turn.role)}."), bold=True))
    waiting.show_progress(turn, control.follow(default_store(), turn.id))
    turn = control.get(default_store(), turn.id)
    if as_json:
        terminal.emit(queries.get(default_store(), view.id).question_as_json(turn))
    else:
        terminal.say(*_outcome(turn))
    return 0 if turn.state == "succeeded" else terminal.FAILED


def _outcome(turn: Turn) -> list[str]:
    if isinstance(turn.job, QuestionJob) and turn.state == "succeeded":
        heading = f"── {names.of(turn.job.reviewer)} on {turn.job.finding}"
        return [terminal.paint(one_line(heading), bold=True), terminal.paint(turn.job.answer or "")]
    return report.failed_turn(turn)
