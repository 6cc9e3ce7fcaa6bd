from tests.support import manual
from tests.support.mcp_client import connected
from tests.support.proving import record_run


async def test_an_agent_is_told_that_the_setting_does_not_cover_a_commit(world):
    world.env["NEGOTIATOR_PROVE"] = "true"
    async with connected(world) as call:
        started = await call(
            "start_session", kind="code", opening_position="", repo_root=str(world.repo), commit="HEAD"
        )
    assert started["proof_notice"].startswith("Nothing is run")


async def test_an_agent_is_told_that_the_tests_fail(world):
    record_run(id := manual.objected(), None, "failed")
    async with connected(world) as call:
        assert "tests fail" in (await call("get_session", session_id=id))["next"]
