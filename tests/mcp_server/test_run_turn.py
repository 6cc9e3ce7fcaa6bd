"""Turns that last longer than a tool call."""

import asyncio

from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.mcp_client import connected
from tests.support.model_server import Gate, answers, finding, shell
from tests.support.world import until


async def test_run_turn_reports_progress_until_its_wait_is_over(world):
    id, heard = manual.start(), []

    async def hear(progress, total, message):
        heard.append(message)

    world.codex.script(shell("cat calc.py"), gate := Gate(answers("approve")))
    async with connected(world) as call:
        await call("run_turn", session_id=id, wait_seconds=0)
        await asyncio.to_thread(gate.wait)
        result = await call("run_turn", hear, session_id=id, wait_seconds=1)
    assert (result["turn"]["state"], "messages" in result, heard[-1]) == ("running", False, "cat calc.py")


async def test_a_turn_outlives_the_client(world):
    id = manual.start()
    world.codex.script(gate := Gate(answers("approve")))
    async with connected(world) as call:
        await call("run_turn", session_id=id, wait_seconds=0)
        await asyncio.to_thread(gate.wait)
    gate.release()
    assert world.run("wait").code == 0


async def test_a_turn_that_failed_between_two_calls_is_reported_instead_of_run_again(world):
    id = manual.start()
    async with connected(world) as call:
        await call("run_turn", session_id=id, wait_seconds=0)
        until(lambda: queries.get(world.store, id).failed_turn)
        result = await call("run_turn", session_id=id)
    assert (result["turn"]["state"], len(queries.get(world.store, id).turns)) == (
        "failed",
        1,
    ) and "invent no review" in result["next"]


async def test_the_next_round_starts_though_the_last_ones_end_was_never_fetched_by_run_turn(world):
    id = manual.start()
    world.codex.script(
        answers("request_changes", findings=[finding()]), answers("approve", rulings={"F1": "withdrawn"})
    )
    async with connected(world) as call:
        await call("run_turn", session_id=id, wait_seconds=0)
        until(lambda: not queries.get(world.store, id).running)
        manual.reply(id, pushback={"F1": "No."})
        assert (await call("run_turn", session_id=id))["status"] == "agreed"


async def test_run_turn_answers_by_default_before_a_client_gives_up_at_a_minute(world):
    async with connected(world) as call:
        tools = {tool.name: tool.input_schema for tool in (await call.client.list_tools()).tools}
    assert tools["run_turn"]["properties"]["wait_seconds"]["default"] == 50


async def test_a_client_can_choose_a_panel(world):
    world.codex.script(answers("approve"))
    world.claude.script(answers("approve"))
    start = {"kind": "code", "opening_position": "Mine.", "repo_root": str(world.repo), "reviewer": "codex,claude"}
    async with connected(world) as call:
        started = await call("start_session", **start)
        session = await call("run_turn", session_id=started["session_id"], wait_seconds=100)
    assert (started["calls"], session["status"]) == (2, "agreed")
    assert [reading["reviewer"] for reading in session["messages"][1]["readings"]] == ["codex", "claude"]
