"""What must be known before Codex is called: that its sandbox starts, and the names of its MCP servers.

Each answer costs a start of Codex, so both are remembered until something that they depend on changes.
"""

import asyncio
import hashlib
import json
import os
import re
import shutil
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

from ...base import paths
from ...base.access import is_within
from ...base.agent_table import CODEX
from ...base.files import write_atomically
from ...errors import Refusal
from ...process.supervisor import Exit, Supervisor
from .. import failures, installed
from . import config, install, login, namespaces, permissions
from .launch import ISOLATION, Launch, Place

_DECOY = "review-negotiator's decoy"
_TRIAL = 'ls "$1" "$2" >/dev/null && { cat "$3" 2>/dev/null; true; }'


class Preflight:
    """Shared by the calls of a turn. If the one that is checking is cancelled, the next takes over."""

    def __init__(self, place: Place, conditions: str) -> None:
        self._place, self._conditions = place, conditions
        self._lock = asyncio.Lock()
        self._passed: tuple[Launch, list[str]] | None = None
        self._sandbox_tried = False

    async def passed(self, processes: Supervisor) -> tuple[Launch, list[str]]:
        """Return how to start Codex, and the MCP servers to switch off."""
        async with self._lock:
            if self._passed is None:
                installation, servers = self._recall()
                codex = await asyncio.to_thread(Launch.find, self._place, installation)
                if servers is None:
                    codex, servers = await self.check(processes, codex)
                elif config.may_be_managed(codex.user_settings) or login.may_need_renewal(codex.user_settings):
                    servers = await _mcp_servers(processes, codex)
                self._passed = codex, servers
            elif login.may_need_renewal(self._passed[0].user_settings):  # it may fall due during a long turn
                await _mcp_servers(processes, self._passed[0])
            return self._passed

    async def check(self, processes: Supervisor, codex: Launch) -> tuple[Launch, list[str]]:
        """Ask Codex, whatever is remembered. Return the launch that works, and its MCP servers."""
        self._forget()
        listing = asyncio.ensure_future(_mcp_servers(processes, codex))
        if login.may_need_renewal(codex.user_settings):
            await listing
        servers, working = await asyncio.gather(listing, _require_sandbox(processes, codex), return_exceptions=True)
        if isinstance(servers, BaseException):  # first, since it names broken settings best
            raise servers
        if isinstance(working, BaseException):
            raise working
        self._sandbox_tried = True
        record = {"conditions": self._conditions, "installation": str(working.installation), "mcp_servers": servers}
        with suppress(Refusal):  # the next turn will ask again
            write_atomically(self._record, json.dumps(record))
        return working, servers

    async def confirm_sandbox(self, processes: Supervisor, codex: Launch) -> None:
        """For a call in which no command worked: the sandbox may have broken since it passed."""
        async with self._lock:
            if self._sandbox_tried:
                return
            try:
                if await _require_sandbox(processes, codex) is not codex:
                    raise Refusal("sandbox_unavailable", "Codex has moved, so it could read nothing. Try again.")
            except Refusal:
                self._passed = None
                self._forget()
                raise
            self._sandbox_tried = True

    @property
    def _record(self) -> Path:
        return paths.folder("codex") / _digest(self._place.project, self._place.edits)

    def _recall(self) -> tuple[Path, list[str]] | tuple[None, None]:
        with suppress(OSError, ValueError):
            match json.loads(self._record.read_bytes()):
                case {"conditions": self._conditions, "installation": str(path), "mcp_servers": list(servers)}:
                    if Path(path).exists():
                        return Path(path), servers
        return None, None

    def _forget(self) -> None:
        with suppress(OSError):
            self._record.unlink()


_shared = cache(Preflight)


def preflight_for(place: Place) -> Preflight:
    """The same one for each call of a turn, unless Codex or its settings change meanwhile."""
    programs = (installed.executable(CODEX), shutil.which("bwrap"))
    # A new login may bring an organisation's settings with it.
    files = (*config.files(), config.home() / "auth.json", place.project / ".codex" / "config.toml")
    stamps = [_stamp(Path(path)) for path in (*programs, *files) if path]
    conditions = _digest(stamps, os.uname(), ISOLATION, config.managed_files())
    return _shared(place, conditions)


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
    """List them. This call also renews a ChatGPT login that is due, so then it runs alone."""
    async with login.alone() if login.may_need_renewal(codex.user_settings) else nullcontext():
        listed = await processes.run(codex.mcp_list_command())
    with suppress(ValueError, TypeError, KeyError):
        if listed.code == 0:
            return [server["name"] for server in json.loads(listed.stdout)]
    raise failures.failure(CODEX, listed.stderr or f"`codex mcp list` printed {listed.stdout!r}")


async def _require_sandbox(processes: Supervisor, codex: Launch) -> Launch:
    """Check that the sandbox starts and hides a decoy, and return the launch with which it does.

    Without its sandbox, Codex reads nothing and still gives a verdict.
    """
    probe = await _try_sandbox(processes, codex)
    if probe.code and (installation := install.named_in(probe.stderr)):
        codex = await asyncio.to_thread(Launch.find, codex.place, installation)
        probe = await _try_sandbox(processes, codex)
    if probe.code:
        raise _sandbox_failure(codex, probe)
    if _DECOY in probe.stdout and not is_within(_decoy(), codex.place.shown):
        raise Refusal(
            "sandbox_unavailable",
            "Codex's sandbox lets it read files outside the project, so it was not started. Install the tested "
            f"Codex, {CODEX.tested_version}, check for managed Codex settings, or use {_other_agent(codex)}.",
        )
    return codex


def _decoy() -> Path:
    return paths.folder("codex") / "decoy"


async def _try_sandbox(processes: Supervisor, codex: Launch) -> Exit:
    write_atomically(_decoy(), _DECOY)
    trial = ["/bin/sh", "-c", _TRIAL, "sh", str(codex.place.folder), str(codex.place.workspace), str(_decoy())]
    if codex.editing_profile and _has_denials(codex):  # leave to write would override a denial of the folder
        probe = await processes.run(codex.sandbox_command(codex.reading_profile, trial), env=codex.variables)
        if probe.code:
            return probe
    return await processes.run(codex.sandbox_command(codex.profile, trial), env=codex.variables)


def _has_denials(codex: Launch) -> bool:
    return bool(permissions.denied_paths(codex.user_settings, codex.place.project))


def _sandbox_failure(codex: Launch, probe: Exit) -> Refusal:
    if _has_denials(codex) and re.search(r"(?m)^ls: ", probe.stderr):
        return Refusal(
            "bad_config",
            f"Your Codex permission profile denies a folder that holds {codex.place.project} or our patch files, and a "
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
    return Refusal(
        "sandbox_unavailable",
        f"Codex's sandbox can't start here, so it could read none of the code. {namespaces.advice(probe.stderr)} "
        f"Or use {_other_agent(codex)}. It said: {probe.stderr[-500:]}",
    )


def _other_agent(codex: Launch) -> str:
    return "--proposer claude" if codex.editing_profile else "--reviewer claude"
