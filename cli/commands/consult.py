from typing import Any

import click

from ...core import api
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
    choice: api.AgentChoice,
    **scope: Any,
) -> int:
    """Get one opinion on a change, a plan or a question.

    With no change and no plan, the question is the plan. A reply turns the advice into a negotiation.
    """
    preview = api.preview_consult(starting.scope(**scope), question, choice)
    starting.announce(preview, choice)
    view = api.start(
        preview, question, mode="advise", max_rounds=max_rounds, focus=focus, choice=choice, author=options.author()
    )
    return starting.attend(api.run_turn(view.id, just_captured=True), no_tui, detach, as_json)
