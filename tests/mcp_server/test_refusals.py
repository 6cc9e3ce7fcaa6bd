"""Every refusal is JSON, with its code and the session's status."""

import json

import pytest

from review_negotiator.core.usecases import scheduling
from review_negotiator.mcp_server.server import Server
from tests.support import manual
from tests.support.mcp_client import connected
from tests.support.model_server import Gate

DUE = "awaiting_reviewer"
START = {"opening_position": "", "kind": "code"}


@pytest.fixture
def post(world):
    """The arguments of a message to a session that awaits its reviewer."""
    return {"session_id": manual.start(), "body": "x"}


async def test_the_proposers_server_gives_no_verdict(world, post):
    async with connected(world) as call:
        assert await call.refused("post_message", **post, role="reviewer", verdict="approve") == ("wrong_role", DUE)
        assert await call.refused("post_message", **post, role="proposer", verdict="approve") == ("wrong_role", DUE)


async def test_the_reviewers_server_proposes_nothing(world, post):
    async with connected(world, "reviewer") as call:
        assert await call.refused("post_message", **post, role="proposer") == ("wrong_role", DUE)
        assert await call.refused("start_session", **START) == ("wrong_role", None)


async def test_a_reply_out_of_turn_is_refused(world, post):
    async with connected(world) as call:
        refusal = await call.refused("post_message", **post, role="proposer", disposition="revised")
    assert refusal == ("invalid_transition", DUE)


async def test_an_unknown_role_session_or_tool_is_refused(world, post):
    async with connected(world) as call:
        assert await call.refused("post_message", **post, role="judge") == ("bad_usage", DUE)
        assert await call.refused("get_session", session_id="nope") == ("session_not_found", None)
        assert await call.refused("decide", session_id=post["session_id"]) == ("bad_usage", DUE)


async def test_a_bad_start_is_refused_by_its_cause(world):
    async with connected(world) as call:
        assert await call.refused("start_session", **START, base="main") == ("bad_usage", None)
        assert await call.refused("start_session", **START, base_ref="nope") == ("bad_base", None)
        assert await call.refused("start_session", **START, repo_root="/no/where") == ("repository_missing", None)
        assert await call.refused("start_session", opening_position="", kind="plan") == ("bad_usage", None)


async def test_an_objection_without_a_finding_is_refused(world, post):
    async with connected(world, "reviewer") as call:
        refusal = await call.refused("post_message", **post, role="reviewer", verdict="request_changes")
    assert refusal == ("bad_answer", DUE)


async def test_a_verdict_is_refused_while_a_turn_runs(world, post):
    world.codex.script(Gate())
    scheduling.start_review(world.store, post["session_id"])
    async with connected(world, "reviewer") as call:
        assert await call.refused("post_message", **post, role="reviewer", verdict="approve") == ("turn_running", DUE)


async def test_running_out_of_memory_is_a_refusal(world):
    server = Server(world.store, "proposer", world.folder)
    server.remove_tool("get_session")

    @server.tool()
    def get_session(session_id: str) -> str:
        raise MemoryError

    result = await server.call_tool("get_session", {"session_id": manual.start()})
    refusal = json.loads(result.content[0].text)
    assert result.is_error and (refusal["error"], refusal["currentStatus"]) == ("too_large", DUE)
