"""A real MCP client of our server."""

import json
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from review_negotiator.mcp_server.server import Server


class Caller:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, on_progress=None, **arguments):
        result = await self.client.call_tool(tool, arguments, progress_callback=on_progress)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def refused(self, tool, **arguments):
        """The refusal's code and status."""
        result = await self.client.call_tool(tool, arguments)
        refusal = json.loads(result.content[0].text)
        assert result.is_error and set(refusal) == {"error", "message", "currentStatus"} and refusal["message"]
        return refusal["error"], refusal["currentStatus"]


@asynccontextmanager
async def connected(world, role="proposer"):
    command = str(world.bin / "negotiator")
    async with Client(StdioServerParameters(command=command, args=["mcp", "--role", role], env=world.env)) as client:
        yield Caller(client)


@asynccontextmanager
async def in_process(world, role="proposer", **options):
    """A client that calls itself Claude Code, on a server that needs no process of its own."""
    server = Server(world.store, role, world.folder / "tmp")
    async with Client(server, client_info=Implementation(name="claude-code", version="1"), **options) as client:
        yield Caller(client)
