"""A client chooses what is reviewed."""

from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.mcp_client import connected
from tests.support.world import FIXED

CODE = {"kind": "code", "opening_position": "My case."}


async def test_each_source_is_taken_in_the_artifact_or_beside_it(world, github):
    world.git("add", world.write("new.py", "1\n"))
    given = [{"staged": True}, {"commit": "HEAD"}, {"range": "main..feature"}]
    async with connected(world) as call:
        for arguments in given:
            for placed in (arguments, {"artifact": arguments}):
                assert (await call("start_session", **CODE, **placed))["source"] in arguments
        await call("start_session", **CODE, pull_request=7)
        limited = await call("start_session", **CODE, paths=["new.py"], commit="", artifact={"pull_request": ""})
        assert (limited["source"], limited["paths"]) == ("worktree", ["new.py"])
        overview = (await call("list_sessions"))["overview"]
    assert {entry["source"] for entry in overview} == {"worktree", "staged", "commit", "range", "pull_request"}


async def test_a_named_source_with_no_change_does_not_become_the_whole_tree(world):
    world.git("switch", "-q", "main")
    async with connected(world) as call:
        for arguments in ({"staged": True}, {"range": "main..main"}, {"paths": ["calc.py"]}):
            assert await call.refused("start_session", **CODE, **arguments) == ("nothing_to_review", None)


async def test_sources_that_contradict_each_other_are_refused(world):
    plan = {"kind": "plan", "artifact": {"plan_markdown": "One.\n"}}
    async with connected(world) as call:
        for other in ({"staged": True}, {"artifact": {"commit": "main"}}, plan):
            assert await call.refused("start_session", **CODE | other, commit="HEAD") == ("bad_usage", None)


async def test_a_proposer_is_told_to_ask_before_committing_and_names_the_fix(world):
    id = manual.objected(scope=Scope(commit=world.git("rev-parse", "HEAD")))
    fix = world.commit({"calc.py": FIXED})
    async with connected(world) as call:
        assert "never commit without the user's say" in (await call("get_session", session_id=id))["next"]
        posted = await call("post_message", session_id=id, role="proposer", body="", disposition="revised", head=fix)
    assert posted["head_commit"] == fix
