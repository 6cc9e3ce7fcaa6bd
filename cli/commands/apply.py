import click

from ...core.base.text import one_line
from ...core.diff import highlights
from ...core.model.finding import LineEdit, canonical_id
from ...core.quotes import replacement
from ...core.rules.seen import Seen
from ...core.store.database import default_store
from ...core.usecases import personal, replacements
from .. import options, report, terminal
from ..terminal import paint


@options.subcommand("apply", "negotiator apply F1\nnegotiator apply F1 --dry-run\nnegotiator apply F1 --undo")
@click.argument("words", nargs=-1, metavar="[ID] F1")
@click.option("--undo", is_flag=True, help="Take an applied replacement out again.")
@click.option("--dry-run", is_flag=True, help="Show the edit, and make none.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask. It asks only on a terminal.")
@options.as_json
def command(words: tuple[str, ...], undo: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Put a finding's replacement into your files.

    It shows the edit first, and marks the finding fixed in your draft, which `negotiator reply --draft` sends.
    """
    id, (finding,) = options.id_and(words, "one finding")
    view = options.session(id)
    edit = replacements.preview_apply(default_store(), view.id, finding, undo=undo)
    if not as_json:
        terminal.say(*_lines(edit))
    if not (dry_run or yes or as_json) and terminal.interactive():
        click.confirm("Make this edit?", default=True, abort=True)
    if not dry_run:
        view = replacements.apply(
            default_store(), view.id, finding, edit, undo=undo, author=options.author(), seen=Seen.of(view.session)
        )
    if as_json:
        terminal.emit(view.as_json_with(personal.draft(default_store(), view.id), edit))
    elif undo and not dry_run:
        terminal.say("", "Undone.")
    elif not dry_run:
        name = canonical_id(finding)
        draft = personal.draft(default_store(), view.id)
        where = " to the plan in your draft" if draft and draft.plan else ""
        undo_it = paint(f"Undo: negotiator apply {view.id} {name} --undo", dim=True)
        terminal.say("", f"Applied{where}. {name} is marked fixed in your draft.", report.send_the_draft(view), undo_it)


def _lines(edit: LineEdit) -> list[str]:
    def marked(mark: str, lines: list[str], colour: str | None) -> list[str]:
        return [paint(f"{mark} {line}", colour, dim=colour is None) for line in lines]

    before, after = highlights.mark_edit(edit.before, edit.after)
    return [
        paint(one_line(f"{edit.file or 'plan'}:{edit.line}"), "cyan"),
        *marked(" ", replacement.without_line_ends(edit.above), None),
        *marked("-", before, "red"),
        *marked("+", after, "green"),
        *marked(" ", replacement.without_line_ends(edit.below), None),
    ]
