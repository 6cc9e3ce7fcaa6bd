"""Only a whole, final answer counts, and a reviewer that could not read can't approve."""

import json
from pathlib import Path

import pytest

from review_negotiator.core.agents.codex import agent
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


@pytest.mark.parametrize("command", ["cat missing", "cat missing | head", "touch refused"])
def test_codex_can_not_approve_if_its_every_command_failed(world, codex_model, command):
    world.codex.script(shell(command), answers("approve"), answers("approve"))
    error = failed(world.run("review", "--json", *codex_model))
    assert error["code"] == "could_not_read" and "approve" in error["raw_answer"]
    assert len(world.codex.requests) == 3 and "Read the files under review" in world.codex.requests[-1].text


@pytest.mark.parametrize(
    "steps",
    [
        [Step(code="tools.missing()"), says("Sure."), answers("approve")],
        [says("Sure."), shell("cat missing"), answers("approve")],
        [shell("cat missing"), answers("approve"), says("Sure.")],
    ],
    ids=["failed before an unusable answer", "failed in the retry", "an unusable retry"],
)
def test_an_unusable_answer_does_not_hide_that_nothing_was_read(world, steps):
    world.codex.script(*steps)
    assert failed(world.run("review", "--json"))["code"] == "could_not_read"


def test_an_approval_counts_once_the_retry_has_read_something(world):
    world.codex.script(shell("cat missing"), answers("approve"), shell("grep -r nowhere calc.py"), answers("approve"))
    result = world.run("review", "--json")
    assert (result.code, flags(result.json), len(world.codex.requests)) == (0, [], 4)


@pytest.mark.parametrize(
    ("command", "code", "output", "worked"),
    [
        ("rg -n nowhere", 1, "", True),
        ("cd src && git --no-pager grep nowhere", 1, "", True),
        ("cat calc.py; rg nowhere", 1, "def divide(a, b):\n", True),
        ("git diff --exit-code main", 1, "+    return a / b\n", True),
        ("cat calc.py .env", 1, "def divide(a, b):\ncat: .env: No such file or directory\n", True),
        ("echo ---; cat .env", 1, "---\ncat: .env: No such file or directory\n", False),
        ("grep --bad x", 2, "grep: unrecognized option '--bad'\nTry 'grep --help'.\n", False),
        ("rg nowhere missing", 2, "rg: missing: No such file or directory\n", False),
        ("cat missing | grep x", 1, "cat: missing: No such file or directory\n", False),
        ("rg nowhere", 1, "bwrap: No permissions to create a new namespace\n", False),
        ("cat grep 2>/dev/null", 1, "", False),
    ],
)
def test_a_command_may_read_files_and_still_exit_with_an_error(command, code, output, worked):
    assert agent.read_any_file(code, command, output) == worked


def test_an_objection_stands_with_a_flag_if_every_command_failed(world):
    world.codex.script(shell("cat missing"), OBJECTION)
    result = world.run("review", "--json")
    assert (result.code, flags(result.json)) == (10, BLIND)


@pytest.mark.parametrize(("agent", "tool"), [("claude", "Read"), ("gemini", "read_file")])
def test_claude_and_gemini_can_not_approve_if_their_every_call_failed(world, agent, tool):
    getattr(world, agent).script(calls(tool, {"file_path": "missing"}), answers("approve"), answers("approve"))
    assert failed(world.run("review", "--json", "--reviewer", agent))["code"] == "could_not_read"


def test_one_call_that_works_is_enough_for_claude_even_if_it_finds_nothing(world):
    steps = calls("Read", {"file_path": "missing"}), calls("Grep", {"pattern": "nowhere"}), answers("approve")
    world.claude.script(*steps)
    assert flags(world.run("review", "--json", "--reviewer", "claude").json) == []


def test_a_change_that_denies_claude_its_own_patch_is_not_approved(world):
    world.configure_claude({"permissions": {"deny": ["Read(//**/*.patch)"]}}, world.repo / ".claude/settings.json")
    world.claude.script(
        lambda request: calls("Read", {"file_path": patch_named(request, "change")}),
        calls("Read", {"file_path": "README.md"}),
        answers("approve"),
        answers("approve"),
    )
    result = world.run("review", "--json", "--reviewer", "claude")
    assert failed(result)["code"] == "could_not_read" and "A deny rule" in result.err


def test_an_approval_that_claude_takes_back_in_the_same_reply_gets_the_retry(world):
    world.claude.script(together(answers("approve"), says("Wait, that is wrong: do not merge.")), OBJECTION)
    assert world.run("review", "--reviewer", "claude").code == 10


def test_a_blocker_that_the_retry_leaves_out_is_flagged_by_its_title(world):
    world.codex.script(answers("approve", findings=[finding("A race", severity="blocker")]), answers("approve"))
    (flag,) = world.run("review", "--json").json["flags"]
    assert flag["code"] == "withdrawn_unprompted" and "A race" in flag["message"]
