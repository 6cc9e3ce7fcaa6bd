"""Gemini CLI: the user's login and model, and nobody's hooks, extensions, MCP servers or instructions.

It is driven through `gemini --acp`, since on plain stdin it rewrites each `@` of the prompt. It has no setting for
effort that holds across its models, so a request's is ignored.
"""

from pathlib import Path

from ..base import paths
from ..base.agent_table import GEMINI
from ..errors import Refusal
from . import gemini_acp, gemini_events, gemini_home, gemini_replies
from .adapter import Check, Host, Request


async def run(request: Request, host: Host) -> str:
    stream = gemini_events.Stream(host, request.folder)
    with gemini_home.private(request, host.workspace) as home:
        async with gemini_acp.connected(home, request.model, host) as gemini:
            await gemini.initialize()
            session = await gemini.new_session(request.folder)
            result = await gemini.prompt(session, request.prompt, stream)
        return stream.finish(result, gemini_replies.read(home.recording))


async def check(folder: Path, model: str | None = None) -> list[Check]:
    """It does all that a turn does before the prompt."""
    checks = []
    with paths.scratch() as workspace, gemini_home.private(Request("", folder), workspace) as home:
        try:
            async with gemini_acp.connected(home, model) as gemini:
                version = await gemini.initialize()
                checks.append(Check("gemini", "ok", f"{version} (tested with {GEMINI.tested_version})"))
                await gemini.new_session(folder)
        except Refusal as refusal:
            name = "gemini login" if refusal.code == "not_logged_in" else "gemini"
            return [*checks, Check(name, "failed", refusal.message)]
    return [*checks, Check("gemini login", "ok", "found; the first turn shows whether it is still valid")]
