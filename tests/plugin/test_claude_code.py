"""The plugin, in the real Claude Code."""

import json
import re
import shutil
import subprocess

import pytest

from review_negotiator.core.rules.flags import raised_flags
from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.model_server import answers, calls, finding, says
from tests.support.plugin import PREFIX, skip_onboarding
from tests.support.store import current_store
from tests.support.terminal import Terminal
from tests.support.world import BUGGY, FIXED, PROJECT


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
    return lambda _: calls(PREFIX + tool, {"session_id": queries.find(current_store(), None).id, **arguments})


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

    session, first = queries.find(world.store, None).session, world.claude.requests[0].text
    assert (session.status, session.round, raised_flags(session), session.rounds[0].proposal.author) == (
        "agreed",
        2,
        [],
        "claude",
    )
    assert "mind the zero" in first and "Never give in just to end a round" in first
    assert "Tell the user how agreement was reached" in world.claude.requests[-1].text


def test_fix_picks_up_the_branchs_review_and_a_headless_run_cannot_defer(world):
    id = manual.objected()

    def on_open_review(tool, **arguments):
        def step(request):
            found = re.search(r'"open_on_branch":\[{"session_id":"(\w+)"', request.text)
            return calls(PREFIX + tool, {"session_id": found[1], **arguments})

        return step

    world.claude.script(
        calls(PREFIX + "list_sessions", {"repo_root": str(world.repo)}),
        on_open_review("overrule_or_defer", findings=["F1"], action="defer", reason="Next release."),
        says("It is not deferred."),
    )
    claude(world, "-p", "--plugin-dir", PROJECT / "plugin", stdin="/review-negotiator:fix only F1")

    first, last = world.claude.requests[0].text, world.claude.requests[-1].text
    assert "only F1" in first and "Starting again or closing clears no finding" in first
    assert f"negotiator decide {id} F1 --defer" in last
    assert queries.get(world.store, id).session.decisions == []


def test_the_person_defers_a_finding_in_claude_codes_own_dialog(world):
    id = manual.objected()
    skip_onboarding(world)

    def asking(request):
        if "tool_result" in request.text:
            return says("That is all.")
        if request.body.get("tools"):
            return on_session("overrule_or_defer", findings=["F1"], action="defer", reason="Next release.")
        return says("A title")

    world.claude.otherwise = asking
    command = ["claude", "--plugin-dir", PROJECT / "plugin", "--permission-mode", "default", "/review-negotiator:fix"]
    with Terminal(command, world.env, world.repo, size=(80, 24)) as screen:
        for text in ("> Next release.", f"negotiator show {id}", "Division by zero · calc.py:2", "to expand"):
            screen.sees(text)
        right, down = "\x1b[C", "\x1b[B"
        steps = [(right, "❯ ◯ keep open"), (down, "❯ ◯ defer"), (" ", "▸ defer"), (down, "❯ Reason")]
        for key, text in [*steps, (down, "❯ Accept"), ("\r", "That is all.")]:
            screen.send(key)
            screen.sees(text)
    (decision,) = queries.get(world.store, id).session.findings[0].decisions
    assert (decision.action, decision.author) == ("deferred", "person")


def test_claude_as_the_reviewer_cannot_see_the_plugins_tools(installed):
    installed.claude.script(answers("approve"))
    assert installed.run("review", "--reviewer", "claude", env={"CLAUDECODE": "1"}).code == 0
    assert "mcp__" not in installed.claude.requests[0].text


def test_setup_gives_the_install_line_when_negotiator_is_missing(installed):
    (installed.bin / "negotiator").unlink()
    installed.claude.script(calls("Bash", {"command": "negotiator setup"}), says("It is missing."))
    claude(installed, "-p", stdin="/review-negotiator:setup")
    last = installed.claude.requests[-1].text
    assert "uv tool install" in last and "command not found" in last


def test_the_consensus_command_brings_its_skill(installed):
    installed.claude.script(says("Starting."))
    claude(installed, "-p", stdin="/review-negotiator:consensus 42")
    (request,) = installed.claude.requests
    assert "Never publish the plan yourself" in request.text


def test_only_two_skills_are_offered_unasked(installed):
    installed.claude.script(says("Hello."))
    claude(installed, "-p", stdin="Hello")
    (request,) = installed.claude.requests
    offered = set(re.findall(r"review-negotiator:([\w-]+): ", request.text))
    assert offered == {"negotiated-review", "external-consensus"}


@pytest.mark.parametrize("folder", [PROJECT, PROJECT / "plugin"], ids=["marketplace", "plugin"])
def test_the_manifest_validates_strictly(world, folder):
    assert "Validation passed" in claude(world, "plugin", "validate", "--strict", folder)
