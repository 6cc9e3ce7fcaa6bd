from dataclasses import asdict
from pathlib import Path

import click

from ...core.agents.adapter import Check
from ...core.errors import Refusal
from ...core.model.session import AgentChoice
from ...core.prompts.reviewer import skill
from ...core.store.database import default_store
from ...core.usecases import health, personal
from .. import options, terminal
from ..terminal import paint

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}
_AGENTS = """
To let Claude Code propose, install the plugin, or register the server alone:
  claude mcp add --scope user negotiator -- negotiator mcp
To drive Codex as the reviewer by hand:
  codex mcp add negotiator -- negotiator mcp --role reviewer
  mkdir -p ~/.agents/skills/negotiation-reviewer
  negotiator setup --codex-skill > ~/.agents/skills/negotiation-reviewer/SKILL.md
"""


@options.subcommand("setup", "negotiator setup\nnegotiator setup --reviewer claude")
@options.reviewer
@click.option("--codex-skill", is_flag=True, help="Print the negotiation-reviewer skill for Codex, and check nothing.")
@options.as_json
def command(reviewer: str | None, codex_skill: bool, as_json: bool) -> int:
    """Check that a review can run here, and say how to mend it.

    It calls no model. Exits with 1 if something must be mended.
    """
    if codex_skill:
        click.echo(skill(), nl=False)
        return 0
    checks = health.health(default_store(), Path.cwd(), AgentChoice(reviewer=reviewer))
    if checks[0].state == "ok":  # the settings can be read
        checks += _keys()
    ready = all(check.state != "failed" for check in checks)
    if as_json:
        terminal.emit({"ready": ready, "checks": [asdict(check) for check in checks]})
    else:
        terminal.say(*(f"{paint(*_MARKS[check.state])} {check.name:<14} {paint(check.detail)}" for check in checks))
        terminal.say(
            paint(_AGENTS, dim=True),
            "Ready. Run `negotiator review` in a repository." if ready else "Mend what is marked ✗.",
        )
    return 0 if ready else terminal.FAILED


def _keys() -> list[Check]:
    try:
        remapped = personal.key_settings()
        if not remapped:
            return []
        from ...tui.keymap import Keymap  # it loads Textual

        Keymap(remapped)
    except Refusal as refusal:
        return [Check("keys", "warning", refusal.message)]
    return [Check("keys", "ok", f"{len(remapped)} remapped")]
