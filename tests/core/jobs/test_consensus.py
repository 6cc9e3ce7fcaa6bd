"""Consensus runs and debates, by the real agents."""

import json
import re
import signal
from functools import partial
from pathlib import Path

import pytest

from tests.support.consensus import PLAN, REPORTS, by_task, reports
from tests.support.model_server import Gate, fails, says
from tests.support.outcomes import tools
from tests.support.world import finish, until

STAMP = r"\d{8}-\d{6}"


@pytest.fixture(params=["codex", "claude"])
def agent(request, world):
    """The name of the agent that runs, whose model plays whichever part it is asked to."""
    if request.param == "claude":
        (world.bin / "codex").unlink()
    world.configure_codex('model = "gpt-5.5"')
    getattr(world, request.param).otherwise = by_task
    return request.param


def make_plan(world, agent, *arguments, named):
    """Runs a command that must write the plan under that name. Returns the request that asked for the plan."""
    result = world.run(*arguments)
    assert result.code == 0 and re.fullmatch(rf"\.tmp/{named}\.md\n", result.out), result
    assert Path(result.out.strip()).read_text().strip() == PLAN.strip()
    assert re.search(r"in \d+s, with [\d,]+k? tokens", result.err)
    return getattr(world, agent).requests[-1]


def assert_strong_reader_with_web_search(agent, request):
    if agent == "codex":
        assert request.body["reasoning"]["effort"] == "xhigh"
        assert any(tool["type"] == "web_search" and tool["external_web_access"] for tool in request.body["tools"])
        assert json.loads(request.headers["x-codex-turn-metadata"])["sandbox_mode"] == "read-only"
    else:
        assert tools(request) == {"Read", "Grep", "Glob", "WebSearch", "WebFetch"}
        assert "opus" in request.body["model"]


def test_each_agent_makes_a_plan_in_every_mode_from_the_whole_report(world, agent):
    consensus = partial(make_plan, world, agent, "consensus")

    from_issue_reports = consensus(*reports(world, "issue-7-"), named="issue-7-consensus")
    combined = Path(".tmp/issue-7-debate.md").read_text()
    assert combined.startswith("# Multi-Agent Debate Report: Dark mode\n")

    from_loose_reports = consensus(*reports(world), named=f"consensus-plan-{STAMP}")

    from_number = consensus("#7", named="issue-7-consensus")
    assert combined in from_number.text
    assert "Feature: Dark mode\n\nDescription: Dark mode" in from_number.text

    from_combined = consensus(".tmp/issue-7-debate.md", "Night", "Why so.", named=f"consensus-plan-{STAMP}")
    assert "Feature: Night\n\nDescription: Why so." in from_combined.text

    assert len(list(Path(".tmp").glob("debate-report-*.md"))) == 1
    assert ".tmp" not in world.git("status", "--short")
    for request in (from_issue_reports, from_loose_reports, from_number, from_combined):
        assert all(text in request.text for text in REPORTS.values())
        assert "# calc" not in request.text
        assert_strong_reader_with_web_search(agent, request)


def test_flags_override_how_the_agent_runs(world):
    world.codex.script(says(PLAN))
    options = ["--no-web", "--model", "gpt-5.5", "--effort", "low", "--json"]
    result = world.run("consensus", reports(world)[0], *options).json

    (request,) = world.codex.requests
    assert result["reviewer"] == "codex"
    assert request.body["reasoning"]["effort"] == "low"
    assert "web_search" not in [tool["type"] for tool in request.body["tools"]]


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (says(" "), "bad_answer"),
        (says("I can't help with that."), "bad_answer"),
        (fails(429, type="usage_limit_reached"), "rate_limited"),
    ],
    ids=["empty", "refusal", "usage limit"],
)
def test_an_earlier_plan_survives_a_failure_then_a_rerun(world, step, code):
    world.write(".tmp/issue-3-debate.md", REPORTS["bold"])
    plan = world.write(".tmp/issue-3-consensus.md", "Earlier.")
    world.codex.otherwise = step
    result = world.run("consensus", "3")
    assert (result.code, result.out, plan.read_text()) == (1, "", "Earlier.")
    assert code in result.err

    world.codex.script(says(PLAN))
    world.run("consensus", "3")
    assert [path.read_text() for path in plan.parent.glob("issue-3-consensus-before-*")] == ["Earlier."]
    assert plan.read_text() == max(plan.parent.glob("consensus-answer-*")).read_text() == PLAN


def test_a_plan_that_lacks_sections_is_kept_with_a_warning_for_each(world):
    world.write(".tmp/issue-3-debate.md", REPORTS["bold"])
    incomplete = PLAN.partition("## Risks")[0]
    world.codex.script(says(incomplete))
    result = world.run("consensus", "3", "--json")
    assert result.json["missing_sections"] == ["Risks", "Decisions", "Dissent"]
    assert result.err.count("! The plan has no") == 3
    plan = world.repo / ".tmp/issue-3-consensus.md"
    assert plan.read_text() == max(plan.parent.glob("consensus-answer-*")).read_text() == incomplete


def test_after_ctrl_c_the_run_goes_on_until_it_is_cancelled_by_the_id_that_was_printed(world):
    world.codex.script(gate := Gate(says(PLAN)))
    process = world.spawn("consensus", *reports(world))
    gate.wait()
    process.send_signal(signal.SIGINT)
    id = re.search(r"negotiator cancel (\w+)", finish(process).err)[1]
    assert "cancelled" in world.run("cancel", id).out and world.run("wait", id).code == 1
    until(lambda: not world.processes())
    assert not list(Path(".tmp").glob("consensus-plan-*"))


def test_each_agent_debates_a_feature_into_a_plan(world, agent):
    request = make_plan(world, agent, "debate", "Dark mode", "--issue", "8", named="issue-8-consensus")
    assert "# The reduction report" in request.text
    assert Path(".tmp/issue-8-critique.md").read_text().strip() == "# The critique report"
    assert ".tmp" not in world.git("status", "--short")


def half_failed_debate(world):
    """Holds both reports that follow the bold one until both are asked for, and then fails one of them."""
    gates = Gate(by_task), Gate(fails(400, message="Broken."))
    world.codex.script(by_task, *gates)
    process = world.spawn("debate", "Dark mode")
    for gate in gates:
        gate.wait()
    for gate in gates:
        gate.release()
    assert finish(process).code == 1


def test_a_debate_answers_the_bold_report_twice_side_by_side(world):
    half_failed_debate(world)
    assert all("# The bold report" in request.text for request in world.codex.requests[1:])


def test_a_debate_that_is_run_again_keeps_its_finished_reports(world):
    half_failed_debate(world)
    world.codex.otherwise = by_task
    result = world.run("debate", "Dark mode")
    assert (result.code, len(world.codex.requests), result.err.count("kept from the run")) == (0, 5, 2)
    assert not list(Path(".tmp").glob("*unfinished*"))
