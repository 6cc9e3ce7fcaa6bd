"""Codex, through `codex exec --json`: the user's model, provider and login, and nothing else of theirs."""

import asyncio
import json
import os
import shlex
from contextlib import suppress
from pathlib import Path

from ..base.agent_table import CODEX
from ..errors import Refusal
from ..process.supervisor import Event, Supervisor, supervised
from ..records.turn import ProgressState, Usage
from . import failures, installed
from .adapter import Check, Host, Request

# An unknown key is fatal to Codex, so every one that we pass is in this file.
_ISOLATION = (
    'approval_policy="never"',  # or an automatic approver could let a command out of the sandbox
    "notify=[]",
    "project_doc_max_bytes=0",  # the change could have edited AGENTS.md
    "skills.include_instructions=false",
    "agents.enabled=false",
    "shell_environment_policy.ignore_default_excludes=false",  # hides *_KEY and *_TOKEN from commands
    "features.plugins=false",
    "features.apps=false",
    "features.hooks=false",
    "features.goals=false",
    "features.shell_snapshot=false",  # it runs the user's shell profile outside the sandbox
    "features.unbounded_connection_retries=false",
    "analytics.enabled=false",  # its exporter holds up the exit
    'model_reasoning_summary="auto"',
)


def _toml(text: object) -> str:
    # With JSON's \u escapes an emoji is invalid TOML, which Codex would silently take as a raw string.
    return json.dumps(str(text), ensure_ascii=False)


def _overrides(*settings: str) -> list[str]:
    return [part for setting in settings for part in ("-c", setting)]


def _untrusted(folder: Path) -> str:
    """Keeps the repository's own .codex settings out, even if the user trusts it."""
    return f'projects={{{_toml(folder)}={{trust_level="untrusted"}}}}'


def _without_repository_skills(folder: Path) -> str:
    """`$name` in anyone's text would otherwise put that skill's body into the prompt."""
    skills, seen = [], set()
    for root in (folder / ".agents" / "skills", folder / ".codex" / "skills"):
        for parent, subfolders, names in os.walk(root, followlinks=True):
            if (real := os.path.realpath(parent)) in seen:  # links can form a loop
                subfolders.clear()
            seen.add(real)
            if "SKILL.md" in names:
                skills.append(Path(parent, "SKILL.md"))
    return "skills.config=[" + ",".join(f"{{path={_toml(path)},enabled=false}}" for path in skills) + "]"


async def _without_mcp_servers(processes: Supervisor, codex: str, folder: Path) -> str:
    """They run outside the sandbox, and can only be switched off by name."""
    listed = await processes.run([codex, *_overrides(_untrusted(folder), *_ISOLATION), "mcp", "list", "--json"])
    with suppress(ValueError, TypeError, KeyError):
        if listed.code == 0:
            entries = (f"{_toml(server['name'])}={{enabled=false}}" for server in json.loads(listed.stdout))
            return "mcp_servers={" + ",".join(entries) + "}"
    raise failures.failure(CODEX, listed.stderr or f"`codex mcp list` printed {listed.stdout!r}")


async def _preflight(processes: Supervisor, codex: str, folder: Path) -> str:
    """Without its sandbox, Codex reads nothing and still gives a verdict. Returns the MCP setting."""
    sandbox = asyncio.ensure_future(
        processes.run([codex, *_overrides(_untrusted(folder), 'sandbox_mode="read-only"'), "sandbox", "--", "true"])
    )
    try:
        without_servers = await _without_mcp_servers(processes, codex, folder)
        probe = await sandbox
    finally:
        sandbox.cancel()
    if probe.code == 0:
        return without_servers
    refusal = failures.failure(CODEX, probe.stderr or f"exit code {probe.code}")
    if refusal.code == "unsupported_version" or probe.code < 0:  # a kill says nothing about the sandbox
        raise refusal
    raise Refusal(
        "sandbox_unavailable",
        "Codex's sandbox can't start here, so it could read none of the code. On Linux it needs unprivileged "
        "user namespaces: allow them (in a container, through its seccomp or AppArmor profile) until "
        f"`codex sandbox -- true` works, or use --reviewer claude. It said: {probe.stderr[-500:]}",
    )


class _Stream:
    """Codex's events, as they arrive."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.answer = self.error = ""
        self.completed = False
        self._steps: dict[str, int] = {}  # each command's step number, by Codex's id for it

    def __call__(self, event: Event) -> None:
        match event:
            case {"type": "turn.completed"}:
                self.completed = True
                self.host.add_usage(Usage.model_validate(event.get("usage") or {}))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.error = message
            case {"type": "error", "message": str(message)}:  # not fatal: retry notices come this way
                self.error = message
                self.host.step("retry" if message.startswith("Reconnecting") else "warning", message)
            case {"type": "item.started" | "item.completed" as kind, "item": dict(item)}:
                self._item(item, kind == "item.completed")

    def _item(self, item: Event, done: bool) -> None:
        match item:
            case {"type": "agent_message", "text": str(text)} if done:
                self.answer = text
                if item.get("phase") == "commentary":
                    self.host.step("thought", text)
            case {"type": "reasoning", "text": str(text)} if done:
                self.host.step("thought", text)
            case {"type": "error", "message": str(message)} if done:
                self.host.step("warning", message)
            case {"type": "command_execution", "command": str(command)}:
                self._command(item, _unwrapped(command), done)
            case {"type": "web_search"} if done:
                self._command(item, f"search the web: {item.get('query', '')}", done)

    def _command(self, item: Event, text: str, done: bool) -> None:
        state: ProgressState = "running"
        if done:
            state = "failed" if item.get("exit_code") else "done"
        id, text = str(item.get("id")), text.replace(f"{self.host.workspace}/", "")
        self._steps[id] = self.host.step("command", text, state, self._steps.get(id, 0))


def _unwrapped(command: str) -> str:
    """The command, without the `bash -lc` around it."""
    with suppress(ValueError):
        match shlex.split(command[:10_000]):
            case [_, "-lc" | "-c", inner]:
                return inner
    return command


async def run(request: Request, host: Host) -> str:
    codex, folder = installed.executable(CODEX), request.folder
    async with supervised(folder, host.turn_id) as processes:
        settings = [
            *_ISOLATION,
            _untrusted(folder),
            await asyncio.to_thread(_without_repository_skills, folder),
            await _preflight(processes, codex, folder),
            f"web_search={_toml('live' if request.web else 'disabled')}",
            f"developer_instructions={_toml(request.instructions)}",
        ]
        if request.effort:
            settings.append(f"model_reasoning_effort={_toml(request.effort)}")
        command = [codex, "exec", "--json", "-s", "read-only", "-C", str(folder), "--skip-git-repo-check"]
        command += ["--ephemeral", "--ignore-rules", *_overrides(*settings)]
        if request.model:
            command += ["-m", request.model]
        if request.schema:
            schema_file = await host.write("schema.json", json.dumps(request.schema).encode())
            command += ["--output-schema", str(schema_file)]
        stream = _Stream(host)
        ended = await processes.run([*command, "-"], request.prompt, on_event=stream, on_error=host.note_error)
    if ended.code:
        raise failures.failure(CODEX, stream.error or ended.stderr or f"exit code {ended.code}")
    return stream.answer if stream.completed else ""


async def check(folder: Path) -> list[Check]:
    codex = installed.executable(CODEX)
    async with supervised(folder) as processes:
        checks = [failures.version_check(CODEX, await processes.run([codex, "--version"]))]
        login = await processes.run([codex, "login", "status"])
        if login.code == 0 or os.environ.get("CODEX_API_KEY"):
            checks.append(Check("codex login", "ok", "found; the first turn shows whether it is still valid"))
        else:
            mend = "none found. Run `codex login`, unless your Codex settings name a provider with its own key."
            checks.append(Check("codex login", "warning", mend))
        try:
            await _preflight(processes, codex, folder)
        except Refusal as refusal:
            return [*checks, Check("codex sandbox", "failed", refusal.message)]
    return [*checks, Check("codex sandbox", "ok", "starts, read-only")]
