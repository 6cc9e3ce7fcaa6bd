import json
import re
from pathlib import Path

from review_negotiator.core.usecases import moves, queries
from tests.support import manual
from tests.support.model_server import answers, calls, says
from tests.support.plugin import skip_onboarding
from tests.support.terminal import Terminal
from tests.support.world import PROJECT


def hook(world, plan, on=True):
    """What the hook prints. Whatever happens, it must not block the plan."""
    event = json.dumps({"cwd": str(world.repo), "tool_name": "ExitPlanMode", "tool_input": {"plan": plan}})
    result = world.run("plan-hook", stdin=event, env={"NEGOTIATOR_PLAN_HOOK": "1"} if on else {})
    assert result.code == 0 and "deny" not in result.out
    return result.out


def test_the_hook_is_off_by_default(world):
    assert (hook(world, "Drop it.", on=False), world.codex.requests) == ("", [])


def test_the_hook_runs_once_for_a_plan(world):
    world.codex.script(answers("request_changes", "Back up first."))
    assert "Back up first." in hook(world, "Drop it.")
    assert (hook(world, "Drop it."), len(world.codex.requests)) == ("", 1)


def test_a_failed_opinion_is_only_a_message(world):
    manual.agreed(plan="Drop it.", mode="advise")  # advice on one plan does not stand for the next
    printed = json.loads(hook(world, "Another plan."))
    assert list(printed) == ["systemMessage"]
    assert printed["systemMessage"].startswith("No second opinion")


def test_a_plan_whose_turn_failed_is_tried_again_in_the_same_session(world):
    assert "No second opinion" in hook(world, "Drop it.")
    world.codex.script(answers("request_changes", "Back up first."))
    assert "Back up first." in hook(world, "Drop it.")
    assert queries.listing(world.store, world.repo)[1] == 1


def test_a_session_that_was_closed_without_an_opinion_does_not_stand_for_one(world):
    moves.close(world.store, manual.start(plan="Drop it.", mode="advise"))
    world.codex.script(answers("request_changes", "Back up first."))
    assert "Back up first." in hook(world, "Drop it.")


def test_the_hooks_opinion_is_in_claude_codes_prompt_before_the_plan_is_approved(world):
    skip_onboarding(world)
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
