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
    from ...core.views import View

_CHECK_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}
_HOW_TO_CONNECT_AGENTS = """
To let Claude Code propose, install the plugin, or register the server alone:
  claude mcp add --scope user negotiator -- negotiator mcp
To drive Codex as the reviewer by hand:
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

    with workspace.temporary_session() as (store, view):
        if no_tui or not terminal.interactive():
            return _play_demo(store, view)
        terminal.prepare_for_dashboard()
        from ...demo.dashboard import DemoApp

        with workspace.applying_drafted_fixes(store, view):
            DemoApp(store, scheduling.start_review(store, view.id)).run_to_end()
    terminal.say("That was a scripted reviewer. For a real one: `negotiator setup`, then `negotiator review`.")
    return 0


def _play_demo(store: Store, view: View) -> int:
    """Play the tour in plain text: show each command that a user would type, and do what it would do."""
    from ...core import turn_control
    from ...core.model.job import QuestionJob
    from ...core.model.turn import Turn
    from ...core.present import wording
    from ...core.rules import proof_state
    from ...core.usecases import fixes, moves, personal, proofs, queries, questions, replies, scheduling
    from ...demo.story import QUESTION, WHY_DEFERRED
    from .. import progress, report

    def show_command(command: str) -> None:
        terminal.say("", paint(f"$ negotiator {command}", "cyan"))

    def apply_fix(finding_id: str) -> None:
        show_command(f"apply {finding_id}")
        edit = fixes.preview_apply(store, view.id, finding_id)
        fixes.apply(store, view.id, finding_id, edit)
        terminal.say(paint(f"- {edit.before.strip()}", "red"), paint(f"+ {edit.after.strip()}", "green"))

    def wait_silently(turn: Turn) -> Turn:
        list(turn_control.follow(store, turn.id))
        return turn_control.get(store, turn.id)

    terminal.say(paint("A demo with a scripted reviewer: no model is called.", bold=True))
    terminal.say("Its one reproduction is the demo's own script, so that is really run, but with no sandbox.")
    show_command("review --prove")
    view = progress.wait_for_turns(store, scheduling.start_review(store, view.id))
    if view.failed_turn:
        terminal.say(*report.session_text(view))
        return progress.exit_code(view)
    session = view.session
    first, *others = session.findings
    terminal.say(report.headline(session), "", *report.finding_in_full(session, first), "")
    for finding in others:
        terminal.say(f"{report.finding_title(session, finding)}  {wording.evidence(finding)}")

    apply_fix("F1")
    proof = proof_state.latest_proof(session, first)
    if proof and proof.state == "reproduced":
        show_command("prove")
        turn = wait_silently(proofs.prove(store, view.id))
        terminal.say(*report.proof_results(queries.get(store, view.id), turn))
    else:
        terminal.say(paint("Its reproduction could not run here, so this fix goes unproved.", "yellow"))

    show_command(f"ask F2 {QUESTION!r}")
    turn = wait_silently(questions.ask(store, view.id, "F2", QUESTION))
    assert isinstance(turn.job, QuestionJob)
    terminal.say(turn.job.answer or "\n".join(report.failed_turn(turn)))
    apply_fix("F2")

    show_command(f"decide F3 --defer -m {WHY_DEFERRED!r}")
    session = moves.decide(store, view.id, "proposer", WHY_DEFERRED, "F3", defer=True).session
    terminal.say(*(report.finding_title(session, finding) for finding in session.waived_findings))

    show_command("review")
    replies.reply(store, view.id, personal.require_draft_to_send(store, session).as_reply(session))
    view = progress.wait_for_turns(store, scheduling.start_review(store, view.id))
    terminal.say(*report.session_text(view))  # no next steps, because the session is gone when the demo ends
    return progress.exit_code(view)


@options.subcommand(
    "mcp",
    "claude mcp add --scope user negotiator -- negotiator mcp",
    "codex mcp add negotiator -- negotiator mcp --role reviewer",
)
@click.option(
    "--role", type=options.ROLE, default="proposer", help="The one side that this server may post for (proposer)."
)
def mcp_command(store: Store, role: Role) -> None:
    """Serve the MCP tools on stdio, for an agent."""
    from ...mcp_server.server import serve

    serve(store, role)


COMMANDS = (setup_command, demo_command, mcp_command)
