"""The commands for getting started: checking the installation, the demo and the MCP server."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...core.errors import Refusal
from ...core.store.database import Store
from .. import options, terminal
from ..terminal import paint

if TYPE_CHECKING:
    from ...core.agents.protocol import Check
    from ...core.model.finding import Role

_CHECK_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}
_HOW_TO_CONNECT_AGENTS = """
To let Claude Code propose, install the plugin, or register the server alone:
  claude mcp add --scope user negotiator -- negotiator mcp
To drive Codex as the reviewer yourself:
  codex mcp add negotiator -- negotiator mcp --role reviewer
  mkdir -p ~/.agents/skills/negotiation-reviewer
  negotiator setup --codex-skill > ~/.agents/skills/negotiation-reviewer/SKILL.md
"""


@options.subcommand("setup", "negotiator setup", "negotiator setup --reviewer claude")
@options.reviewer
@click.option("--codex-skill", is_flag=True, help="Print the negotiation-reviewer skill for Codex, and check nothing.")
@options.as_json
def setup_command(store: Store, reviewer: str | None, codex_skill: bool, as_json: bool) -> int:
    """Check that a review can run here, and say how to fix it.

    It calls no model. Exits with 1 if something must be fixed.
    """
    from ...core.model.session import AgentChoice
    from ...core.prompts.build import skill
    from ...core.usecases import health

    if codex_skill:
        click.echo(skill(), nl=False)
        return 0
    checks = health.health(store, Path.cwd(), AgentChoice(reviewer=reviewer))
    settings_are_readable = checks[0].state == "ok"
    if settings_are_readable:
        checks += _check_keys()
    ready = all(check.state != "failed" for check in checks)
    if as_json:
        terminal.say_json({"ready": ready, "checks": [asdict(check) for check in checks]})
    else:
        for check in checks:
            terminal.say(f"{paint(*_CHECK_MARKS[check.state])} {check.name:<14} {paint(check.detail)}")
        terminal.say(paint(_HOW_TO_CONNECT_AGENTS, dim=True))
        terminal.say("Ready. Run `negotiator review` in a repository." if ready else "Fix what is marked ✗.")
    return 0 if ready else terminal.FAILED


def _check_keys() -> list[Check]:
    """Check the `[keys]` table of the settings, if there is one."""
    from ...core.agents.protocol import Check
    from ...core.usecases import personal

    try:
        remapped = personal.key_settings()
        if not remapped:
            return []
        from ...tui.keymap import Keymap  # only Textual knows which key names are valid

        Keymap(remapped)
    except Refusal as refusal:
        return [Check("keys", "warning", refusal.message)]
    return [Check("keys", "ok", f"{len(remapped)} remapped")]


@options.subcommand("demo", "negotiator demo", "negotiator demo --no-tui    # plays through by itself")
@options.no_tui
def demo_command(_store: Store, no_tui: bool) -> int:
    """Take a tour with a scripted reviewer. It needs no account.

    It uses a temporary repository and state folder, and leaves your own sessions alone.
    """
    from ...core.usecases import scheduling
    from ...demo import workspace
    from .. import plain_demo

    with workspace.temporary_session() as (store, view):
        if no_tui or not terminal.interactive():
            return plain_demo.play(store, view)
        terminal.prepare_for_dashboard()
        from ...demo.dashboard import DemoApp

        with workspace.applying_drafted_fixes(store, view):
            DemoApp(store, scheduling.start_review(store, view.id)).run_to_end()
    terminal.say("That was a scripted reviewer. For a real one: `negotiator setup`, then `negotiator review`.")
    return 0


@options.subcommand(
    "mcp",
    "claude mcp add --scope user negotiator -- negotiator mcp",
    "codex mcp add negotiator -- negotiator mcp --role reviewer",
)
@click.option("--role", type=options.ROLE, default="proposer", help="The side that the agent takes. Default: proposer.")
def mcp_command(store: Store, role: Role) -> None:
    """Serve the MCP tools on stdio, for an agent."""
    from ...mcp_server.server import serve

    serve(store, role)


COMMANDS = (setup_command, demo_command, mcp_command)
