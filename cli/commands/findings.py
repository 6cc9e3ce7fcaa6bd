"""The commands that act on a session's findings."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...core.base.text import count, one_line
from ...core.store.database import Store
from .. import options, terminal
from ..terminal import paint

if TYPE_CHECKING:
    from ...core.model.finding import LineEdit, Role, Severity


@options.subcommand(
    "ask",
    "negotiator ask F1 'Which input makes this fail?'",
    "negotiator ask k3f F2 'Would a lock be enough?'",
    "negotiator ask src/pay.py:42 'Who calls this?'",
)
@click.argument("words", nargs=-1, metavar="[ID] F1|FILE:LINE QUESTION")
@click.option("--timeout", type=float, metavar="SECONDS", help="How long the answer may take. Default: 1800.")
@options.as_json
def ask_command(store: Store, words: tuple[str, ...], timeout: float | None, as_json: bool) -> int:
    """Ask the reviewer about a finding, or about any line.

    It costs one call and no round, and changes nothing. `negotiator show` has the answer.
    """
    from ...core.model import names
    from ...core.model.job import QuestionJob
    from ...core.usecases import queries, questions
    from .. import progress, report

    id, (about, question) = options.split_leading_id(words, "a finding or FILE:LINE", "a question")
    view = options.find_session(store, id)
    turn = questions.ask(store, view.id, about, question, author=options.author(), timeout=timeout)
    turn = progress.wait_for_job(store, turn, f"{turn.at_work}.")
    assert isinstance(turn.job, QuestionJob)
    if as_json:
        terminal.say_json(queries.get(store, view.id).question_as_json(turn))
    elif turn.state == "succeeded":
        heading = f"── {names.title(turn.job.reviewer)} on {turn.job.about}"
        line = [paint(one_line(f"│ {turn.job.place.cited_line}"), dim=True)] if turn.job.place else []
        terminal.say(paint(one_line(heading), bold=True), *line, paint(turn.job.answer or ""))
    else:
        terminal.say(*report.failed_turn(turn))
    return 0 if turn.state == "succeeded" else terminal.FAILED


@options.subcommand(
    "prove",
    "negotiator prove                       # does my fix work?",
    "negotiator prove --finding F1,F3       # with their scripts and output",
    "negotiator prove --finding F1 --save   # keep it as a regression test",
)
@options.session_id
@options.finding_ids("--finding", "finding_ids", help="Run only these findings' reproductions.")
@click.option("--save", is_flag=True, help="Put their files into your work tree, and run nothing.")
@click.option("-y", "--yes", is_flag=True, help="With --save: don't ask, even about files that configure tools.")
@options.as_json
def prove_command(store: Store, id: str | None, finding_ids: list[str], save: bool, yes: bool, as_json: bool) -> int:
    """Run the reproductions and the tests on your work as it is now.

    They run in a sandbox, on a throwaway copy. It calls no model, and costs no round.
    Exits with 0 if all pass, and else with 1. A minor finding or a nit counts only if you name it.
    """
    from ...core.present import proof_wording
    from ...core.usecases import proofs, queries
    from .. import progress, report

    if save:
        if not finding_ids:
            raise click.UsageError("Name the reproduction to save, as in --finding F1.")
        _save_reproductions(store, options.find_session(store, id).id, finding_ids, yes, as_json)
        return 0

    view = options.find_session(store, id)
    turn = proofs.prove(store, view.id, *finding_ids)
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


def _save_reproductions(store: Store, session_id: str, finding_ids: list[str], yes: bool, as_json: bool) -> None:
    from ...core.model.finding import canonical_id
    from ...core.usecases import fixes, queries

    ids = list(dict.fromkeys(map(canonical_id, finding_ids)))
    for id in ids[1:]:
        fixes.preview_save(store, session_id, id)  # refuse a later one before the first is saved
    paths = [path for id in ids for path in _save_reproduction(store, session_id, id, yes, as_json)]
    if as_json:
        terminal.say_json(queries.get(store, session_id).as_json() | {"saved": paths})


def _save_reproduction(store: Store, session_id: str, finding: str, yes: bool, as_json: bool) -> list[str]:
    """Show a reproduction's files, ask, and save them. Return their paths."""
    from ...core.present import proof_wording
    from ...core.usecases import fixes
    from .. import report

    files = fixes.preview_save(store, session_id, finding)
    if not as_json:
        for file in files:
            terminal.say(*report.file_text(file.path, file.content))
        terminal.say("", proof_wording.SAVED_FILES_RUN_FREELY)
    if not (yes or as_json) and terminal.interactive():
        warning = fixes.tool_files_warning(files)
        if warning:
            terminal.warn(warning)
        yes = click.confirm(f"Add {count(len(files), 'file')}?", default=warning is None, abort=True)
    fixes.save_reproduction(store, session_id, finding, files, allow_tool_files=yes, author=options.author())
    paths = [file.path for file in files]
    if not as_json:
        terminal.say(one_line(f"Saved {', '.join(paths)}."))
    return paths


@options.subcommand("apply", "negotiator apply F1", "negotiator apply F1 --dry-run", "negotiator apply F1 --undo")
@click.argument("words", nargs=-1, metavar="[ID] F1")
@click.option("--undo", is_flag=True, help="Undo a replacement that was applied.")
@click.option("--dry-run", is_flag=True, help="Show the edit, and make none.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask for confirmation.")
@options.as_json
def apply_command(store: Store, words: tuple[str, ...], undo: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Put a finding's replacement into your files.

    It shows the edit first, and marks the finding fixed in your draft, which `negotiator review` sends.
    """
    from ...core.model.finding import canonical_id
    from ...core.present import proof_wording
    from ...core.rules import guards
    from ...core.rules.seen import Seen
    from ...core.usecases import fixes, personal
    from .. import report

    id, (finding,) = options.split_leading_id(words, "one finding")
    view = options.find_session(store, id)
    edit = fixes.preview_apply(store, view.id, finding, undo=undo)
    if not as_json:
        terminal.say(*_edit_as_diff(edit))
    warning = None
    if not undo:
        warning = proof_wording.replacement_warning(view.session, guards.require_finding(view.session, finding))
    if warning:
        terminal.warn(warning)
    if not dry_run:
        if not (yes or as_json) and terminal.interactive():
            click.confirm("Make this edit?", default=warning is None, abort=True)
        seen = Seen.of(view.session)
        view = fixes.apply(store, view.id, finding, edit, undo=undo, author=options.author(), seen=seen)

    draft = personal.draft(store, view.id)
    if as_json:
        terminal.say_json(view.as_json_with(draft, edit))
    elif undo and not dry_run:
        terminal.say("", "Undone.")
    elif not dry_run:
        finding = canonical_id(finding)
        applied = "Applied and staged" if view.session.source.kind == "staged" else "Applied"
        where = " to the plan in your draft" if draft and draft.plan else ""
        terminal.say(
            "",
            f"{applied}{where}. {finding} is marked fixed in your draft.",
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
    "negotiator decide F1 --overrule -m 'The gateway already deduplicates.'",
    "negotiator decide F3 F4 --defer -m 'Real. Tracked in PAY-212.'",
    "negotiator decide F6 --defer        # F6 doesn't block, so it needs no reason",
    "negotiator decide F2 --uphold -m 'We have seen this in production.'",
)
@options.session_id
@click.argument("named", nargs=-1, metavar="[F1]...")
@click.option("--overrule", is_flag=True, help="The findings are wrong, or acceptable.")
@click.option("--defer", is_flag=True, help="They are real, and are left for later.")
@click.option("--uphold", is_flag=True, help="They stand. This undoes an earlier --overrule or --defer.")
@click.option("-m", "--message", metavar="WHY", help="Your reason. A blocking finding needs one.")
@click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the reason from a file. - is stdin.")
@click.option("--for", "side", type=options.ROLE, hidden=True)  # scripts still use this, and --finding
@options.finding_ids("--finding", "finding_ids", hidden=True)
@options.as_json
def decide_command(
    store: Store, id: str | None, named: tuple[str, ...], finding_ids: list[str], as_json: bool, **flags: Any
) -> None:
    """Overrule or defer findings, or settle a deadlock.

    A finding that is overruled or deferred no longer blocks, and the verdict names it. At a deadlock, name no finding
    to decide all that are in dispute. Only a person can do this. The session's status stays as it is.
    """
    from ...core.rules.seen import Seen
    from ...core.usecases import moves
    from .. import report

    winner = _winner(flags["side"], flags["overrule"], flags["defer"], flags["uphold"])
    if id is not None and _names_findings(store, id, prefer_session=bool(flags["side"] or finding_ids)):
        named = (id, *named)
        id = None
    finding_ids = options.split_finding_ids(*named) + finding_ids
    view = options.find_session(store, id)
    seen = Seen.of(view.session)  # the session may move on while the reason is typed on stdin
    reason = options.read_message(flags["message"], flags["file"])
    view = moves.decide(store, view.id, winner, reason, *finding_ids, defer=flags["defer"], seen=seen)
    if as_json:
        terminal.say_json(view.as_json())
        return
    session = view.session
    decided = [session.finding(finding_id) for finding_id in finding_ids]
    shown = [finding for finding in session.findings if finding.state == "open" or finding in decided]
    titles = [report.finding_title(session, finding) for finding in shown]
    terminal.say(report.headline(session), *titles, *report.next_steps(view))


def _winner(side: Role | None, overrule: bool, defer: bool, uphold: bool) -> Role:
    """Return the side that the flags of `decide` favour, or refuse flags that contradict each other."""
    options.require_at_most_one(overrule=overrule, defer=defer, uphold=uphold)
    if not (overrule or defer or uphold):
        if side is None:
            raise click.UsageError("Say what to do: --overrule, --defer or --uphold.")
        return side
    winner: Role = "reviewer" if uphold else "proposer"
    if side not in (None, winner):
        raise click.UsageError(f"--for {side} says the opposite of the other flag. Leave --for out.")
    return winner


def _names_findings(store: Store, word: str, prefer_session: bool) -> bool:
    """Tell whether the first argument of `decide` names findings. A session's id can start with `f3` too."""
    from ...core.usecases import queries

    if not re.fullmatch(r"[Ff]\d+([, ].*)?", word):
        return False
    session_ids = queries.ids_with_prefix(store, word)
    if not session_ids:
        return True
    if prefer_session or word in session_ids:
        return False
    if word.isupper():
        return True
    raise click.UsageError(
        f"{word} could be a finding or a session. Write {word.upper()} for the finding, or give the session's whole "
        f"ID: {', '.join(session_ids)}."
    )


@options.subcommand(
    "comment",
    "negotiator comment src/pay.py:42 -m 'This rounds before it sums.'",
    "negotiator comment src/pay.py:40-48 -m 'This repeats `total`.' --severity nit",
    "negotiator comment plan:7 -m 'Say who is paged.' --severity minor",
)
@click.argument("words", nargs=-1, metavar="[ID] FILE:LINE")
@click.option("-m", "--message", metavar="TEXT", help="What is wrong. Its first line is the title.")
@click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the text from a file. - is stdin.")
@click.option(
    "--severity",
    type=click.Choice(["blocker", "major", "minor", "nit"], case_sensitive=False),
    default="major",
    help="A blocker or a major finding blocks agreement. Default: major.",
)
@options.as_json
def comment_command(
    store: Store, words: tuple[str, ...], message: str | None, file: Path | None, severity: Severity, as_json: bool
) -> None:
    """Raise a finding of your own, on a line or a range.

    Line numbers refer to the file as it was last reviewed. The proposer answers the finding, and the reviewer checks
    the fix, but can't withdraw the finding.
    """
    from ...core.rules.seen import Seen
    from ...core.usecases import moves
    from .. import report

    id, (typed,) = options.split_leading_id(words, "FILE:LINE")
    view = options.find_session(store, id)
    named = moves.lines_named(view.session, typed)
    if named is None:
        raise click.UsageError(f"{typed!r} is not FILE:LINE. Give a line or a range, as in app.py:12 or app.py:12-15.")
    place, last_line = named
    text, author, seen = options.read_message(message, file), options.author(), Seen.of(view.session)
    view = moves.comment(
        store, view.id, place.file, place.line or 0, text, severity, last_line=last_line, author=author, seen=seen
    )
    if as_json:
        terminal.say_json(view.as_json())
        return
    terminal.say(*report.finding_in_full(view.session, view.session.findings[-1]), "", report.headline(view.session))
    terminal.say(*report.next_steps(view))


COMMANDS = (ask_command, prove_command, apply_command, decide_command, comment_command)
