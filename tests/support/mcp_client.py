"""A real MCP client on our server's stdio."""

import json
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters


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
