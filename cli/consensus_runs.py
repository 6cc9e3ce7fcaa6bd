"""What `consensus` and `debate` have in common. Stdout is the plan's path and nothing else."""

import os
from pathlib import Path

import click

from ..core.base import limits
from ..core.base.text import duration, one_line, tokens
from ..core.consensus.brief import Brief
from ..core.errors import Refusal
from ..core.model import names
from ..core.model.session import AgentChoice
from ..core.model.turn import TurnError
from ..core.store.database import default_store
from ..core.turns import control
from ..core.usecases import consensus, queries
from ..core.views import ConsensusRun
from . import dashboard, options, report, terminal, waiting
from .terminal import paint

flags = options.stacked(
    click.option("--template", type=options.FILE, metavar="FILE", help="Your own prompt, with {{COMBINED_REPORT}}."),
    click.option("--no-web", is_flag=True, help="Don't let the agent search the web."),
    click.option("--open", "watch", is_flag=True, help="Follow it in the dashboard, and approve the plan there."),
    options.as_json,
    options.agent,
)


def run(brief: Brief, template: Path | None, no_web: bool, watch: bool, as_json: bool, choice: AgentChoice) -> int:
    if watch:
        dashboard.prepare_terminal()
    prompt = options.read(template, limits.PROMPT_CHARS) if template else None
    started = consensus.start_consensus(default_store(), brief, Path(), choice, template=prompt, web=not no_web)
    if watch:
        dashboard.open_dashboard(started)
        if queries.get_consensus(default_store(), started.id).turn.running:
            terminal.note(waiting.goes_on(started.id))
            return terminal.INTERRUPTED
    return conclude(started, as_json, follow=not watch)


def conclude(started: ConsensusRun, as_json: bool, follow: bool = True) -> int:
    if follow:
        name = names.of(started.turn.agent)
        terminal.note(paint(one_line(f"Planning “{started.job.name}” with {name}. This can take minutes."), bold=True))
        waiting.show_progress(started.turn, control.follow(default_store(), started.id))
    ended = queries.get_consensus(default_store(), started.id)
    turn, path = ended.turn, os.path.relpath(ended.job.plan_file)
    if turn.state != "succeeded":
        terminal.note(*report.failed_turn(turn))
        if as_json:
            error = turn.error or TurnError(code="cancelled", message="The run was cancelled.")
            terminal.emit(Refusal(error.code, error.message).as_json())
        return terminal.FAILED
    missing = ended.job.result.missing_sections
    terminal.note(
        f"Wrote the plan in {duration(turn.seconds)}, with {tokens(turn.usage.total)}.",
        *(paint(f"! The plan has no {section} section.", "yellow") for section in missing),
    )
    if as_json:
        facts = {"feature_name": ended.job.name, "reviewer": turn.agent, "missing_sections": missing}
        terminal.emit({"path": path, **facts, "order": ended.job.order})
    else:
        terminal.say(path)
    return 0
