"""What must be known before Codex is called: that its sandbox starts, and the names of its MCP servers.

Each answer costs a start of Codex, so both are remembered until something that they depend on changes.
"""

import asyncio
import hashlib
import json
import os
import re
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...base import paths
from ...base.agent_table import CODEX
from ...base.files import write_atomically
from ...errors import Refusal
from ...process.supervisor import Exit, Supervisor
from .. import failures, installed
from . import config
from .launch import ISOLATION, Launch


class Preflight:
    """Shared by the calls of a turn. If the one that is checking is cancelled, the next takes over."""

    def __init__(self, folder: Path, project: Path, workspace: Path, edits: bool, conditions: str) -> None:
        self._folder, self._project, self._workspace = folder, project, workspace
        self._edits, self._conditions = edits, conditions
        self._lock = asyncio.Lock()
        self._passed: tuple[Launch, list[str]] | None = None
        self._sandbox_tried = False

    async def passed(self, processes: Supervisor) -> tuple[Launch, list[str]]:
        """How to start Codex, and the MCP servers to switch off."""
        async with self._lock:
            if self._passed is None:
                codex = await asyncio.to_thread(Launch.find, self._folder, self._workspace, self._edits, self._project)
                servers = self._recall()
                if servers is None:
                    servers = await self.check(processes, codex)
                elif config.may_be_managed(codex.user_settings):
                    servers = await _mcp_servers(processes, codex)
                self._passed = codex, servers
            return self._passed

    async def check(self, processes: Supervisor, codex: Launch) -> list[str]:
        """Ask Codex, whatever is remembered. Returns its MCP servers."""
        self._forget()
        servers, sandbox = await asyncio.gather(
            _mcp_servers(processes, codex), _require_sandbox(processes, codex), return_exceptions=True
        )
        if isinstance(servers, BaseException):  # first, since it names broken settings best
            raise servers
        if sandbox:
            raise sandbox
        self._sandbox_tried = True
        with suppress(Refusal):  # the next turn will ask again
            write_atomically(self._record, json.dumps({"conditions": self._conditions, "mcp_servers": servers}))
        return servers

    async def confirm_sandbox(self, processes: Supervisor, codex: Launch) -> None:
        """For a call in which no command worked: the sandbox may have broken since it passed."""
        async with self._lock:
            if self._sandbox_tried:
                return
            try:
                await _require_sandbox(processes, codex)
            except Refusal:
                self._passed = None
                self._forget()
                raise
            self._sandbox_tried = True

    @property
    def _record(self) -> Path:
        return paths.folder("codex") / _digest(self._project, self._edits)

    def _recall(self) -> list[str] | None:
        with suppress(OSError, ValueError):
            match json.loads(self._record.read_bytes()):
                case {"conditions": self._conditions, "mcp_servers": list(servers)}:
                    return servers
        return None

    def _forget(self) -> None:
        with suppress(OSError):
            self._record.unlink()


_shared = cache(Preflight)


def preflight_for(folder: Path, workspace: Path, edits: bool = False, project: Path | None = None) -> Preflight:
    """The same one for each call of a turn, unless Codex or its settings change meanwhile."""
    home, project = config.home(), project or folder
    programs = (installed.executable(CODEX), shutil.which("bwrap"))
    # A new login may bring an organisation's settings with it.
    files = (*config.files(), home / "auth.json", project / ".codex" / "config.toml")
    stamps = [_stamp(Path(path)) for path in (*programs, *files) if path]
    conditions = _digest(stamps, os.uname(), ISOLATION, config.managed_files())
    return _shared(folder, project, workspace, edits, conditions)


def _stamp(path: Path) -> tuple[Path | int, ...]:
    """It changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return (path,)
    return path, status.st_ino, status.st_size, status.st_ctime_ns


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


async def _mcp_servers(processes: Supervisor, codex: Launch) -> list[str]:
    listed = await processes.run(codex.mcp_list_command())
    with suppress(ValueError, TypeError, KeyError):
        if listed.code == 0:
            return [server["name"] for server in json.loads(listed.stdout)]
    raise failures.failure(CODEX, listed.stderr or f"`codex mcp list` printed {listed.stdout!r}")


async def _require_sandbox(processes: Supervisor, codex: Launch) -> None:
    """Without its sandbox, Codex reads nothing and still gives a verdict."""
    trials = []
    if codex.reading_profile:  # for a proposer too, whose leave to write would override a denial of the folder
        trials.append(codex.sandbox_command(codex.reading_profile, ["ls", str(codex.folder), str(codex.workspace)]))
    if codex.editing_profile or not codex.reading_profile:
        trials.append(codex.sandbox_command(codex.editing_profile, ["true"]))
    for trial in trials:
        probe = await processes.run(trial)
        if probe.code:
            raise _sandbox_failure(codex, probe)


def _sandbox_failure(codex: Launch, probe: Exit) -> Refusal:
    if codex.reading_profile and re.search(r"(?m)^ls: ", probe.stderr):
        return Refusal(
            "bad_config",
            f"Your Codex permission profile denies a folder that holds {codex.folder} or our patch files, and a "
            "read-only Codex can make no exception. Deny narrower paths, move our files with NEGOTIATOR_HOME, or "
            f"use {_other_agent(codex)}. It said: {probe.stderr[-500:]}",
        )
    if "crosses writable symlink" in probe.stderr:
        return Refusal(
            "sandbox_unavailable",
            "Codex's sandbox can't protect a path that is a symbolic link while the folder around it is writable. "
            f"Replace the link with what it points to, or use {_other_agent(codex)}. It said: {probe.stderr[-500:]}",
        )
    refusal = failures.failure(CODEX, probe.stderr or f"exit code {probe.code}")
    if refusal.code in ("unsupported_version", "bad_config") or probe.code < 0:  # a kill says nothing about it
        return refusal
    profile = "Your permission profile must let it run commands. " if codex.reading_profile else ""
    return Refusal(
        "sandbox_unavailable",
        f"Codex's sandbox can't start here, so it could read none of the code. {profile}On Linux it needs "
        "unprivileged user namespaces: allow them (in a container, through its seccomp or AppArmor profile) until "
        f"`codex sandbox -- true` works, or use {_other_agent(codex)}. It said: {probe.stderr[-500:]}",
    )


def _other_agent(codex: Launch) -> str:
    return "--proposer claude" if codex.editing_profile else "--reviewer claude"
