"""The plugin, in the real Claude Code."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from review_negotiator.core import api
from review_negotiator.core.prompts.reviewer import skill
from tests.support.mcp_client import connected
from tests.support.model_server import answers, calls, finding, says
from tests.support.terminal import Terminal
from tests.support.world import BUGGY, FIXED, PROJECT

PREFIX = "mcp__plugin_review-negotiator_negotiator__"


def claude(world, *arguments, stdin=""):
    done = subprocess.run(["claude", *arguments], env=world.env, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def installed(world):
    """From a git URL, since a plugin from a folder runs in place and would hide a file that it lacks."""
    source, market = world.folder / "source", world.folder / "market" / ".claude-plugin"
    shutil.copytree(PROJECT / "plugin", source)
    for command in ("init -q", "add -A", "commit -qm plugin"):
        world.git(*command.split(), cwd=source)
    listing = json.loads((PROJECT / ".claude-plugin/marketplace.json").read_text())
    listing["plugins"][0]["source"] = {"source": "url", "url": f"file://{source}"}
    market.mkdir(parents=True)
    (market / "marketplace.json").write_text(json.dumps(listing))
    claude(world, "plugin", "marketplace", "add", market.parent)
    claude(world, "plugin", "install", "review-negotiator@review-negotiator")
    return world


def on_session(tool, **arguments):
    return lambda _: calls(PREFIX + tool, {"session_id": api.find(None).id, **arguments})


def test_negotiate_runs_headless_through_two_rounds_against_codex_to_agreement(installed):
    world, path = installed, str(installed.repo / "calc.py")
    world.codex.script(answers("request_changes", findings=[finding()]), answers("approve", rulings={"F1": "resolved"}))
    start = {"kind": "code", "opening_position": "Adds division.", "artifact": {"repo_root": str(world.repo)}}
    world.claude.script(
        calls(PREFIX + "start_session", start),
        on_session("run_turn"),
        calls("Read", {"file_path": path}),
        calls("Edit", {"file_path": path, "old_string": BUGGY, "new_string": FIXED}),
        on_session(
            "post_message", role="proposer", body="Fixed.", responses=[{"finding": "F1", "disposition": "fixed"}]
        ),
        on_session("run_turn"),
        says("Agreed."),
    )

    claude(world, "-p", "--permission-mode", "acceptEdits", stdin="/review-negotiator:negotiate mind the zero")

    session, first = api.find(None).session, world.claude.requests[0].text
    assert (session.status, session.round, session.flags, session.messages[0].author) == ("agreed", 2, [], "claude")
    assert "mind the zero" in first and "Never give in just to end a round" in first
    assert "Tell the user how agreement was reached" in world.claude.requests[-1].text


def test_claude_as_the_reviewer_cannot_see_the_plugins_tools(installed):
    installed.claude.script(answers("approve"))
    assert installed.run("review", "--reviewer", "claude", env={"CLAUDECODE": "1"}).code == 0
    assert "mcp__" not in installed.claude.requests[0].text


def test_setup_works_when_negotiator_is_missing_and_gives_the_install_line(installed):
    (installed.bin / "negotiator").unlink()
    installed.claude.script(calls("Bash", {"command": "negotiator setup"}), says("It is missing."))
    claude(installed, "-p", stdin="/review-negotiator:setup")
    last = installed.claude.requests[-1].text
    assert "uv tool install" in last and "command not found" in last


def test_consensus_brings_its_skill_and_only_the_two_skills_are_offered_unasked(installed):
    installed.claude.script(says("Starting."), says("Hello."))
    claude(installed, "-p", stdin="/review-negotiator:consensus 42")
    claude(installed, "-p", stdin="Hello")
    asked, unasked = (request.text for request in installed.claude.requests)
    assert "Never publish the plan yourself" in asked
    assert set(re.findall(r"review-negotiator:([\w-]+): ", unasked)) == {"negotiated-review", "external-consensus"}


def test_the_marketplace_and_the_plugin_validate_strictly(world):
    for folder in (PROJECT, PROJECT / "plugin"):
        assert "Validation passed" in claude(world, "plugin", "validate", "--strict", folder)


async def test_every_tool_that_a_skill_names_exists_under_that_name(world):
    async with connected(world) as call:
        tools = {tool.name for tool in (await call.client.list_tools()).tools}
    text = "\n".join(path.read_text() for path in (PROJECT / "plugin").rglob("SKILL.md"))
    assert set(re.findall(r"`([a-z]+_(?:sessions?|turn|message))`", text)) == tools - {"close_session"}
    assert set(re.findall(r"mcp__[\w-]+", text)) == {PREFIX, PREFIX.removesuffix("__")}


def test_the_committed_codex_skill_is_the_one_made_from_the_workers_instructions():
    assert (PROJECT / "plugin/codex/negotiation-reviewer/SKILL.md").read_text() == skill()


def hook(world, plan, on=True):
    event = json.dumps({"cwd": str(world.repo), "tool_name": "ExitPlanMode", "tool_input": {"plan": plan}})
    result = world.run("plan-hook", stdin=event, env={"NEGOTIATOR_PLAN_HOOK": "1"} if on else {})
    assert result.code == 0 and "deny" not in result.out
    return result.out


def test_the_plan_hook_is_off_by_default_runs_once_a_plan_and_never_blocks(world):
    assert (hook(world, "Drop it.", on=False), world.codex.requests) == ("", [])
    world.codex.script(answers("request_changes", "Back up first."))
    assert "Back up first." in hook(world, "Drop it.")
    assert (hook(world, "Drop it."), len(world.codex.requests)) == ("", 1)
    failed = json.loads(hook(world, "Another plan."))
    assert list(failed) == ["systemMessage"] and failed["systemMessage"].startswith("No second opinion")


def test_the_hooks_opinion_is_in_claude_codes_prompt_before_the_plan_is_approved(world):
    accepted = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
    trusted = {"projects": {str(world.repo): {"hasTrustDialogAccepted": True}}}
    (world.home / ".claude.json").write_text(json.dumps(accepted | trusted))
    world.codex.script(answers("request_changes", "Back up first."))

    def planning(request):
        if not (plan := re.search(r"/\S+/plans/\S+\.md", request.text)):
            return says("A title")
        if Path(plan[0]).exists():
            return calls("ExitPlanMode", {})
        return calls("Write", {"file_path": plan[0], "content": "Drop the table.\n"})

    world.claude.otherwise = planning
    command = ["claude", "--plugin-dir", PROJECT / "plugin", "--permission-mode", "plan", "Plan it."]
    with Terminal(command, world.env | {"NEGOTIATOR_PLAN_HOOK": "1"}, world.repo) as screen:
        screen.sees("Would you like to proceed?")
        screen.sees("Back up first.")
    assert "Drop the table." in world.codex.requests[0].text
