"""One session through every MCP tool, in both roles."""

import asyncio

from tests.released.shapes import outline, shape
from tests.support.mcp_client import connected
from tests.support.model_server import Gate, answers, finding
from tests.support.world import FIXED


class McpTour:
    def __init__(self, world):
        self.tools = {}  # by role
        self.results = {}  # by role and step
        world.make_change()
        asyncio.run(self._walk(world))

    def extras(self, session_shape):
        """The shape of what each result holds beside the session object. Listed sessions are left out."""
        found = {}
        for step, result in self.results.items():
            extra = {key: value for key, value in result.items() if f"$.{key}" not in session_shape}
            found[step] = shape([extra | ({"sessions": []} if "sessions" in extra else {})])
        return found

    async def _walk(self, world):
        async with connected(world) as proposer, connected(world, "reviewer") as reviewer:
            callers, root = {"proposer": proposer, "reviewer": reviewer}, str(world.repo)
            for role, caller in callers.items():
                listed = (await caller.client.list_tools()).tools
                self.tools[role] = {tool.name: outline(tool.input_schema) for tool in listed}

            async def call(side, tool, note="", **arguments):
                self.results[f"{side}: {tool}{note}"] = result = await callers[side](tool, **arguments)
                return result

            started = await call("proposer", "start_session", kind="code", opening_position="Mine.", repo_root=root)
            its = {"session_id": started["session_id"]}
            await call("proposer", "get_session", **its)
            await call("reviewer", "get_session", ", on its move", **its)
            review = {"body": "No.", "verdict": "request_changes", "findings": [finding()]}
            await call("reviewer", "post_message", **its, role="reviewer", **review)
            await call("reviewer", "get_session", **its)
            await call("proposer", "overrule_or_defer", **its, findings=["F1"], action="defer", reason="Later.")
            fixed = [{"finding": "F1", "disposition": "fixed"}]  # before it is, which earns a caution
            await call("proposer", "post_message", **its, role="proposer", body="Done.", responses=fixed)
            world.write("calc.py", FIXED)
            world.codex.script(gate := Gate(answers("approve", rulings={"F1": "resolved"})))
            for role in callers:
                await call(role, "run_turn", ", still running", **its, wait_seconds=0)
            gate.release()
            for role in callers:
                await call(role, "run_turn", **its)
                await call(role, "list_sessions", repo_root=root)
            await call("proposer", "close_session", **its)
            other = await proposer("start_session", kind="code", opening_position="Again.", repo_root=root)
            await call("reviewer", "close_session", session_id=other["session_id"])
