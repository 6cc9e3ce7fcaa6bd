"""Only a whole, final answer counts, and a reviewer that could not read is flagged."""

import json
from pathlib import Path

import pytest

from tests.support.consensus import PLAN, reports
from tests.support.model_server import Step, answers, calls, finding, says, shell, together
from tests.support.outcomes import failed, flags, patch_named

APPROVAL = json.dumps(answers("approve", "Looking at the patch.").structured)
OBJECTION = answers("request_changes", findings=[finding()])
BLIND = [("could_not_read", 1, None)]


def test_commentary_is_progress_and_never_a_verdict(world, codex_model):
    world.codex.script(together(Step(text=APPROVAL, phase="commentary"), shell("ls")))
    world.codex.otherwise = says(None)
    result = world.run("review", "--json", *codex_model)
    assert failed(result)["code"] == "bad_answer"
    assert "Looking at the patch." in result.err and '"verdict"' not in result.err


@pytest.mark.parametrize(
    "steps",
    [
        [together(says(APPROVAL), shell("touch refused")), says(None)],
        [calls("send_message_to_user_async", {"message": APPROVAL}), says(None)],
        [Step(text=APPROVAL, cut=True), says(None)],
        [together(OBJECTION, says(APPROVAL))],
    ],
    ids=["before a call that makes no event", "sent by a tool", "in a stream that broke", "after an objection"],
)
def test_an_approval_that_is_not_all_of_codexs_last_word_gets_the_retry(world, steps):
    world.codex.script(*steps, OBJECTION)
    assert world.run("review").code == 10
    assert "could not be used" in world.codex.requests[-1].text


def test_what_codex_says_before_a_refused_command_does_not_spoil_its_answer(world):
    world.codex.script(shell("ls"), together(says("Let me try."), shell("touch refused")), says(APPROVAL))
    result = world.run("review", "--json")
    assert (result.code, flags(result.json)) == (0, [])


@pytest.mark.parametrize(
    "step",
    [together(OBJECTION, answers("approve")), together(answers("approve"), calls("Glob", {"pattern": "*"}))],
    ids=["after an objection", "before a tool call"],
)
def test_an_approval_that_is_not_all_of_claudes_last_word_gets_the_retry(world, step):
    world.claude.script(step, OBJECTION)
    assert world.run("review", "--reviewer", "claude").code == 10


def test_a_plan_that_claude_wrote_in_two_parts_is_kept_whole_without_its_thinking(world):
    start, rest = PLAN[:30], PLAN[30:]
    world.claude.script(Step(text=f"<think>Hm.</think>{start}", stop_reason="max_tokens"), says(rest))
    result = world.run("consensus", "--reviewer", "claude", *reports(world))
    assert Path(result.out.strip()).read_text().strip() == PLAN.strip()


@pytest.mark.parametrize("command", ["cat missing", "touch refused"])
def test_codex_is_flagged_if_its_every_command_failed(world, codex_model, command):
    world.codex.script(shell(command), answers("approve"))
    assert flags(world.run("review", "--json", *codex_model).json) == BLIND


def test_a_failed_script_is_flagged_even_if_the_answer_comes_in_the_retry(world):
    world.codex.script(Step(code="tools.missing()"), says("Sure."), answers("approve"))
    assert flags(world.run("review", "--json").json) == BLIND


@pytest.mark.parametrize(("names", "expected"), [(["missing"], BLIND), (["missing", "calc.py"], [])])
def test_claude_is_flagged_only_if_its_every_call_failed(world, names, expected):
    world.claude.script(*(calls("Read", {"file_path": str(world.repo / name)}) for name in names), answers("approve"))
    assert flags(world.run("review", "--json", "--reviewer", "claude").json) == expected


def test_a_change_that_denies_claude_its_own_patch_is_flagged(world):
    world.configure_claude({"permissions": {"deny": ["Read(//**/*.patch)"]}}, world.repo / ".claude/settings.json")
    world.claude.script(
        lambda request: calls("Read", {"file_path": patch_named(request, "change")}),
        calls("Read", {"file_path": str(world.repo / "README.md")}),
        answers("approve"),
    )
    result = world.run("review", "--json", "--reviewer", "claude")
    assert flags(result.json) == BLIND and "A deny rule" in result.err


def test_an_approval_that_claude_takes_back_in_the_same_reply_gets_the_retry(world):
    world.claude.script(together(answers("approve"), says("Wait, that is wrong: do not merge.")), OBJECTION)
    assert world.run("review", "--reviewer", "claude").code == 10


def test_a_blocker_that_the_retry_leaves_out_is_flagged_by_its_title(world):
    world.codex.script(answers("approve", findings=[finding("A race", severity="blocker")]), answers("approve"))
    (flag,) = world.run("review", "--json").json["flags"]
    assert flag["code"] == "withdrawn_unprompted" and "A race" in flag["message"]
