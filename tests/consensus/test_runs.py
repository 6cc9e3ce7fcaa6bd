import json
import re
import signal
from pathlib import Path

import pytest

from review_negotiator.core.consensus import task
from review_negotiator.core.demo.debate import PLAN
from tests.support.model_server import Gate, fails, says
from tests.support.world import finish, until

TRICKY = "a & b | c \\1 \\n {{FEATURE_NAME}} {{COMBINED_REPORT}} @README.md $HOME"
REPORTS = {"bold": f"# Feature: Dark mode\n\n{TRICKY}\n", "critique": "Too big.\n", "reducer": "One flag.\n"}
STAMP = r"\d{8}-\d{6}"


def reports(world, prefix=""):
    return [world.write(f"{prefix}{role}.md", text).name for role, text in REPORTS.items()]


def by_task(request):
    role = re.search(r"# Write the (bold|critique|reduction)", request.text)
    return says(f"# The {role[1]} report\n" if role else PLAN)


@pytest.mark.parametrize("agent", ["codex", "claude"])
def test_each_agent_makes_a_plan_in_every_mode_from_the_whole_report(world, agent):
    if agent == "claude":
        (world.bin / "codex").unlink()
    world.configure_codex('model = "gpt-5.5"')
    server = getattr(world, agent)
    server.otherwise = by_task

    def plan_of(*arguments, named):
        result = world.run(*arguments)
        assert result.code == 0 and re.fullmatch(rf"\.tmp/{named}\.md\n", result.out), result
        assert Path(result.out.strip()).read_text().strip() == PLAN.strip()
        assert re.search(r"in \d+s, with [\d,]{5} tokens", result.err)
        return server.requests[-1]

    requests = [plan_of("consensus", *reports(world, "issue-7-"), named="issue-7-consensus")]
    combined = Path(".tmp/issue-7-debate.md").read_text()
    assert combined.startswith("# Multi-Agent Debate Report: Dark mode\n")
    requests.append(plan_of("consensus", *reports(world), named=f"consensus-plan-{STAMP}"))
    requests.append(plan_of("consensus", "#7", named="issue-7-consensus"))
    requests.append(plan_of("consensus", ".tmp/issue-7-debate.md", "Night", "Why so.", named=f"consensus-plan-{STAMP}"))

    assert len(list(Path(".tmp").glob("debate-report-*.md"))) == 1 and ".tmp" not in world.git("status", "--short")
    assert combined in requests[2].text and "Feature: Dark mode\n\nDescription: Dark mode" in requests[2].text
    assert "Feature: Night\n\nDescription: Why so." in requests[3].text
    for request in requests:
        assert all(text in request.text for text in REPORTS.values()) and "# calc" not in request.text
        if agent == "codex":
            assert request.body["reasoning"]["effort"] == "xhigh"
            assert any(tool["type"] == "web_search" and tool["external_web_access"] for tool in request.body["tools"])
            assert json.loads(request.headers["x-codex-turn-metadata"])["sandbox_mode"] == "read-only"
        else:
            assert {tool["name"] for tool in request.body["tools"]} == {"Read", "Grep", "Glob", "WebSearch", "WebFetch"}
            assert "opus" in request.body["model"]

    assert "# The reduction report" in plan_of("debate", "Dark mode", "--issue", "8", named="issue-8-consensus").text
    assert Path(".tmp/issue-8-critique.md").read_text().strip() == "# The critique report"


def test_flags_override_the_agent_and_a_template_is_filled_in_one_pass(world):
    world.codex.script(says("Just do it."))
    world.write("own.md", "\ufeffPlan {{FEATURE_NAME}}.\r\n{{COMBINED_REPORT}}")
    flags = ["--no-web", "--model", "gpt-5.5", "--effort", "low", "--template", "own.md", "--json"]
    result = world.run("consensus", reports(world)[0], "{{FEATURE_DESCRIPTION}}", *flags).json

    (request,) = world.codex.requests
    assert "Plan {{FEATURE_DESCRIPTION}}.\n" + REPORTS["bold"] in request.text
    assert request.body["reasoning"]["effort"] == "low" and "web_search" not in [
        t["type"] for t in request.body["tools"]
    ]
    assert (result["reviewer"], result["missing_sections"], Path(result["path"]).read_text()) == (
        "codex",
        [],
        "Just do it.",
    )


def test_the_order_of_three_reports_is_shuffled_and_recorded_and_runs_in_one_second_get_their_own_files(world):
    brief = task.from_arguments(reports(world))
    laid = [task.lay_out(brief, world.repo, None, True) for _ in range(40)]
    assert len({it.plan for it in laid}) == 40 and {it.order[0] for it in laid} == set(REPORTS)
    for it in laid:
        assert sorted(REPORTS, key=lambda role: it.prompt.read_text().index(REPORTS[role])) == it.order


def test_reports_saved_with_a_bom_crlf_or_leading_blank_lines_read_as_clean_ones(world):
    clean = task.from_arguments(reports(world))
    for role, text in REPORTS.items():
        world.write(f"{role}.md", "\ufeff\r\n \r\n" + text.replace("\n", "\r\n"))
    assert task.from_arguments([f"{role}.md" for role in REPORTS]) == clean


@pytest.mark.parametrize(
    ("content", "said"),
    [(None, "No such file"), (b" \n", "is empty"), (b"\x89PNG\0", "not UTF-8"), (b"x" * 900_001, "900,000")],
    ids=["missing", "empty", "binary", "too long"],
)
def test_a_bad_report_is_refused_by_its_path_before_any_agent_runs(world, content, said):
    if content is not None:
        world.write(".tmp/issue-3-debate.md", content)
    result = world.run("consensus", "3")
    assert (result.code, result.out, world.codex.requests) == (2, "", [])
    assert ".tmp/issue-3-debate.md" in result.err and said in result.err


def test_reports_that_together_pass_the_prompts_limit_are_refused_and_nothing_is_written(world):
    names = [world.write(f"{role}.md", "x" * 300_000).name for role in REPORTS]
    assert world.run("consensus", *names, "--json").json["error"] == "too_large" and not Path(".tmp").exists()


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (says(" "), "bad_answer"),
        (says("I can't help with that."), "bad_answer"),
        (fails(429, type="usage_limit_reached"), "rate_limited"),
    ],
    ids=["empty", "refusal", "usage limit"],
)
def test_a_failure_leaves_the_earlier_plan_and_a_rerun_keeps_it_beside_the_new_one(world, step, code):
    world.write(".tmp/issue-3-debate.md", REPORTS["bold"])
    plan = world.write(".tmp/issue-3-consensus.md", "Earlier.")
    world.codex.otherwise = step
    result = world.run("consensus", "3")
    assert (result.code, result.out, plan.read_text()) == (1, "", "Earlier.") and code in result.err

    world.codex.script(says(partial := PLAN.partition("## Risks")[0]))
    result = world.run("consensus", "3", "--json")
    assert (
        result.json["missing_sections"] == ["Risks", "Decisions", "Dissent"]
        and result.err.count("! The plan has no") == 3
    )
    assert [path.read_text() for path in plan.parent.glob("issue-3-consensus-before-*")] == ["Earlier."]
    assert plan.read_text() == max(plan.parent.glob("consensus-answer-*")).read_text() == partial


def test_a_debate_writes_the_critique_and_reduction_side_by_side_and_a_rerun_keeps_finished_reports(world):
    gates = Gate(by_task), Gate(fails(400, message="Broken."))
    world.codex.script(by_task, *gates)
    process = world.spawn("debate", "Dark mode")
    for gate in gates:
        gate.wait()
    for gate in gates:
        gate.release()
    assert finish(process).code == 1 and all("# The bold report" in it.text for it in world.codex.requests[1:])

    world.codex.otherwise = by_task
    result = world.run("debate", "Dark mode")
    assert (result.code, len(world.codex.requests), result.err.count("kept from the run")) == (0, 5, 2)
    assert not list(Path(".tmp").glob("*unfinished*"))


def test_after_ctrl_c_the_run_goes_on_until_it_is_cancelled_by_the_id_that_was_printed(world):
    world.codex.script(gate := Gate(says(PLAN)))
    process = world.spawn("consensus", *reports(world))
    gate.wait()
    process.send_signal(signal.SIGINT)
    id = re.search(r"negotiator cancel (\w+)", finish(process).err)[1]
    assert "cancelled" in world.run("cancel", id).out and world.run("wait", id).code == 1
    until(lambda: not world.processes())
    assert not list(Path(".tmp").glob("consensus-plan-*"))
