"""The commands that write and publish plans, and Claude Code's hook that gets an opinion on a plan."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...core.base import limits
from ...core.base.text import clip, inert
from ...core.errors import Refusal
from ...core.store.database import Store
from .. import options, terminal

if TYPE_CHECKING:
    from ...core.consensus.brief import Brief
    from ...core.model.session import AgentChoice

_HOOK_TIMEOUT_SECONDS = 840  # the plugin's hooks.json allows 900
_HOOK_OPINION_CHARS = 2_000  # the opinion has to fit in Claude Code's approval prompt

_consensus_options = options.combined(
    click.option("--template", type=options.FILE, metavar="FILE", help="Your own prompt, with {{COMBINED_REPORT}}."),
    click.option("--no-web", is_flag=True, help="Don't let the agent search the web."),
    click.option("--open", is_flag=True, help="Follow it in the dashboard, and approve the plan there."),
    options.as_json,
    options.agent,
)


@options.subcommand(
    "consensus",
    "negotiator consensus 42                                  # reads .tmp/issue-42-debate.md",
    "negotiator consensus debate.md 'Offline mode'",
    "negotiator consensus bold.md critique.md reducer.md --open",
)
@click.argument("arguments", nargs=-1, metavar="N|REPORT [NAME [DESCRIPTION]] | BOLD CRITIQUE REDUCER")
@_consensus_options
def consensus_command(store: Store, arguments: tuple[str, ...], **flags: Any) -> int:
    """Merge three competing plans into one.

    It writes the plan under .tmp/ and prints its path. A run takes minutes, and costs real tokens.
    """
    from ...core.consensus import brief

    return _run_consensus(store, options.agent_choice(flags), brief.from_arguments(arguments), flags)


@options.subcommand("debate", "negotiator debate 'Offline mode for the client' --issue 42 --open")
@click.argument("feature")
@click.option("--issue", type=click.IntRange(1), metavar="N", help="Name the files after issue N.")
@_consensus_options
def debate_command(store: Store, feature: str, issue: int | None, **flags: Any) -> int:
    """Have agents argue over a feature, then merge that into a plan.

    It is four agent runs, so it takes many minutes and costs real tokens. After a failure, the same command
    keeps the reports that were finished.
    """
    from ...core.consensus import brief

    return _run_consensus(store, options.agent_choice(flags), brief.from_feature(feature, issue), flags)


def _run_consensus(store: Store, choice: AgentChoice, brief: Brief, flags: dict[str, Any]) -> int:
    from ...core.usecases import consensus
    from .. import progress

    if flags["open"]:
        terminal.prepare_for_dashboard()  # refuses now if there is no terminal, before anything is spent
    template = options.read_file(flags["template"], limits.PROMPT_CHARS) if flags["template"] else None
    run = consensus.start_consensus(store, brief, Path(), choice, template=template, web=not flags["no_web"])
    return progress.follow_consensus(store, run, as_json=flags["as_json"], dashboard=flags["open"])


@options.subcommand(
    "publish",
    "negotiator publish .tmp/consensus-plan-20260102-030405.md",
    "negotiator publish .tmp/issue-42-consensus.md --yes      # updates issue 42",
)
@click.argument("plan", type=click.Path(path_type=Path, readable=False))
@click.option("--title", metavar="TEXT", help="A new issue's title, in place of the plan's heading.")
@click.option("--issue", type=click.IntRange(1), metavar="N", help="Replace the body of issue N.")
@click.option("--new", is_flag=True, help="Create an issue, even if the plan is named issue-N-….")
@click.option("-y", "--yes", is_flag=True, help="Approve it without being asked.")
@options.as_json
def publish_command(
    _store: Store, plan: Path, title: str | None, issue: int | None, new: bool, yes: bool, as_json: bool
) -> None:
    """Approve a plan, and make it a GitHub issue through gh."""
    from ...core.usecases import publish

    options.require_at_most_one(issue=issue, new=new)
    prepared = publish.prepare_issue(plan, Path(), title, str(issue) if issue else None, new)
    if not (yes or terminal.ask_approval(prepared.question)):
        raise Refusal("not_approved", "Nothing was published. To publish it, answer y, or pass --yes.")
    url = publish.publish(prepared)
    if as_json:
        terminal.say_json({"url": url, "updated": prepared.number is not None})
    else:
        terminal.say(terminal.paint(url))


@options.subcommand("plan-hook", hidden=True)
def plan_hook_command(store: Store) -> None:
    """Claude Code's hook on ExitPlanMode: one opinion on a plan, if `plan_hook` is set. It never blocks."""
    from ...core import settings
    from ...core.usecases import plan_opinion

    try:
        if not settings.load().plan_hook:
            return
        folder, plan, tool_input = _read_hook_event()
        opinion = plan_opinion.get_opinion(store, folder, plan, max_seconds=_HOOK_TIMEOUT_SECONDS)
    except Refusal as refusal:
        terminal.say_json({"systemMessage": inert(f"No second opinion on this plan. {refusal.message}")})
        return
    if opinion is None:
        return
    text = clip(inert(opinion), _HOOK_OPINION_CHARS)
    # The approval prompt shows a hook's reason only if the hook answers "ask" and also hands the input back.
    output = {
        "hookEventName": "PreToolUse",
        "additionalContext": text,
        "permissionDecision": "ask",
        "permissionDecisionReason": text,
        "updatedInput": tool_input,
    }
    terminal.say_json({"hookSpecificOutput": output})


def _read_hook_event() -> tuple[Path, str, dict[str, Any]]:
    """Read Claude Code's event from stdin, and return its folder, its plan and the tool's whole input."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        return Path(event["cwd"]), event["tool_input"]["plan"].strip(), event["tool_input"]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refusal("bad_input", "The hook was given no plan. Is Claude Code up to date?") from None


COMMANDS = (consensus_command, debate_command, publish_command, plan_hook_command)
