"""Codex, through `codex exec --json`."""

import json
import os
from pathlib import Path

from ...base import paths
from ...base.agent_table import CODEX
from ...errors import Refusal
from ...process.environment import GITHUB_TOKENS
from ...process.supervisor import Supervisor, supervised
from .. import failures, versions
from ..adapter import Check, Host, Request
from ..tables import Table, table
from . import editing, events
from .launch import NO_PROVIDER, Launch, Place, overrides
from .preflight import preflight_for


async def run(request: Request, host: Host) -> str:
    preflight = preflight_for(Place(request.folder, request.project, host.workspace, request.edits, request.access))
    if request.edits:
        editing.ensure_claude_folder(request.folder)
    async with supervised(request.folder, host.turn_id) as processes, versions.blamed(CODEX, processes):
        codex, mcp_servers = await preflight.passed(processes)
        if complaint := _needs_a_github_token(codex):
            raise Refusal("bad_config", complaint)
        command = codex.exec_command(request.model, mcp_servers, *codex.settings_for(request, processes.marker))
        if request.schema:
            schema_file = await host.write("schema.json", json.dumps(request.schema).encode())
            command += ["--output-schema", str(schema_file)]

        async def ask(*settings: str) -> str:
            stream = events.Stream(host, request.folder)
            answer = await _ask(processes, codex, [*command, *overrides(*settings)], request.prompt, stream)
            if stream.sandbox_in_doubt:
                await preflight.confirm_sandbox(processes, codex)
            return answer

        if "model_reasoning_summary" in codex.user_settings:
            return await ask()
        try:  # summaries are shown as progress
            return await ask('model_reasoning_summary="auto"')
        except Refusal as refusal:
            if not failures.SUMMARIES_REFUSED.fits(refusal.message):
                raise
        host.step("retry", "The provider refuses reasoning summaries, so asking without them.")
        return await ask('model_reasoning_summary="none"')


async def _ask(processes: Supervisor, codex: Launch, command: list[str], prompt: str, stream: events.Stream) -> str:
    ended = await processes.run([*command, "-"], prompt, events.LOG_SETTING | codex.variables, stream, stream.on_stderr)
    if ended.code:
        output = stream.error or events.without_log(ended.stderr)
        raise failures.failure(CODEX, output or f"exit code {ended.code}")
    return stream.finish(ended.stderr)


async def check(folder: Path, model: str | None = None) -> list[Check]:
    with paths.scratch() as empty:
        return await _check(Place(empty, folder, empty), model)


async def _check(place: Place, model: str | None) -> list[Check]:
    codex = Launch.find(place)
    async with supervised(place.folder) as processes:
        version = await versions.check(CODEX, processes)
        if version.state == "failed":
            return [version]
        checks = [version, await _check_login(processes, codex)]
        try:
            codex, mcp_servers = await preflight_for(place).check(processes, codex)
        except Refusal as refusal:
            return [*checks, Check("codex sandbox", "failed", refusal.message)]
        tools = await _check_tools(processes, codex.exec_command(model, mcp_servers, *NO_PROVIDER))
    return [*checks, Check("codex sandbox", "ok", "starts, read-only, and hides your files"), tools]


def _provider(codex: Launch) -> tuple[str, Table]:
    name = str(codex.user_settings.get("model_provider", "openai"))
    return name, table(table(codex.user_settings, "model_providers"), name)


def _needs_a_github_token(codex: Launch) -> str | None:
    name, provider = _provider(codex)
    if (key := provider.get("env_key")) not in GITHUB_TOKENS:
        return None
    return (
        f"Your Codex provider, {name}, takes its key from {key}, which no agent is given. Put a token that can only "
        "call models in another variable, such as MODELS_KEY, and name that as `env_key` in Codex's config.toml."
    )


async def _check_login(processes: Supervisor, codex: Launch) -> Check:
    if complaint := _needs_a_github_token(codex):
        return Check("codex login", "failed", complaint)
    name, provider = _provider(codex)
    if (key := provider.get("env_key")) and not os.environ.get(str(key)):
        return Check("codex login", "warning", f"your provider, {name}, takes its key from {key}. Set that variable.")
    if name != "openai" and not provider.get("requires_openai_auth"):
        return Check("codex login", "ok", f"not needed for your provider, {name}")
    login = await processes.run([codex.executable, "login", "status"])
    if login.code == 0 or os.environ.get("CODEX_API_KEY"):
        return Check("codex login", "ok", "found; the first turn shows whether it is still valid")
    return Check("codex login", "warning", "none found. Run `codex login`.")


async def _check_tools(processes: Supervisor, command: list[str]) -> Check:
    try:
        ended = await processes.run([*command, "-"], "Nothing.", on_event=events.require_tools)
    except Refusal as refusal:
        return Check("codex tools", "failed", refusal.message)
    rejection = failures.failure(CODEX, ended.stderr)
    if rejection.code in ("unsupported_version", "bad_config"):
        return Check("codex tools", "failed", rejection.message)
    return Check("codex tools", "ok", "installed")
