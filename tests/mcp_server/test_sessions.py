"""A proposer's client takes a session to each of its ends."""

from review_negotiator.core.usecases import moves, queries
from tests.support import manual
from tests.support.mcp_client import connected
from tests.support.model_server import Gate, answers, finding, says
from tests.support.world import FIXED


async def start(call, **arguments):
    return (await call("start_session", opening_position="My case.", **arguments))["session_id"]


async def test_a_client_takes_a_session_to_agreement(world):
    async with connected(world) as call:
        id = await start(call, kind="code", artifact={"repo_root": str(world.repo), "base_ref": "main"})
        assert world.codex.requests == []
        world.codex.script(answers("request_changes", findings=[finding()]))
        assert "push back" in (await call("run_turn", session_id=id))["next"]

        world.write("calc.py", FIXED)
        fixed = [{"finding": "F1", "disposition": "fixed", "note": "Guarded."}]
        await call("post_message", session_id=id, role="proposer", body="Done.", responses=fixed)
        world.codex.script(answers("approve", rulings={"F1": "resolved"}))
        agreed = await call("run_turn", session_id=id)
    assert agreed["status"] == "agreed"
    assert agreed == world.run("show", id, "--json").json | {"next": agreed["next"]}


async def test_a_client_closes_a_deadlock(world):
    world.codex.script(answers("request_changes", findings=[finding()]))
    async with connected(world) as call:
        id = await start(call, kind="code", max_rounds=1)
        assert "word for word" in (await call("run_turn", session_id=id))["next"]
        assert (await call("close_session", session_id=id))["outcome"] == "deadlocked"


async def test_a_client_promotes_advice_with_a_revised_plan(world):
    world.codex.script(answers("approve"), answers("approve"))
    async with connected(world) as call:
        id = await start(call, kind="plan", mode="advise", artifact={"plan_markdown": "\ufeffOne.\r\n"})
        assert (await call("run_turn", session_id=id))["status"] == "advised"

        revised = {"role": "proposer", "body": "", "disposition": "revised", "plan_markdown": "One.\nTwo.\n"}
        promoted = await call("post_message", session_id=id, **revised)
        assert (promoted["mode"], promoted["round"]) == ("negotiate", 2)
        assert queries.get(world.store, id).session.snapshot.since.deletions == 0
        assert (await call("run_turn", session_id=id))["status"] == "agreed"


async def test_a_client_lists_the_repositorys_sessions_of_every_kind(world):
    manual.agreed()
    moves.close(world.store, manual.objected(max_rounds=1))
    async with connected(world) as call:
        await start(call, kind="plan", mode="advise", artifact={"plan_markdown": "One.\n"})
        assert (await call("list_sessions", repo_root=str(world.repo)))["total"] == 3


async def test_with_no_change_the_whole_tree_is_reviewed(world):
    world.git("switch", "-q", "main")
    async with connected(world) as call:
        session = await call("start_session", kind="code", opening_position="")
    assert len(queries.files(world.store, session["session_id"], 1, "whole")) == 2


async def test_only_the_tools_that_read_are_marked_read_only(world):
    async with connected(world) as call:
        tools = (await call.client.list_tools()).tools
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {"get_session", "list_sessions"}


async def test_a_client_that_asks_again_gets_the_answer_of_its_first_question(world):
    question = {"session_id": manual.objected(), "finding": "F1", "question": "Which input?"}
    world.codex.script(gate := Gate(says("Zero.")))
    async with connected(world) as call:
        assert (await call("ask", wait_seconds=0, **question))["state"] == "running"
        gate.released.set()
        assert (await call("ask", **question))["answer"] == "Zero."
        moves.decide(world.store, question["session_id"], "proposer", "Later.", "F1", defer=True)
        assert "has settled it" in (await call("get_session", session_id=question["session_id"]))["next"]
    assert len(world.codex.requests) == 1
