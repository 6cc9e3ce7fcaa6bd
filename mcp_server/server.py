"""The MCP server on stdio. Every refusal, a bad argument too, reaches the client as the same JSON object."""

import asyncio
import inspect
import json
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import ValidationError

from ..core.base import paths
from ..core.errors import Refusal, out_of_memory
from ..core.model.finding import Role
from ..core.store.database import default_store
from ..core.usecases import queries
from .tools import Tools

_INSTRUCTIONS = {
    "proposer": "Argue a change or a plan with an independent AI reviewer. Use it only when the user asks for a "
    "second opinion or a negotiated review: each round is a long, paid agent run. Call start_session, then "
    "run_turn, and follow the `next` field of each result.",
    "reviewer": "Act as the reviewer of a negotiation, when the user asks you to. Call get_session, follow its "
    "`brief`, and answer with post_message.",
}
# Claude Code would otherwise hide the tools behind a search, and a long result behind a file.
_META = {"anthropic/alwaysLoad": True, "anthropic/maxResultSizeChars": 400_000}


class Server(MCPServer[None]):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        try:
            await self._check_names(name, arguments)
            return await super().call_tool(name, arguments, context)
        except Refusal as error:
            refusal = error
        except ToolError as error:
            if isinstance(error.__cause__, Refusal):
                refusal = error.__cause__
            elif isinstance(error.__cause__, MemoryError):
                refusal = out_of_memory()
            elif isinstance(error.__cause__, ValidationError):
                faults = (
                    f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.__cause__.errors()[:5]
                )
                refusal = Refusal("bad_usage", f"Mend these arguments, and call again. {'; '.join(faults)}.")
            else:
                raise
        if refusal.status is None and isinstance(session_id := arguments.get("session_id"), str):
            with suppress(Refusal, MemoryError):
                refusal.status = (await asyncio.to_thread(queries.find, default_store(), session_id)).session.status
        return CallToolResult(is_error=True, content=[TextContent(type="text", text=json.dumps(refusal.as_json()))])

    async def _check_names(self, name: str, arguments: dict[str, Any]) -> None:
        """The SDK drops an unknown argument, and a misspelt `base_ref` would then review something else."""
        known = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        if name not in known:
            raise Refusal("bad_usage", f"There is no tool {name!r}. Use one of: {', '.join(known)}.")
        if unknown := [argument for argument in arguments if argument not in known[name]]:
            raise Refusal("bad_usage", f"{name} takes no {unknown[0]!r}. It takes: {', '.join(known[name])}.")


def serve(role: Role) -> None:
    server = Server(
        "negotiator", instructions=_INSTRUCTIONS[role], version=version("review-negotiator"), log_level="CRITICAL"
    )
    reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    adds = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
    with paths.scratch() as folder:
        tools = Tools(role, folder)
        for tool, annotations in (
            (tools.start_session, adds),
            (tools.run_turn, adds.model_copy(update={"open_world_hint": True})),  # it sends code to a model
            (tools.get_session, reads),
            (tools.post_message, adds),
            (tools.ask, adds.model_copy(update={"open_world_hint": True})),
            (tools.close_session, adds.model_copy(update={"destructive_hint": True})),
            (tools.list_sessions, reads),
        ):
            server.add_tool(tool, description=inspect.getdoc(tool), annotations=annotations, meta=_META)
        server.run()
