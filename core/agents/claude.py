"""Claude Code, through `claude -p`: the user's login, and nobody's hooks, plugins or MCP servers."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import aiofiles

from ..model import Usage
from .failures import Program
from .process import Event, supervised
from .seam import Check, Host, Request

PROGRAM = Program("claude", "Claude Code", "2.1.358", "@anthropic-ai/claude-code", "run `claude auth login`")
DEFAULT_MODEL = "opus"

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
    """--restricted ignores the user's settings.json, so the parts that log them in are passed on."""
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    with suppress(OSError, ValueError, AttributeError):  # Claude Code, too, goes on without a broken one
        async with aiofiles.open(path, encoding="utf-8-sig") as file:
            theirs = json.loads(await file.read())
        kept = {key: theirs[key] for key in _LOGIN_SETTINGS if theirs.get(key)}
        variables = {name: str(value) for name, value in theirs.get("env", {}).items()}
        return ["--settings", json.dumps(kept)] if kept else [], variables
    return [], {}


class _Stream:
    """Claude's events, as they arrive."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.result: Event = {}
        self.code: str | None = None
        self._calls: dict[str, tuple[int, str]] = {}

    def __call__(self, event: Event) -> None:
        match event:
            case {"type": "result"}:
                self.result = event
                self.host.spent(_usage(event.get("usage") or {}))
            case {"type": "system", "subtype": "api_retry"}:
                self.host.step("retry", f"Retry {event.get('attempt')}: {event.get('error')}")
            case {"type": "system", "subtype": "model_fallback" | "permission_denied" as what}:
                self.host.step("warning", str(event.get("message") or event.get("content") or what))
            case {"type": "assistant", "error": str(error)}:
                self.code = _CODES.get(error)
            case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    self._block(block, event["type"] == "assistant")

    def _block(self, block: object, own: bool) -> None:
        match block:
            case {"type": "text", "text": str(text)} | {"type": "thinking", "thinking": str(text)}:
                if own and text.strip():
                    self.host.step("thought", text)
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": dict(given)}:
                if name != "StructuredOutput":
                    text = self._describe(name, given)
                    self._calls[call] = self.host.step("command", text, "running"), text
            case {"type": "tool_result", "tool_use_id": str(call), **rest} if call in self._calls:
                number, text = self._calls.pop(call)
                self.host.step("command", text, "failed" if rest.get("is_error") else "done", number)

    def _describe(self, name: str, given: dict[str, Any]) -> str:
        target = next((str(given[key]) for key in ("file_path", "pattern", "query", "url") if key in given), "")
        for folder in (self.host.workspace, self.host.turn.folder):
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
    tools, web = ["Read", "Grep", "Glob"], ["WebSearch", "WebFetch"] if request.web else []
    mode = ["--permission-mode", "dontAsk"]
    if request.edits:
        tools += ["Edit", "Write"]
        mode = ["--permission-mode", "acceptEdits", "--permission-prompts", "none"]
    allowed = ["--allowedTools", ",".join(web)] if web else []
    return ["--tools", ",".join(tools + web), *allowed, "--add-dir", str(host.workspace), *mode]


async def run(request: Request, host: Host) -> str:
    turn = host.turn
    settings, variables = await _login()
    command = [
        PROGRAM.find(),
        "-p",
        *_ISOLATION,
        *settings,
        *_permissions(request, host),
        "--no-session-persistence",
    ]
    command += ["--model", turn.model or DEFAULT_MODEL, "--output-format", "stream-json", "--verbose"]
    if turn.effort:
        command += ["--effort", turn.effort]
    if request.instructions:
        command += ["--append-system-prompt", request.instructions]
    if request.schema:
        command += ["--json-schema", json.dumps(request.schema)]
    # A prompt that starts with a slash would be run as a command.
    prompt = f"Your task:\n\n{request.prompt}" if request.prompt.lstrip().startswith("/") else request.prompt
    stream = _Stream(host)
    async with supervised(Path(turn.folder), turn.id) as processes:
        ended = await processes.run(command, prompt, variables | _ENVIRONMENT, stream, host.trouble)
    result = stream.result
    if result.get("subtype") == "error_max_structured_output_retries":
        return ""
    if ended.code or result.get("is_error"):
        said = result.get("result") or "; ".join(map(str, result.get("errors", []))) or ended.stderr
        raise PROGRAM.failure(str(said or f"exit code {ended.code}"), stream.code)
    structured = result.get("structured_output")
    return json.dumps(structured) if structured is not None else str(result.get("result") or "")


async def check(folder: Path) -> list[Check]:
    claude = PROGRAM.find()
    settings, variables = await _login()
    async with supervised(folder) as processes:
        version = PROGRAM.version_check(await processes.run([claude, "--version"]))
        login = await processes.run([claude, *_ISOLATION, *settings, "auth", "status"], env=variables)
    if login.code:
        return [version, Check("claude login", "failed", f"none found. To mend it, {PROGRAM.login}.")]
    return [version, Check("claude login", "ok", "found; the first turn shows whether it is still valid")]
