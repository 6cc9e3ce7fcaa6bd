from pathlib import Path
from typing import Literal

import click

from ...core.errors import Refusal
from ...core.model.answer import Reply
from ...core.model.draft import Draft
from ...core.model.session import AgentChoice, Disposition, Response
from ...core.store.database import default_store
from ...core.usecases import moves, personal, scheduling
from ...core.views import View
from .. import options, starting, terminal, waiting


def _responses(disposition: Literal["fixed", "pushback"], given: tuple[str, ...]) -> list[Response]:
    parts = (text.partition("=") for text in given)
    return [Response(finding=finding, disposition=disposition, note=note) for finding, _, note in parts]


@options.subcommand(
    "reply",
    """
    negotiator reply --fixed F1 --pushback F2='Callers own the jitter.'
    negotiator reply -d revised -m 'Reworked the locking.'
    negotiator reply --draft
    """,
)
@options.session_id
@click.option(
    "-d",
    "--disposition",
    type=click.Choice(["revised", "pushback", "mixed"], case_sensitive=False),
    help="Your stance. Left out, it follows from --fixed and --pushback.",
)
@options.message
@click.option("--fixed", metavar="F1[=NOTE]", multiple=True, help="A finding that you fixed. Repeatable.")
@click.option("--pushback", metavar="F2=REASON", multiple=True, help="A finding that you dispute. Repeatable.")
@click.option("--draft", "with_draft", is_flag=True, help="Send your draft too, from `apply`, `auto` or the dashboard.")
@click.option("--plan", type=options.FILE, metavar="FILE", help="The revised plan, if not in its first file.")
@click.option("--head", metavar="REF", help="In a review of a commit or a range: the commit that has the fixes.")
@options.proof
@options.max_parts
@options.attendance
@options.agent
def command(
    id: str | None,
    disposition: Disposition | None,
    message: str | None,
    file: Path | None,
    fixed: tuple[str, ...],
    pushback: tuple[str, ...],
    with_draft: bool,
    plan: Path | None,
    head: str | None,
    no_tui: bool,
    detach: bool,
    as_json: bool,
    choice: AgentChoice,
) -> int:
    """Answer the reviewer, and run the next round.

    The round reads again what the review began with: the work tree, the index, a REF or a pull request.
    On a pull request, with no --fixed or --pushback, the replies in its threads are the answers.
    """
    view = options.session(id, to_answer=True)
    reply = Reply(
        body=options.message_text(message, file),
        disposition=disposition,
        responses=_responses("fixed", fixed) + _responses("pushback", pushback),
        author=options.author(),
    )
    starting.announce_proof(view, choice)
    text, plan_file = options.plan_source(plan)
    if with_draft:
        draft = _draft_to_send(view)
        reply = draft.added_to(reply, view.session)
        text = text if plan else draft.plan
    round = view.session.round
    moves.reply(
        default_store(),
        view.id,
        reply,
        plan=text,
        plan_file=plan_file,
        head=head,
        answering=round,
        warn=terminal.warn,
        choice=choice,
    )
    return waiting.conclude(scheduling.run_turn(default_store(), view.id, choice, just_captured=True), as_json, detach)


def _draft_to_send(view: View) -> Draft:
    draft = personal.draft(default_store(), view.id)
    if draft is None or draft.empty:
        raise Refusal("bad_input", "Your draft is empty. Answer with --fixed and --pushback.", view.session.status)
    if draft.is_overtaken(view.session):
        message = f"Your draft answers round {draft.round}, and it is now round {view.session.round}."
        raise Refusal("bad_input", f"{message} Look it over in `negotiator open {view.id}`.", view.session.status)
    return draft
