import click

from ...core.base.text import count, one_line
from ...core.model.job import ProveJob
from ...core.present import proof_wording
from ...core.store.database import default_store
from ...core.turns import control
from ...core.usecases import proofs, queries, regression_tests, tool_files
from ...core.views import View
from .. import options, proof_report, report, terminal, waiting


@options.subcommand(
    "prove",
    """
    negotiator prove                       # does my fix work?
    negotiator prove --finding F1          # with its script and output
    negotiator prove --finding F1 --save   # keep it as a regression test
    """,
)
@options.session_id
@click.option("--finding", metavar="F1", help="Run only this finding's reproduction.")
@click.option("--save", is_flag=True, help="Put that reproduction's files into your work tree, and run nothing.")
@click.option("-y", "--yes", is_flag=True, help="With --save: don't ask, even about files that configure tools.")
@options.as_json
def command(id: str | None, finding: str | None, save: bool, yes: bool, as_json: bool) -> int:
    """Run the reproductions and the tests on your work as it is now.

    They run in a sandbox, on a throwaway copy. It calls no model, and costs no round.
    Exits with 0 if all pass, and else with 1.
    """
    if save and finding is None:
        raise click.UsageError("Name the reproduction to save, as in --finding F1.")
    view = options.session(id)
    if save and finding is not None:
        _save(view, finding, yes, as_json)
        return 0
    turn = proofs.prove(default_store(), view.id, finding)
    terminal.note(
        terminal.paint(f"Running on {proof_wording.what_prove_runs_on(view.session)}, in a sandbox.", bold=True)
    )
    waiting.show_progress(turn, control.follow(default_store(), turn.id))
    turn, view = control.get(default_store(), turn.id), queries.get(default_store(), view.id)
    assert isinstance(turn.job, ProveJob)
    if as_json:
        terminal.emit(view.proof_as_json(turn))
    else:
        terminal.say(*proof_report.of_a_run(view, turn.job), *(report.failed_turn(turn) if turn.ended_badly else []))
        if not (view.all_passed(turn) or turn.ended_badly):
            terminal.say(*proof_report.where_a_fix_must_be(view.session))
    return 0 if view.all_passed(turn) else terminal.FAILED


def _save(view: View, finding: str, yes: bool, as_json: bool) -> None:
    files = regression_tests.preview_save(default_store(), view.id, finding)
    warning = tool_files.tool_files_warning(files)
    if not as_json:
        terminal.say(*proof_report.files(files), "", proof_wording.SAVED_FILES_RUN_FREELY)
    if not (yes or as_json) and terminal.interactive():
        if warning:
            terminal.warn(warning)
        yes = click.confirm(f"Add {count(len(files), 'file')}?", default=warning is None, abort=True)
    view = regression_tests.save_reproduction(
        default_store(), view.id, finding, files, allow_tool_files=yes, author=options.author()
    )
    if as_json:
        terminal.emit(view.as_json() | {"saved": [file.path for file in files]})
    else:
        terminal.say(one_line(f"Saved {', '.join(file.path for file in files)}."))
