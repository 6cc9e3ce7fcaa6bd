"""Gemini CLI: the user's login and model, and nobody's hooks, extensions, MCP servers or instructions.

It is driven through `gemini --acp`, since on plain stdin it rewrites each `@` of the prompt. It has no setting for
effort that holds across its models, so a request's is ignored.
"""

from pathlib import Path

from ...base import paths
from ...base.agent_table import GEMINI
from ...errors import Refusal
from ..adapter import Check, Host, Request
from . import acp, events, replies
from .home import private_home


async def run(request: Request, host: Host) -> str:
    stream = events.Stream(host, request.folder)
    with private_home(request, host.workspace) as home:
        async with acp.connected(home, request.model, host) as gemini:
            await gemini.initialize()
            session = await gemini.new_session(request.folder)
            result = await gemini.prompt(session, request.prompt, stream)
        return stream.finish(result, replies.read(home.recording))


async def check(folder: Path, model: str | None = None) -> list[Check]:
    """It does all that a turn does before the prompt."""
    checks = []
    with paths.scratch() as workspace, private_home(Request("", folder), workspace) as home:
        try:
            async with acp.connected(home, model) as gemini:
                version = await gemini.initialize()
                checks.append(Check("gemini", "ok", f"{version} (tested with {GEMINI.tested_version})"))
                await gemini.new_session(folder)
        except Refusal as refusal:
            name = "gemini login" if refusal.code == "not_logged_in" else "gemini"
            return [*checks, Check(name, "failed", refusal.message)]
    return [*checks, Check("gemini login", "ok", "found; the first turn shows whether it is still valid")]
