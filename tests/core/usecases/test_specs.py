"""`review --spec`: where a spec comes from, and what becomes of it."""

import asyncio
import json
from pathlib import Path

import pytest

from review_negotiator.core.base import limits
from review_negotiator.core.consensus import brief
from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.rules.continuation import ReviewStep
from review_negotiator.core.usecases import briefing, continuing, export, queries, specs, start
from review_negotiator.core.usecases.consensus import start_consensus
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual, posting
from tests.support.consensus import PLAN, reports
from tests.support.mcp_client import in_process
from tests.support.model_server import answers, finding, says
from tests.support.outcomes import failed, flags
from tests.support.parts import by_part, part_of, write_parts
from tests.support.specs import (
    DIVIDES,
    HAS_ZERO,
    KEEPS_TITLE,
    LACKS_ZERO,
    SPEC,
    checks,
    group,
    guided_session,
    posted_by_hand,
    requirement,
    started,
)
from tests.support.world import FIXED, until


@pytest.fixture
def spec_file(world):
    path = world.folder / "plan.md"
    path.write_text(SPEC)
    return str(path)


def read(world, reference, scope=None, **options):
    return specs.attach(world.store, start.preview(world.store, scope or Scope()), reference, **options).subject.spec


def next_step(world, text=None, **request):
    work = start.preview(world.store, Scope())
    return continuing.plan(world.store, specs.attach_text(work, text) if text else work, continuing.Request(**request))


# With the real agents


def test_a_skipped_step_blocks_until_a_later_round_finds_it(world, spec_file):
    world.codex.script(checks("request_changes", DIVIDES, LACKS_ZERO))
    first = world.run("review", "--spec", spec_file)
    assert first.code == 10 and "✓ met      Divide a by b.  (calc.py:2)" in first.out
    assert "✗ missing  Return None when b is zero.  (calc.py, F1 open)" in first.out
    assert len(world.codex.requests) == 1 and SPEC in world.codex.requests[0].text

    Path(spec_file).write_text("Divide.")  # the stored spec is the one that counts
    world.write("calc.py", FIXED)
    world.codex.script(checks("approve", DIVIDES, HAS_ZERO))
    second = world.run("review", "--json")
    assert (second.code, second.json["round"], second.json["spec"]) == (0, 2, {"kind": "file", "name": "plan.md"})
    assert second.json["requirements"][1] == HAS_ZERO | {"in_spec": True, "finding": "F1"}
    assert SPEC in world.codex.requests[1].text


def test_a_reviewer_that_never_gives_a_checklist_fails_the_turn(world, spec_file):
    world.codex.otherwise = checks("approve")
    error = failed(world.run("review", "--spec", spec_file, "--json"))
    assert error["code"] == "bad_answer" and "`requirements` is empty" in error["message"]


def test_a_retry_that_drops_a_missing_requirement_is_flagged(world, spec_file):
    world.codex.script(checks("approve", DIVIDES, LACKS_ZERO), checks("approve", DIVIDES))
    session = world.run("review", "--spec", spec_file, "--json").json
    assert flags(session) == [("withdrawn_unprompted", 1, None)] and "b is zero" in session["flags"][0]["message"]


def test_a_missing_requirement_that_a_failed_turn_lost_is_flagged(world, spec_file):
    world.codex.script(checks("approve", DIVIDES, LACKS_ZERO), checks("approve", DIVIDES))
    assert failed(world.run("review", "--spec", spec_file, "--token-budget=1", "--json"))["code"] == "over_budget"
    assert flags(world.run("review", "--token-budget=0", "--json").json) == [("withdrawn_unprompted", 1, None)]


def test_several_parts_give_one_checklist_one_guide_and_one_verdict(world, spec_file):
    write_parts(world, 3)
    second = checks("approve", LACKS_ZERO, guide=[group("Values", "part2.py", "nowhere.py")], summary="Second.")
    world.codex.otherwise = by_part({1: checks("approve", DIVIDES, summary="First."), 2: second})
    result = world.run("review", "--spec", spec_file)
    assert [part_of(request) for request in world.codex.requests if SPEC in request.text] == [1]
    assert len(world.codex.requests) == 3
    assert "Codex approves all 3 parts." in result.out and "First." in result.out and "Second." not in result.out
    session = queries.find(world.store, None).as_json()
    assert [entry["state"] for entry in session["requirements"]] == ["met"]
    assert [group["files"] for group in session["guide"]] == [
        ["pkg/part2.py"],
        ["calc.py", "pkg/part1.py", "pkg/part3.py"],
    ]


def test_a_consult_shows_the_opinion_of_each_reviewer(world):
    world.codex.script(answers("approve", "One view."))
    world.claude.script(answers("approve", "Another view."))
    assert "One view.\n\nClaude:\nAnother view." in world.run("consult", "Safe?", "--reviewer", "codex,claude").out


def test_claude_is_not_failed_for_a_poor_guide(world, spec_file):
    world.claude.script(checks("approve", DIVIDES, guide="Read calc.py first."))
    assert world.run("review", "--spec", spec_file, "--reviewer", "claude").code == 0
    assert len(world.claude.requests) == 1


# Where a spec comes from


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf# \r\n\r\n---\r\n", "is empty"),
        (b"x" * (limits.SPEC_CHARS + 1), "limit of 100,000"),
        (SPEC.encode("utf-16"), "not UTF-8"),
        (b"-----BEGIN RSA PRIVATE KEY-----\n" + b"MIIEowIBAAKCAQEA" * 4 + b"\n", "hold a secret"),
        (None, "is no file"),
    ],
    ids=["empty", "only markup", "too large", "UTF-16", "a key", "absent"],
)
def test_a_bad_spec_is_refused_before_any_call(world, content, problem):
    if content is not None:
        (world.folder / "plan.md").write_bytes(content)
    result = world.run("review", "--spec", "../plan.md")
    assert result.code == 2 and problem in result.err
    assert (world.codex.requests, queries.listing(world.store, None)[1]) == ([], 0)


def test_a_file_saved_on_windows_is_the_same_spec(world):
    world.write("docs/plan.md", "\ufeff" + SPEC.replace("\n", "\r\n"))
    spec = read(world, "docs/plan.md")
    assert (spec.name, spec.text) == ("docs/plan.md", SPEC)


def test_a_github_issue_is_its_title_and_body(world, github):
    github.issue["body"] = "Return None\r\nfor zero."
    spec = read(world, "#9")
    assert (spec.name, spec.text) == (github.issue_url, "# Safe division\n\nReturn None\nfor zero.")


def test_an_issue_that_is_not_there_is_refused(world, github):
    with pytest.raises(Refusal, match="shows no issue #10"):
        read(world, github.issue_url.replace("/9", "/10"))


def test_a_plan_review_gives_its_latest_text(world):
    id = manual.objected(plan="Divide.\n")
    assert read(world, id).name == f"plan {id}, not agreed"
    manual.reply(id, fixed=["F1"], plan=SPEC)
    manual.review(id, "approve", rulings={"F1": "resolved"})
    assert (read(world, id).name, read(world, id).text) == (f"plan {id}", SPEC)


def test_the_start_of_an_id_is_no_spec(world):
    with pytest.raises(Refusal, match="a whole id"):
        read(world, manual.agreed(plan=SPEC)[:2])


def test_a_review_of_code_is_no_spec(world):
    with pytest.raises(Refusal, match="reviews code"):
        read(world, manual.agreed())


def test_a_consensus_run_gives_its_plan(world):
    world.codex.script(says(PLAN))
    id = start_consensus(world.store, brief.from_arguments(reports(world)), world.repo).id
    until(lambda: not queries.get_consensus(world.store, id).turn.running)
    assert read(world, id).text.strip() == PLAN.strip()


def test_a_file_that_the_reviewer_is_denied_is_no_spec(world):
    world.configure_claude({"permissions": {"deny": ["Read(./private.md)"]}})
    world.write("private.md", SPEC)
    work = start.preview(world.store, Scope(), AgentChoice(reviewer="claude"))
    with pytest.raises(Refusal, match="deny it private"):
        specs.attach(world.store, work, "private.md")


# An agreed plan


def test_review_names_a_plan_that_was_agreed_before_the_branch_was_made(world):
    world.git("switch", "-q", "main")
    id = manual.agreed(plan=SPEC)
    world.git("switch", "-q", "feature")
    world.codex.script(checks("approve"))
    assert f"give --spec {id}" in world.run("review").err


def test_a_plan_that_was_not_agreed_is_not_suggested(world):
    manual.objected(plan=SPEC)
    assert specs.suggested_source(world.store, start.preview(world.store, Scope())) is None


async def test_an_agent_is_told_to_pass_the_agreed_plan_and_can(world):
    id = manual.agreed(plan=SPEC)
    async with in_process(world) as call:
        assert f"spec {id}" in (await call("get_session", session_id=id))["next"]
        assert f"spec {id}" in (await call("start_session", kind="code", opening_position=""))["next"]
        session = await call("start_session", kind="code", opening_position="", spec=id)
    assert session["spec"] == {"kind": "plan", "name": f"plan {id}"} and "close this session" not in session["next"]


async def test_an_agent_cannot_have_a_file_read_that_is_closed_to_it(world, spec_file):
    world.configure_claude({"permissions": {"deny": ["Read(./denied.md)"]}})
    world.commit({".gitignore": "ignored.md\n", "ignored.md": SPEC, "denied.md": SPEC, "open.md": SPEC})
    (world.repo / "link.md").symlink_to(spec_file)
    async with in_process(world) as call:
        for path in (spec_file, "link.md", ".git/config", "ignored.md", "denied.md"):
            assert (await call.refused("start_session", kind="code", opening_position="", spec=path))[0] == "bad_input"
        assert (await call("start_session", kind="code", opening_position="", spec="open.md"))["spec"]["kind"] == "file"


# Later reviews


def test_only_another_spec_starts_a_new_session(world):
    posted_by_hand(started(), checks("approve", DIVIDES))
    steps = [next_step(world, text).step for text in (None, SPEC, "Multiply.")]
    assert steps == [ReviewStep.REPORT, ReviewStep.REPORT, ReviewStep.START_AS_ASKED]


def test_a_session_that_has_to_start_again_keeps_its_spec(world):
    posted_by_hand(started(), checks("approve", DIVIDES))
    plan = next_step(world, choice=AgentChoice(prove=True))
    assert (plan.step, plan.work.subject.spec.text) == (ReviewStep.START_AGAIN, SPEC)


def test_starting_again_without_the_spec_still_inherits_what_is_missing(world):
    posted_by_hand(started(), checks("request_changes", LACKS_ZERO))
    assert [finding.title for finding in queries.get(world.store, manual.start()).session.blockers] == [
        "Missing: Return None when b is zero."
    ]


def test_a_second_review_of_the_branch_is_offered_the_spec_of_the_first(world):
    posted_by_hand(id := started(), checks("approve", DIVIDES))
    assert f"give --spec {id}" in world.run("review", "--reviewer", "claude", "--dry-run").out
    assert read(world, id).text == SPEC


def test_a_miscopied_requirement_is_put_to_the_reviewer_again(world):
    miscopied = requirement("Returns nothing for a zero b.", "missing")
    posted_by_hand(id := started(), checks("request_changes", DIVIDES, miscopied, findings=[finding()]))
    session = manual.reply(id, pushback={"F1": "No."})
    brief = asyncio.run(briefing.reviewer_brief(world.store, session, world.folder / "brief"))
    assert "missing: Returns nothing for a zero b. (not found in the spec" in brief


def test_a_met_requirement_is_unclear_once_its_file_is_renamed(world):
    posted_by_hand(id := started(), checks("approve", DIVIDES, KEEPS_TITLE))
    world.git("mv", "README.md", "INDEX.md")
    manual.reply(id)
    assert [entry.state for entry in posted_by_hand(id, checks("approve", DIVIDES)).requirements] == ["met", "unclear"]


def test_work_that_is_rewritten_in_other_files_still_inherits_what_is_missing(world):
    posted_by_hand(started(), checks("request_changes", LACKS_ZERO))
    world.git("checkout", "main", "--", "calc.py")
    world.write("div.py", "div = lambda x, y: x / y\n")
    assert len(queries.get(world.store, manual.start()).session.blockers) == 1


def test_an_inherited_requirement_is_not_raised_twice(world):
    posted_by_hand(started(), checks("request_changes", LACKS_ZERO))
    assert len(posted_by_hand(started(), checks("request_changes", LACKS_ZERO)).findings) == 1


# What a requirement points to


@pytest.mark.parametrize(
    ("file", "line", "state"),
    [
        ("./calc.py:2", None, "met"),
        ("README.md", 1, "met"),
        ("calc.py", 99, "unclear"),
        ("made_up.py", 1, "unclear"),
        (None, 1, "unclear"),
    ],
)
def test_a_met_requirement_must_point_at_a_real_line(world, file, line, state):
    session = posted_by_hand(started(), checks("approve", requirement("Divide a by b", "MET", file, line)))
    assert session.requirements[0].state == state


def test_a_plan_can_be_checked_against_a_spec(world):
    id = started(scope=Scope(plan="We divide.\n"))
    session = posted_by_hand(id, checks("approve", requirement("Divide a by b", "met", None, 1)))
    assert (session.requirements[0].state, session.guide.in_reading_order) == ("met", [])


# Exports and posts


def test_the_exports_have_the_checklist(world):
    view = queries.get(world.store, guided_session(world))
    markdown = export.export(world.store, view, "markdown")
    assert "| ✗ missing | Return None when b is zero. | calc.py, F2 open | It raises instead. |" in markdown
    assert "1. The core (high risk, 2 files): src/two.py and calc.py." in markdown
    run = json.loads(export.export(world.store, view, "sarif"))["runs"][0]
    assert [entry["state"] for entry in run["properties"]["requirements"]] == ["met", "missing", "met"]


def test_a_posted_review_has_the_checklist_as_plain_text(world, github):
    id = started(SPEC + "Tell @everyone | <b>now</b>.\n", Scope(pull_request="7"))
    hostile = requirement("Tell @everyone | <b>now</b>.", "unclear")
    posted_by_hand(id, checks("approve", KEEPS_TITLE, hostile))
    posting.post(id)
    body = github.reviews[0]["body"]
    assert "| ✓ met | Keep the README's title. | README.md:1 |" in body and "| ? unclear | Tell" in body
    assert "@everyone" not in body and "<b>" not in body.replace("\\<", "")
