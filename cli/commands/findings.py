"""The commands that act on a session's findings."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...core.base.text import count, one_line
from ...core.store.database import Store
from .. import options, terminal
from ..terminal import paint

if TYPE_CHECKING:
    from ...core.model.finding import LineEdit, Role, Severity
    from ...core.views import View


@options.subcommand(
    "ask", "negotiator ask F1 'Which input makes this fail?'", "negotiator ask k3f F2 'Would a lock be enough?'"
)
@click.argument("words", nargs=-1, metavar="[ID] F1 QUESTION")
@click.option("--timeout", type=float, metavar="SECONDS", help="How long the answer may take (1800).")
@options.as_json
def ask_command(store: Store, words: tuple[str, ...], timeout: float | None, as_json: bool) -> int:
    """Ask a finding's reviewer a question.

    It costs one call and no round, and changes nothing. The answer stays in the finding's history.
    """
    from ...core.model import names
    from ...core.model.job import QuestionJob
    from ...core.usecases import queries, scheduling
    from .. import progress, report

    id, (finding, question) = options.split_leading_id(words, "a finding", "a question")
    view = options.find_session(store, id)
    turn = scheduling.ask(store, view.id, finding, question, author=options.author(), timeout=timeout)
    turn = progress.wait_for_job(store, turn, f"{turn.at_work}.")
    assert isinstance(turn.job, QuestionJob)
    if as_json:
        terminal.say_json(queries.get(store, view.id).question_as_json(turn))
    elif turn.state == "succeeded":
        heading = f"── {names.title(turn.job.reviewer)} on {turn.job.finding}"
        terminal.say(paint(one_line(heading), bold=True), paint(turn.job.answer or ""))
    else:
        terminal.say(*report.failed_turn(turn))
    return 0 if turn.state == "succeeded" else terminal.FAILED


@options.subcommand(
    "prove",
    "negotiator prove                       # does my fix work?",
    "negotiator prove --finding F1          # with its script and output",
    "negotiator prove --finding F1 --save   # keep it as a regression test",
)
@options.session_id
@click.option("--finding", metavar="F1", help="Run only this finding's reproduction.")
@click.option("--save", is_flag=True, help="Put that reproduction's files into your work tree, and run nothing.")
@click.option("-y", "--yes", is_flag=True, help="With --save: don't ask, even about files that configure tools.")
@options.as_json
def prove_command(store: Store, id: str | None, finding: str | None, save: bool, yes: bool, as_json: bool) -> int:
    """Run the reproductions and the tests on your work as it is now.

    They run in a sandbox, on a throwaway copy. It calls no model, and costs no round.
    Exits with 0 if all pass, and else with 1.
    """
    from ...core.present import proof_wording
    from ...core.usecases import proofs, queries
    from .. import progress, report

    if save:
        if finding is None:
            raise click.UsageError("Name the reproduction to save, as in --finding F1.")
        _save_reproduction(store, options.find_session(store, id), finding, yes, as_json)
        return 0

    view = options.find_session(store, id)
    turn = proofs.prove(store, view.id, finding)
    title = f"Running on {proof_wording.what_prove_runs_on(view.session)}, in a sandbox."
    turn = progress.wait_for_job(store, turn, title)
    view = queries.get(store, view.id)
    passed = view.all_passed(turn)
    if as_json:
        terminal.say_json(view.proof_as_json(turn))
    else:
        terminal.say(*report.proof_results(view, turn))
        if not (passed or turn.ended_badly):
            # The run may have failed because it can't see edits in the work tree, as in a review of a commit.
            advice = proof_wording.how_a_fix_gets_run(view.session)
            terminal.say(paint(advice, dim=True) if advice else "")
    return 0 if passed else terminal.FAILED


def _save_reproduction(store: Store, view: View, finding: str, yes: bool, as_json: bool) -> None:
    from ...core.present import proof_wording
    from ...core.usecases import fixes
    from .. import report

    files = fixes.preview_save(store, view.id, finding)
    if not as_json:
        for file in files:
            terminal.say(*report.file_text(file.path, file.content))
        terminal.say("", proof_wording.SAVED_FILES_RUN_FREELY)
    if not (yes or as_json) and terminal.interactive():
        warning = fixes.tool_files_warning(files)
        if warning:
            terminal.warn(warning)
        yes = click.confirm(f"Add {count(len(files), 'file')}?", default=warning is None, abort=True)
    view = fixes.save_reproduction(store, view.id, finding, files, allow_tool_files=yes, author=options.author())
    paths = [file.path for file in files]
    if as_json:
        terminal.say_json(view.as_json() | {"saved": paths})
    else:
        terminal.say(one_line(f"Saved {', '.join(paths)}."))


@options.subcommand("apply", "negotiator apply F1", "negotiator apply F1 --dry-run", "negotiator apply F1 --undo")
@click.argument("words", nargs=-1, metavar="[ID] F1")
@click.option("--undo", is_flag=True, help="Take an applied replacement out again.")
@click.option("--dry-run", is_flag=True, help="Show the edit, and make none.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask. It asks only on a terminal.")
@options.as_json
def apply_command(store: Store, words: tuple[str, ...], undo: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Put a finding's replacement into your files.

    It shows the edit first, and marks the finding fixed in your draft, which `negotiator review` sends.
    """
    from ...core.model.finding import canonical_id
    from ...core.rules.seen import Seen
    from ...core.usecases import fixes, personal
    from .. import report

    id, (finding,) = options.split_leading_id(words, "one finding")
    view = options.find_session(store, id)
    edit = fixes.preview_apply(store, view.id, finding, undo=undo)
    if not as_json:
        terminal.say(*_edit_as_diff(edit))
    if not dry_run:
        if not (yes or as_json) and terminal.interactive():
            click.confirm("Make this edit?", default=True, abort=True)
        seen = Seen.of(view.session)
        view = fixes.apply(store, view.id, finding, edit, undo=undo, author=options.author(), seen=seen)

    draft = personal.draft(store, view.id)
    if as_json:
        terminal.say_json(view.as_json_with(draft, edit))
    elif undo and not dry_run:
        terminal.say("", "Undone.")
    elif not dry_run:
        finding = canonical_id(finding)
        where = " to the plan in your draft" if draft and draft.plan else ""
        terminal.say(
            "",
            f"Applied{where}. {finding} is marked fixed in your draft.",
            report.how_to_send_draft(view),
            paint(f"Undo: negotiator apply {view.id} {finding} --undo", dim=True),
        )


def _edit_as_diff(edit: LineEdit) -> list[str]:
    from ...core.base import text
    from ...core.diff import highlights

    removed, added = highlights.mark_edit(edit.before, edit.after)
    return [
        paint(one_line(f"{edit.file or 'plan'}:{edit.line}"), "cyan"),
        *(paint(f"  {line}", dim=True) for line in text.without_line_ends(edit.above)),
        *(paint(f"- {line}", "red") for line in removed),
        *(paint(f"+ {line}", "green") for line in added),
        *(paint(f"  {line}", dim=True) for line in text.without_line_ends(edit.below)),
    ]


@options.subcommand(
    "decide",
    "negotiator decide --finding F1 --for proposer -m 'The gateway already deduplicates.'",
    "negotiator decide --finding F3,F4 --for proposer --defer -m 'Real. Tracked in PAY-212.'",
    "negotiator decide --finding F2 --for reviewer -m 'We have seen this in production.'",
)
@options.session_id
@click.option("--for", "winner", required=True, type=options.ROLE, help="The side.")
@options.finding_ids("--finding", "finding_ids", help="The findings. At a deadlock, leave it out for all in dispute.")
@click.option("--defer", is_flag=True, help="The finding is real, and is left for later.")
@click.option("-m", "--message", metavar="WHY", help="Your reason.")
@click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the reason from a file. - is stdin.")
@options.as_json
def decide_command(
    store: Store, id: str | None, winner: Role, finding_ids: list[str], defer: bool, as_json: bool, **reason_flags: Any
) -> None:
    """Overrule or defer a finding, or settle a deadlock.

    --for proposer waives the finding, in any round: it no longer blocks, and the verdict names it. --for reviewer takes
    that back. Only a person can rule. The session's status stays as it is.
    """
    from ...core.rules.seen import Seen
    from ...core.usecases import moves
    from .. import report

    view = options.find_session(store, id)
    seen = Seen.of(view.session)  # the session may move on while the reason is typed on stdin
    reason = options.read_message(**reason_flags)
    view = moves.decide(store, view.id, winner, reason, *finding_ids, defer=defer, seen=seen)
    if as_json:
        terminal.say_json(view.as_json())
        return
    session = view.session
    decided = [session.finding(finding_id) for finding_id in finding_ids]
    shown = [finding for finding in session.findings if finding.state == "open" or finding in decided]
    titles = [report.finding_title(session, finding) for finding in shown]
    terminal.say(report.headline(session), *titles, *report.next_steps(view))


@options.subcommand(
    "comment",
    "negotiator comment src/pay.py:42 -m 'This rounds before it sums.'",
    "negotiator comment plan:7 -m 'Say who is paged.' --severity minor",
)
@click.argument("words", nargs=-1, metavar="[ID] FILE:LINE")
@click.option("-m", "--message", metavar="TEXT", help="What is wrong. Its first line is the title.")
@click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the text from a file. - is stdin.")
@click.option(
    "--severity",
    type=click.Choice(["blocker", "major", "minor", "nit"], case_sensitive=False),
    default="major",
    help="A blocker, or a major (the default), blocks agreement.",
)
@options.as_json
def comment_command(
    store: Store, words: tuple[str, ...], message: str | None, file: Path | None, severity: Severity, as_json: bool
) -> None:
    """Raise a finding of your own, on a line.

    The line is one of the file as it was last reviewed. The proposer answers the finding, and the reviewer checks the
    fix. It can't withdraw it.
    """
    from ...core.rules.seen import Seen
    from ...core.usecases import moves
    from .. import report

    id, (place,) = options.split_leading_id(words, "FILE:LINE")
    name, _, line = place.rpartition(":")
    if not (name and line.isdecimal() and len(line) < 10):  # `int` raises on thousands of digits
        raise click.UsageError(f"{place!r} is not FILE:LINE. Give one line, as in src/app.py:12.")
    view = options.find_session(store, id)
    text = options.read_message(message, file)
    path = moves.file_named(view.session, name)
    seen = Seen.of(view.session)
    view = moves.comment(store, view.id, path, int(line), text, severity, author=options.author(), seen=seen)
    if as_json:
        terminal.say_json(view.as_json())
        return
    terminal.say(*report.finding_in_full(view.session, view.session.findings[-1]), "", report.headline(view.session))
    terminal.say(*report.next_steps(view))


COMMANDS = (ask_command, prove_command, apply_command, decide_command, comment_command)
