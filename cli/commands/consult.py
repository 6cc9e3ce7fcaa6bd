from typing import Any

import click

from ...core.model.session import AgentChoice
from ...core.store.database import default_store
from ...core.usecases import scheduling, start
from .. import options, starting


@options.subcommand(
    "consult",
    """
    negotiator consult 'Is this migration safe to run while the old code is live?'
    negotiator consult 'What would you cut?' --plan docs/plan.md
    """,
)
@click.argument("question")
@options.scope
@options.attendance
@options.agent
def command(
    question: str,
    focus: str | None,
    max_rounds: int | None,
    no_tui: bool,
    detach: bool,
    as_json: bool,
    choice: AgentChoice,
    **scope: Any,
) -> int:
    """Get one opinion on a change, a plan or a question.

    With no change and no plan, the question is the plan. A reply turns the advice into a negotiation.
    """
    preview = start.preview_consult(default_store(), starting.scope(**scope), question, choice)
    starting.announce(preview, choice)
    view = start.start(
        default_store(),
        preview,
        question,
        mode="advise",
        max_rounds=max_rounds,
        focus=focus,
        choice=choice,
        author=options.author(),
    )
    return starting.attend(scheduling.run_turn(default_store(), view.id, just_captured=True), no_tui, detach, as_json)
