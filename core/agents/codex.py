"""Codex, through `codex exec --json`: the user's model, provider, login and limits, and nothing else of theirs."""

import asyncio
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..base import paths
from ..base.agent_table import CODEX
from ..errors import Refusal
from ..process.supervisor import Supervisor, supervised
from . import codex_events, codex_permissions, codex_settings, failures, installed, versions
from .adapter import Check, Host, Request
from .codex_settings import as_toml
from .tables import Table, table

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
    "features.memories=false",
    "features.multi_agent_v2=false",
    "features.unbounded_connection_retries=false",
    "analytics.enabled=false",  # its exporter holds up the exit
)
# Off by default, and unknown to some versions, so we name one only if the user's settings do.
_OPTIONAL_FEATURES = ("memory_tool", "multi_env_copy_file", "config_tools", "send_message_to_user_async")
_PROFILE = "review-negotiator"
# Codex starts as it would for a turn, and stops for want of a key before it sends anything.
_NO_PROVIDER = (
    f'model_provider="{_PROFILE}"',
    f'model_providers.{_PROFILE}={{name="none",base_url="none:",env_key="NEGOTIATOR_NO_SUCH_KEY"}}',
)


def _overrides(*settings: str) -> list[str]:
    return [part for setting in settings for part in ("-c", setting)]


@dataclass(frozen=True)
class _Launch:
    """How Codex is started in a folder."""

    executable: str
    folder: Path
    workspace: Path
    user_settings: Table
    profile: Table | None

    @classmethod
    def find(cls, folder: Path, workspace: Path) -> "_Launch":
        settings = codex_settings.load()
        profile = codex_permissions.read_only_profile(settings, folder, workspace)
        return cls(installed.executable(CODEX), folder, workspace, settings, profile)

    @property
    def confinement(self) -> list[str]:
        """Read-only, and without the repository's own .codex settings, even if the user trusts it."""
        untrusted = f"projects={as_toml({self.folder: {'trust_level': 'untrusted'}})}"
        if self.profile is None:
            return [untrusted, 'sandbox_mode="read-only"']
        return [untrusted, f'default_permissions="{_PROFILE}"', f"permissions.{_PROFILE}={as_toml(self.profile)}"]

    @property
    def isolation(self) -> list[str]:
        features = table(self.user_settings, "features")
        switched_off = [f"features.{name}=false" for name in _OPTIONAL_FEATURES if name in features]
        return [*self.confinement, *_ISOLATION, *switched_off]

    def exec_command(self, model: str | None, settings: list[str]) -> list[str]:
        command = [self.executable, "exec", "--json", "-C", str(self.folder), "--skip-git-repo-check"]
        command += ["--ephemeral", "--ignore-rules", *_overrides(*self.isolation, *settings)]
        if self.profile is None:  # the flag would override a profile
            command += ["-s", "read-only"]
        return [*command, "-m", model] if model else command


def _without_repository_skills(folder: Path) -> str:
    """`$name` in anyone's text would otherwise put that skill's body into the prompt."""
    skills, seen = [], set()
    for root in (folder / ".agents" / "skills", folder / ".codex" / "skills"):
        for parent, subfolders, names in os.walk(root, followlinks=True):
            if (real := os.path.realpath(parent)) in seen:  # links can form a loop
                subfolders.clear()
            seen.add(real)
            if "SKILL.md" in names:
                skills.append({"path": Path(parent, "SKILL.md"), "enabled": False})
    return f"skills.config={as_toml(skills)}"


async def _without_mcp_servers(processes: Supervisor, codex: _Launch) -> str:
    """They run outside the sandbox, and can only be switched off by name."""
    listed = await processes.run([codex.executable, *_overrides(*codex.isolation), "mcp", "list", "--json"])
    with suppress(ValueError, TypeError, KeyError):
        if listed.code == 0:
            servers = {server["name"]: {"enabled": False} for server in json.loads(listed.stdout)}
            return f"mcp_servers={as_toml(servers)}"
    raise failures.failure(CODEX, listed.stderr or f"`codex mcp list` printed {listed.stdout!r}")


async def _preflight(processes: Supervisor, codex: _Launch) -> str:
    """Without its sandbox, Codex reads nothing and still gives a verdict. Returns the MCP setting."""
    trial = ["ls", str(codex.folder), str(codex.workspace)] if codex.profile else ["true"]
    sandbox = asyncio.ensure_future(
        processes.run([codex.executable, *_overrides(*codex.confinement), "sandbox", "--", *trial])
    )
    try:
        without_servers = await _without_mcp_servers(processes, codex)
        probe = await sandbox
    finally:
        sandbox.cancel()
    if probe.code == 0:
        return without_servers
    if codex.profile and re.search(r"(?m)^ls: ", probe.stderr):
        raise Refusal(
            "bad_config",
            f"Your Codex permission profile denies a folder that holds {codex.folder} or our patch files, and a "
            "read-only Codex can make no exception. Deny narrower paths, move our files with NEGOTIATOR_HOME, or "
            f"use --reviewer claude. It said: {probe.stderr[-500:]}",
        )
    refusal = failures.failure(CODEX, probe.stderr or f"exit code {probe.code}")
    if refusal.code in ("unsupported_version", "bad_config") or probe.code < 0:  # a kill says nothing about it
        raise refusal
    profile = "Your permission profile must let it run commands. " if codex.profile else ""
    raise Refusal(
        "sandbox_unavailable",
        f"Codex's sandbox can't start here, so it could read none of the code. {profile}On Linux it needs "
        "unprivileged user namespaces: allow them (in a container, through its seccomp or AppArmor profile) until "
        f"`codex sandbox -- true` works, or use --reviewer claude. It said: {probe.stderr[-500:]}",
    )


async def run(request: Request, host: Host) -> str:
    codex = await asyncio.to_thread(_Launch.find, request.folder, host.workspace)
    theirs = codex.user_settings
    async with supervised(codex.folder, host.turn_id) as processes, versions.blamed(CODEX, processes):
        settings = [
            await asyncio.to_thread(_without_repository_skills, codex.folder),
            await _preflight(processes, codex),
            f"web_search={as_toml(theirs.get('web_search', 'live') if request.web else 'disabled')}",
            f"developer_instructions={as_toml(request.instructions)}",
            f"model_reasoning_effort={as_toml(request.effort or codex_settings.effort(theirs))}",
        ]
        command = codex.exec_command(request.model, settings)
        if request.schema:
            schema_file = await host.write("schema.json", json.dumps(request.schema).encode())
            command += ["--output-schema", str(schema_file)]
        if "model_reasoning_summary" not in theirs:
            try:  # summaries are shown as progress
                return await _ask(processes, [*command, "-c", 'model_reasoning_summary="auto"'], request, host)
            except Refusal as refusal:
                if not failures.SUMMARIES_REFUSED.fits(refusal.message):
                    raise
            host.step("retry", "The provider refuses reasoning summaries, so asking without them.")
            command += ["-c", 'model_reasoning_summary="none"']
        return await _ask(processes, command, request, host)


async def _ask(processes: Supervisor, command: list[str], request: Request, host: Host) -> str:
    stream = codex_events.Stream(host)
    ended = await processes.run([*command, "-"], request.prompt, codex_events.LOG_SETTING, stream, stream.on_stderr)
    if ended.code:
        output = stream.error or codex_events.without_log(ended.stderr)
        raise failures.failure(CODEX, output or f"exit code {ended.code}")
    return stream.finish(ended.stderr)


async def check(folder: Path, model: str | None = None) -> list[Check]:
    codex = _Launch.find(folder, paths.folder("turns"))
    async with supervised(folder) as processes:
        version = await versions.check(CODEX, processes)
        if version.state == "failed":
            return [version]
        checks = [version, await _check_login(processes, codex)]
        try:
            without_servers = await _preflight(processes, codex)
        except Refusal as refusal:
            return [*checks, Check("codex sandbox", "failed", refusal.message)]
        tools = await _check_tools(processes, codex.exec_command(model, [without_servers, *_NO_PROVIDER]))
    limits = ", and within your permission profile" if codex.profile else ""
    return [*checks, Check("codex sandbox", "ok", f"starts, read-only{limits}"), tools]


async def _check_login(processes: Supervisor, codex: _Launch) -> Check:
    login = await processes.run([codex.executable, "login", "status"])
    if login.code == 0 or os.environ.get("CODEX_API_KEY"):
        return Check("codex login", "ok", "found; the first turn shows whether it is still valid")
    mend = "none found. Run `codex login`, unless your Codex settings name a provider with its own key."
    return Check("codex login", "warning", mend)


async def _check_tools(processes: Supervisor, command: list[str]) -> Check:
    try:
        ended = await processes.run([*command, "-"], "Nothing.", on_event=codex_events.require_tools)
    except Refusal as refusal:
        return Check("codex tools", "failed", refusal.message)
    rejection = failures.failure(CODEX, ended.stderr)
    if rejection.code in ("unsupported_version", "bad_config"):
        return Check("codex tools", "failed", rejection.message)
    return Check("codex tools", "ok", "installed")
