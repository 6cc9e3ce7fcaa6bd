"""The MCP server on stdio. Every refusal, including one of a bad argument, reaches the client in the same JSON form."""

import asyncio
import inspect
import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import ValidationError

from ..core.base import paths
from ..core.errors import Refusal, out_of_memory
from ..core.model.finding import Role
from ..core.store.database import Store
from ..core.usecases import queries
from .tools import Tools

_INSTRUCTIONS = {
    "proposer": "Argue a change or a plan with an independent AI reviewer. Use it only when the user asks for a "
    "second opinion or a negotiated review: each round is a long, paid agent run. Call list_sessions first. "
    "If `open_on_branch` has a review of this work, continue it from get_session. Otherwise call start_session. "
    "Follow the `next` field of each result.",
    "reviewer": "Act as the reviewer of a negotiation, when the user asks you to. Call get_session, follow its "
    "`brief`, and answer with post_message.",
}
# Without these, Claude Code hides the tools behind a search, and a long result behind a file.
_META = {"anthropic/alwaysLoad": True, "anthropic/maxResultSizeChars": 400_000}

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_CALLS_A_MODEL = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
_IRREVERSIBLE = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


def serve(store: Store, role: Role) -> None:
    """Serve the tools for one side of a negotiation, until the client disconnects."""
    with paths.scratch() as folder:
        Server(store, role, folder).run()


class Server(MCPServer[None]):
    """An MCP server that reports each refusal as JSON, with its code and the session's status."""

    def __init__(self, store: Store, role: Role, folder: Path) -> None:
        super().__init__(
            "negotiator", instructions=_INSTRUCTIONS[role], version=version("review-negotiator"), log_level="CRITICAL"
        )
        self._store = store
        tools = Tools(store, role, folder)
        for tool, annotations in (
            (tools.start_session, _WRITES),
            (tools.run_turn, _CALLS_A_MODEL),
            (tools.get_session, _READS),
            (tools.post_message, _WRITES),
            (tools.ask, _CALLS_A_MODEL),
            (tools.overrule_or_defer, _WRITES),
            (tools.close_session, _IRREVERSIBLE),
            (tools.list_sessions, _READS),
        ):
            self.add_tool(tool, description=inspect.getdoc(tool), annotations=annotations, meta=_META)

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        try:
            await self._require_known_names(name, arguments)
            return await super().call_tool(name, arguments, context)
        except Refusal as error:
            refusal = error
        except ToolError as error:
            refusal = _as_refusal(error)
        session_id = arguments.get("session_id")
        if refusal.status is None and isinstance(session_id, str):
            with suppress(Refusal, MemoryError):
                view = await asyncio.to_thread(queries.find, self._store, session_id)
                refusal.status = view.session.status
        content = TextContent(type="text", text=json.dumps(refusal.as_json()))
        return CallToolResult(is_error=True, content=[content])

    async def _require_known_names(self, name: str, arguments: dict[str, Any]) -> None:
        """Refuse an unknown tool or argument.

        The SDK would drop an unknown argument, so a misspelt `base_ref` would review the wrong change.
        """
        parameters = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        if name not in parameters:
            raise Refusal("bad_usage", f"There is no tool {name!r}. Use one of: {', '.join(parameters)}.")
        for argument in arguments:
            if argument not in parameters[name]:
                raise Refusal("bad_usage", f"{name} takes no {argument!r}. It takes: {', '.join(parameters[name])}.")


def _as_refusal(error: ToolError) -> Refusal:
    """Return the refusal that the SDK wrapped in this error. If the cause is a bug, raise the error again."""
    cause = error.__cause__
    if isinstance(cause, Refusal):
        return cause
    if isinstance(cause, MemoryError):
        return out_of_memory()
    if isinstance(cause, ValidationError):
        problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in cause.errors()[:5]]
        return Refusal("bad_usage", f"Fix these arguments, and call again. {'; '.join(problems)}.")
    raise error
