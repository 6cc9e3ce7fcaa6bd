from dataclasses import asdict
from pathlib import Path

import click

from ...core import api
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
        click.echo(api.reviewer_skill(), nl=False)
        return 0
    checks = api.health(Path.cwd(), api.AgentChoice(reviewer=reviewer))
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


def _keys() -> list[api.Check]:
    try:
        remapped = api.key_settings()
        if not remapped:
            return []
        from ...tui.keymap import Keymap  # it loads Textual

        Keymap(remapped)
    except api.Refusal as refusal:
        return [api.Check("keys", "warning", refusal.message)]
    return [api.Check("keys", "ok", f"{len(remapped)} remapped")]
