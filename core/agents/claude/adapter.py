"""Claude Code, through `claude -p`: the user's login and deny rules, and nobody's hooks, plugins or MCP servers."""

import asyncio
import json
import os
from pathlib import Path

from ...base.agent_table import CLAUDE
from ...process.supervisor import supervised
from .. import failures, installed, versions
from ..adapter import Check, Host, Request
from . import events, settings

_ISOLATION = ("--restricted", "--safe-mode", "--strict-mcp-config")
_NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}  # or `@path` in anyone's text would inline that file
# Without the first, three overloaded replies end the turn. The second has a usage limit reported, not waited out.
_PATIENCE = {
    "CLAUDE_CODE_RETRY_WATCHDOG": "1",
    "CLAUDE_CODE_RETRY_WATCHDOG_MAX_USAGE_LIMIT_WAIT_MS": str(events.LONGEST_WAIT_MS),
}
_RETRY_VARIABLES = {"CLAUDE_CODE_MAX_RETRIES", "CLAUDE_CODE_RETRY_WATCHDOG"}


def _permissions(request: Request, host: Host) -> list[str]:
    tools = ["Read", "Grep", "Glob"]
    web = ["WebSearch", "WebFetch"] if request.web else []
    mode = ["--permission-mode", "dontAsk"]
    if request.edits:
        tools += ["Edit", "Write"]
        mode = ["--permission-mode", "acceptEdits", "--permission-prompts", "none"]
    allowed = ["--allowedTools", ",".join(web)] if web else []
    folders = [part for folder in (host.workspace, *request.access.readable) for part in ("--add-dir", str(folder))]
    return ["--tools", ",".join(tools + web), *allowed, *folders, *mode]


def _denials(request: Request) -> list[str]:
    rules = [settings.exact_rule("Read", path) for path in request.access.hidden]
    if request.edits:  # a folder that is added for reading can be edited too
        outside = [folder for folder in request.access.readable if not request.folder.is_relative_to(folder)]
        rules += [settings.exact_rule("Edit", folder) for folder in outside]
    return rules


def _options(request: Request, kept: settings.Kept) -> list[str]:
    options = ["--no-session-persistence", "--output-format", "stream-json", "--verbose"]
    if model := request.model or CLAUDE.default_model:
        options += ["--model", model]
    options += ["--effort", request.effort or kept.effort]
    if request.instructions:
        options += ["--append-system-prompt", request.instructions]
    if request.schema:
        options += ["--json-schema", json.dumps(request.schema)]
    return options


async def run(request: Request, host: Host) -> str:
    claude = installed.executable(CLAUDE)
    kept = await asyncio.to_thread(settings.load, request.project, _denials(request), request.folder != request.project)
    for warning in kept.warnings:
        host.step("warning", warning)
    command = [claude, "-p", *_ISOLATION, *kept.flags, *_permissions(request, host), *_options(request, kept)]
    retries_are_ours = _RETRY_VARIABLES.isdisjoint({*os.environ, *kept.variables})
    variables = (_PATIENCE if retries_are_ours else {}) | kept.variables | _NO_ATTACHMENTS
    # A prompt that starts with a slash would be run as a command.
    prompt = f"Your task:\n\n{request.prompt}" if request.prompt.lstrip().startswith("/") else request.prompt
    stream = events.Stream(host, request.folder, bounded=retries_are_ours)
    async with supervised(request.folder, host.turn_id) as processes, versions.blamed(CLAUDE, processes):
        return stream.finish(await processes.run(command, prompt, variables, stream, host.note_error))


async def check(folder: Path, model: str | None = None) -> list[Check]:
    claude = installed.executable(CLAUDE)
    kept = settings.load(folder)
    async with supervised(folder) as processes:
        version = await versions.check(CLAUDE, processes)
        if version.state == "failed":
            return [version]
        login = await processes.run([claude, *_ISOLATION, *kept.flags, "auth", "status"], env=kept.variables)
    checks = [version, *(Check("claude settings", "warning", warning) for warning in kept.warnings)]
    if login.code:
        return [*checks, Check("claude login", "failed", f"none found. {failures.login_advice(CLAUDE)}")]
    return [*checks, Check("claude login", "ok", "found; the first turn shows whether it is still valid")]
