import asyncio
import re
import subprocess

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.mcp_client import connected
from tests.support.model_server import Gate, answers, calls, finding, says, shell
from tests.support.world import FIXED, until


async def test_a_client_takes_sessions_to_agreed_deadlocked_and_advised_then_promoted(world):
    async with connected(world) as call:

        async def started(**arguments):
            return (await call("start_session", opening_position="My case.", **arguments))["session_id"]

        id = await started(kind="code", artifact={"repo_root": str(world.repo), "base_ref": "main"})
        assert world.codex.requests == []
        world.codex.script(
            answers("request_changes", findings=[finding()]), answers("approve", rulings={"F1": "resolved"})
        )
        assert "push back" in (await call("run_turn", session_id=id))["next"]
        world.write("calc.py", FIXED)
        fixed = [{"finding": "F1", "disposition": "fixed", "note": "Guarded."}]
        await call("post_message", session_id=id, role="proposer", body="Done.", responses=fixed)
        agreed = await call("run_turn", session_id=id)
        assert agreed["status"] == "agreed" and agreed == world.run("show", id, "--json").json | {
            "next": agreed["next"]
        }

        id = await started(kind="code", max_rounds=1)
        world.codex.script(answers("request_changes", findings=[finding()]))
        assert "word for word" in (await call("run_turn", session_id=id))["next"]
        assert (await call("close_session", session_id=id))["outcome"] == "deadlocked"

        id = await started(kind="plan", mode="advise", artifact={"plan_markdown": "\ufeffOne.\r\n"})
        world.codex.script(answers("approve"), answers("approve"))
        assert (await call("run_turn", session_id=id))["status"] == "advised"
        revised = {"role": "proposer", "body": "", "disposition": "revised", "plan_markdown": "One.\nTwo.\n"}
        promoted = await call("post_message", session_id=id, **revised)
        assert (promoted["mode"], promoted["round"], api.get(id).session.snapshot.since.deletions) == (
            "negotiate",
            2,
            0,
        )
        assert (await call("run_turn", session_id=id))["status"] == "agreed"
        assert (await call("list_sessions", repo_root=str(world.repo)))["total"] == 3


async def test_every_refusal_is_json_and_a_server_posts_in_its_own_role_alone(world):
    id, due = by_hand.start(), "awaiting_reviewer"
    post = {"session_id": id, "body": "x"}
    async with connected(world) as call:
        assert await call.refused("post_message", **post, role="reviewer", verdict="approve") == ("wrong_role", due)
        assert await call.refused("post_message", **post, role="proposer", verdict="approve") == ("wrong_role", due)
        assert await call.refused("post_message", **post, role="proposer", disposition="revised") == (
            "invalid_transition",
            due,
        )
        assert await call.refused("post_message", **post, role="judge") == ("bad_usage", due)
        assert await call.refused("get_session", session_id="nope") == ("session_not_found", None)
        assert await call.refused("decide", session_id=id) == ("bad_usage", due)
        start = {"opening_position": "", "kind": "code"}
        assert await call.refused("start_session", **start, base="main") == ("bad_usage", None)
        assert await call.refused("start_session", **start, base_ref="nope") == ("bad_base", None)
        assert await call.refused("start_session", **start, repo_root="/no/where") == ("repository_missing", None)
        assert await call.refused("start_session", opening_position="", kind="plan") == ("bad_usage", None)
        tools = (await call.client.list_tools()).tools
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {"get_session", "list_sessions"}
    async with connected(world, "reviewer") as call:
        assert await call.refused("post_message", **post, role="proposer") == ("wrong_role", due)
        assert await call.refused("start_session", **start) == ("wrong_role", None)
        assert await call.refused("post_message", **post, role="reviewer", verdict="request_changes") == (
            "bad_answer",
            due,
        )
        world.codex.script(Gate())
        api.run_turn(id)
        assert await call.refused("post_message", **post, role="reviewer", verdict="approve") == ("turn_running", due)


async def test_with_no_change_the_whole_tree_is_reviewed(world):
    world.git("switch", "-q", "main")
    async with connected(world) as call:
        session = await call("start_session", kind="code", opening_position="")
    assert len(api.files(session["session_id"], 1, "whole")) == 2


async def test_run_turn_sends_progress_returns_within_its_wait_and_the_turn_outlives_the_client(world):
    id, heard = by_hand.start(), []

    async def hear(progress, total, message):
        heard.append(message)

    world.codex.script(shell("cat calc.py"), gate := Gate(answers("approve")))
    async with connected(world) as call:
        await call("run_turn", session_id=id, wait_seconds=0)
        await asyncio.to_thread(gate.wait)
        result = await call("run_turn", hear, session_id=id, wait_seconds=1)
    assert (result["turn"]["state"], "messages" in result, heard[-1]) == ("running", False, "cat calc.py")
    gate.release()
    assert world.run("wait").code == 0


async def test_a_turn_that_failed_between_two_calls_is_reported_and_not_run_again(world):
    id = by_hand.start()
    async with connected(world) as call:
        await call("run_turn", session_id=id, wait_seconds=0)
        until(lambda: api.get(id).setback)
        result = await call("run_turn", session_id=id)
    assert (result["turn"]["state"], len(api.get(id).turns)) == ("failed", 1) and "invent no review" in result["next"]


def test_the_real_codex_reads_its_brief_and_posts_a_verdict_through_the_reviewers_server(world):
    id = by_hand.start()
    skill = world.home / ".agents/skills/negotiation-reviewer/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(world.run("setup", "--codex-skill").out)
    settings = f'required = true\nenv = {{ NEGOTIATOR_HOME = "{world.state}" }}\n'
    world.configure_codex(
        tables=f'[mcp_servers.negotiator]\ncommand = "negotiator"\nargs = ["mcp", "--role", "reviewer"]\n{settings}'
    )
    verdict = {"role": "reviewer", "body": "No.", "verdict": "request_changes", "findings": [finding()]}
    world.codex.script(
        calls("get_session", {"session_id": id}, "mcp__negotiator"),
        lambda request: shell("cat " + re.search(r"Read it first: (\S+\.patch)", request.text)[1]),
        calls("post_message", {"session_id": id, **verdict}, "mcp__negotiator"),
        says("Posted."),
    )
    command = ["codex", "exec", "-s", "read-only", f"$negotiation-reviewer {id}"]
    subprocess.run(command, env=world.env, stdin=subprocess.DEVNULL, capture_output=True, check=True)

    session, seen = api.get(id).session, world.codex.requests[-1].text
    assert (session.status, session.messages[1].author, session.findings[0].evidence) == (
        "awaiting_proposer",
        "codex",
        "verified",
    )
    assert "Never yield just to finish" in seen and "+    return a / b" in seen


async def test_the_next_round_starts_though_the_last_ones_end_was_never_fetched_by_run_turn(world):
    id = by_hand.start()
    world.codex.script(
        answers("request_changes", findings=[finding()]), answers("approve", rulings={"F1": "withdrawn"})
    )
    async with connected(world) as call:
        await call("run_turn", session_id=id, wait_seconds=0)
        until(lambda: not api.get(id).running)
        by_hand.reply(id, pushback={"F1": "No."})
        assert (await call("run_turn", session_id=id))["status"] == "agreed"


async def test_an_approval_by_hand_does_not_land_on_work_that_its_brief_did_not_hold(world):
    id = by_hand.start()
    approval = {"session_id": id, "role": "reviewer", "body": "Fine.", "verdict": "approve"}
    async with connected(world, "reviewer") as call:
        await call("get_session", session_id=id)
        world.write("late.py", "1\n")
        assert world.run("turn").code == 1
        assert await call.refused("post_message", **approval) == ("invalid_transition", "awaiting_reviewer")
        assert "late.py" in (await call("get_session", session_id=id))["brief"]
        assert (await call("post_message", **approval))["status"] == "agreed"
