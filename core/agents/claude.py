"""Claude Code, through `claude -p`: the user's login, and nobody's hooks, plugins or MCP servers."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import aiofiles

from ..base.agent_table import CLAUDE
from ..process.supervisor import Event, supervised
from ..records.turn import Usage
from . import failures, installed
from .adapter import Check, Host, Request

_ISOLATION = ("--restricted", "--safe-mode", "--strict-mcp-config")
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in anyone's text would inline that file
    "CLAUDE_CODE_MAX_RETRIES": "2",  # the default spends three minutes on a bad key
}
_LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport")
_CODES = {
    "authentication_failed": "not_logged_in",
    "rate_limit": "rate_limited",
    "billing_error": "rate_limited",
    "model_not_found": "model_unavailable",
}


async def _login() -> tuple[list[str], dict[str, str]]:
    """--restricted ignores the user's settings.json, so the parts that log them in go as flags and variables."""
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    with suppress(OSError, ValueError, AttributeError):  # Claude Code, too, goes on without a broken one
        async with aiofiles.open(path, encoding="utf-8-sig") as file:
            user_settings = json.loads(await file.read())
        kept = {key: user_settings[key] for key in _LOGIN_SETTINGS if user_settings.get(key)}
        variables = {name: str(value) for name, value in user_settings.get("env", {}).items()}
        flags = ["--settings", json.dumps(kept)] if kept else []
        return flags, variables
    return [], {}


class _Stream:
    """Claude's events, as they arrive."""

    def __init__(self, host: Host, folder: Path) -> None:
        self.host, self.folder = host, folder
        self.result: Event = {}
        self.code: str | None = None
        self._calls: dict[str, tuple[int, str]] = {}  # each running tool's step number and text, by its id

    def __call__(self, event: Event) -> None:
        match event:
            case {"type": "result"}:
                self.result = event
                self.host.add_usage(_usage(event.get("usage") or {}))
            case {"type": "system", "subtype": "api_retry"}:
                self.host.step("retry", f"Retry {event.get('attempt')}: {event.get('error')}")
            case {"type": "system", "subtype": "model_fallback" | "permission_denied" as what}:
                self.host.step("warning", str(event.get("message") or event.get("content") or what))
            case {"type": "assistant", "error": str(error)}:
                self.code = _CODES.get(error)
            case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    self._block(block, event["type"] == "assistant")

    def _block(self, block: object, from_the_model: bool) -> None:
        match block:
            case {"type": "text", "text": str(text)} | {"type": "thinking", "thinking": str(text)}:
                if from_the_model and text.strip():
                    self.host.step("thought", text)
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": dict(arguments)}:
                if name != "StructuredOutput":
                    text = self._describe(name, arguments)
                    self._calls[call] = self.host.step("command", text, "running"), text
            case {"type": "tool_result", "tool_use_id": str(call), **rest} if call in self._calls:
                number, text = self._calls.pop(call)
                self.host.step("command", text, "failed" if rest.get("is_error") else "done", number)

    def _describe(self, name: str, arguments: dict[str, Any]) -> str:
        target = next((str(arguments[key]) for key in ("file_path", "pattern", "query", "url") if key in arguments), "")
        for folder in (self.host.workspace, self.folder):
            target = target.removeprefix(f"{folder}/")
        return f"{name.lower()} {target}".strip()


def _usage(counts: dict[str, Any]) -> Usage:
    cached = counts.get("cache_read_input_tokens") or 0
    fresh = (counts.get("input_tokens") or 0) + (counts.get("cache_creation_input_tokens") or 0)
    return Usage(
        input_tokens=fresh + cached,
        cached_input_tokens=cached,
        output_tokens=counts.get("output_tokens") or 0,
    )


def _permissions(request: Request, host: Host) -> list[str]:
    tools = ["Read", "Grep", "Glob"]
    web = ["WebSearch", "WebFetch"] if request.web else []
    mode = ["--permission-mode", "dontAsk"]
    if request.edits:
        tools += ["Edit", "Write"]
        mode = ["--permission-mode", "acceptEdits", "--permission-prompts", "none"]
    allowed = ["--allowedTools", ",".join(web)] if web else []
    return ["--tools", ",".join(tools + web), *allowed, "--add-dir", str(host.workspace), *mode]


async def run(request: Request, host: Host) -> str:
    settings, variables = await _login()
    command = [
        installed.executable(CLAUDE),
        "-p",
        *_ISOLATION,
        *settings,
        *_permissions(request, host),
        "--no-session-persistence",
    ]
    command += ["--output-format", "stream-json", "--verbose"]
    if model := request.model or CLAUDE.default_model:
        command += ["--model", model]
    if request.effort:
        command += ["--effort", request.effort]
    if request.instructions:
        command += ["--append-system-prompt", request.instructions]
    if request.schema:
        command += ["--json-schema", json.dumps(request.schema)]
    # A prompt that starts with a slash would be run as a command.
    prompt = f"Your task:\n\n{request.prompt}" if request.prompt.lstrip().startswith("/") else request.prompt
    stream = _Stream(host, request.folder)
    async with supervised(request.folder, host.turn_id) as processes:
        ended = await processes.run(command, prompt, variables | _ENVIRONMENT, stream, host.note_error)
    result = stream.result
    if result.get("subtype") == "error_max_structured_output_retries":
        return ""
    if ended.code or result.get("is_error"):
        output = result.get("result") or "; ".join(map(str, result.get("errors", []))) or ended.stderr
        raise failures.failure(CLAUDE, str(output or f"exit code {ended.code}"), stream.code)
    structured = result.get("structured_output")
    return json.dumps(structured) if structured is not None else str(result.get("result") or "")


async def check(folder: Path) -> list[Check]:
    claude = installed.executable(CLAUDE)
    settings, variables = await _login()
    async with supervised(folder) as processes:
        version = failures.version_check(CLAUDE, await processes.run([claude, "--version"]))
        login = await processes.run([claude, *_ISOLATION, *settings, "auth", "status"], env=variables)
    if login.code:
        return [version, Check("claude login", "failed", f"none found. {failures.login_advice(CLAUDE)}")]
    return [version, Check("claude login", "ok", "found; the first turn shows whether it is still valid")]
