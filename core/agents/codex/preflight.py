"""The checks before Codex is called: that its sandbox works, and which MCP servers to disable.

Each check costs a start of Codex, so the results are cached until something they depend on changes.
"""

import asyncio
import base64
import fcntl
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path

from ...base import paths
from ...base.agent_table import CODEX
from ...base.files import write_atomically
from ...base.paths import is_within
from ...errors import Refusal
from ...process.supervisor import Exit, Supervisor
from .. import failures, installed
from ..config_files import read_json
from . import config
from .launch import ISOLATION, Launch, LaunchSpec, installation_from_error

# The probe lists two folders that must be readable, then prints a decoy that must not be.
_PROBE_SCRIPT = 'ls "$1" "$2" >/dev/null && { cat "$3" 2>/dev/null; true; }'
_DECOY_TEXT = "review-negotiator's decoy"

# Any start of Codex renews a token that has under five minutes left. One more minute covers the start.
_RENEWAL_WINDOW_SECONDS = 6 * 60

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
# AppArmor allows the namespace to be created, and then refuses what bubblewrap does inside it.
_APPARMOR_SYMPTOM = re.compile(r"RTM_NEWADDR|RTM_NEWLINK|setting up uid map: Permission denied")


def shared_preflight(spec: LaunchSpec) -> "Preflight":
    """Return the preflight that all calls of a turn share, or a new one if Codex or its settings changed."""
    programs = (installed.executable(CODEX), shutil.which("bwrap"))
    # A new login may bring an organisation's settings with it.
    files = (*config.files(), config.login_file(), spec.project / ".codex" / "config.toml")
    stamps = [_file_stamp(Path(path)) for path in (*programs, *files) if path]
    return _cached_preflight(spec, _digest(stamps, os.uname(), ISOLATION, config.managed_files()))


class Preflight:
    """The checks for one `LaunchSpec`. If the call that runs them is cancelled, the next call takes over."""

    def __init__(self, spec: LaunchSpec, conditions: str) -> None:
        self._spec = spec
        self._conditions = conditions  # a digest of everything that the results depend on
        self._lock = asyncio.Lock()
        self._result: tuple[Launch, list[str]] | None = None
        self._sandbox_probed = False  # by this process, as opposed to a cached result

    async def ensure_passed(self, processes: Supervisor) -> tuple[Launch, list[str]]:
        """Return how to start Codex and the MCP servers to disable, from the cache where possible."""
        async with self._lock:
            if self._result:
                launch, _ = self._result
                if _login_may_need_renewal(launch):  # it may fall due during a long turn
                    await _list_mcp_servers(processes, launch)
                return self._result

            installation, servers = self._read_cache()
            launch = await asyncio.to_thread(Launch, self._spec, installation)
            if servers is None:
                launch, servers = await self.run_checks(processes, launch)
            elif config.may_be_managed(launch.user_settings) or _login_may_need_renewal(launch):
                servers = await _list_mcp_servers(processes, launch)
            self._result = launch, servers
            return self._result

    async def run_checks(self, processes: Supervisor, launch: Launch) -> tuple[Launch, list[str]]:
        """Run both checks, ignoring the cache. Return the launch that works, and its MCP servers."""
        self._clear_cache()
        listing = asyncio.ensure_future(_list_mcp_servers(processes, launch))
        if _login_may_need_renewal(launch):
            await listing  # no other Codex may start during the renewal
        servers, working = await asyncio.gather(listing, _require_sandbox(processes, launch), return_exceptions=True)
        if isinstance(servers, BaseException):  # first, since its error describes broken settings best
            raise servers
        if isinstance(working, BaseException):
            raise working
        self._sandbox_probed = True
        record = {"conditions": self._conditions, "installation": str(working.installation), "mcp_servers": servers}
        with suppress(Refusal):  # without a cache, the next turn just checks again
            write_atomically(self._cache_file, json.dumps(record))
        return working, servers

    async def recheck_sandbox(self, processes: Supervisor, launch: Launch) -> None:
        """Probe the sandbox after a call in which no command worked, since a cached pass may be stale."""
        async with self._lock:
            if self._sandbox_probed:
                return
            try:
                if await _require_sandbox(processes, launch) is not launch:
                    raise Refusal("sandbox_unavailable", "Codex has moved, so it could read nothing. Try again.")
            except Refusal:
                self._result = None
                self._clear_cache()
                raise
            self._sandbox_probed = True

    @property
    def _cache_file(self) -> Path:
        return paths.folder("codex") / _digest(self._spec.project, self._spec.edits)

    def _read_cache(self) -> tuple[Path, list[str]] | tuple[None, None]:
        match read_json(self._cache_file):
            case {"conditions": self._conditions, "installation": str(path), "mcp_servers": list(servers)}:
                with suppress(OSError):
                    if Path(path).exists():
                        return Path(path), servers
        return None, None

    def _clear_cache(self) -> None:
        with suppress(OSError):
            self._cache_file.unlink()


_cached_preflight = cache(Preflight)


def _file_stamp(path: Path) -> tuple[Path | int, ...]:
    """Return a value that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return (path,)
    return path, status.st_ino, status.st_size, status.st_ctime_ns


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


async def _list_mcp_servers(processes: Supervisor, launch: Launch) -> list[str]:
    """Return the names of the user's MCP servers.

    This start of Codex also renews a ChatGPT login that is about to expire. A refresh token works
    only once, so a lock keeps two turns from renewing at the same time.
    """
    lock = _login_lock() if _login_may_need_renewal(launch) else nullcontext()
    async with lock:
        listed = await processes.run(launch.mcp_list_command())
    if listed.code == 0:
        with suppress(ValueError, TypeError, KeyError):
            return [server["name"] for server in json.loads(listed.stdout)]
    raise failures.diagnose(CODEX, listed.stderr or f"`codex mcp list` printed {listed.stdout!r}")


def _login_may_need_renewal(launch: Launch) -> bool:
    """Tell whether the next start of Codex may use the refresh token."""
    if not config.login_is_in_a_file(launch.user_settings):
        return True  # we can't look into a keyring
    match read_json(config.login_file()):
        case {"tokens": {"access_token": str(token)}}:
            return _expiry_time(token) < time.time() + _RENEWAL_WINDOW_SECONDS
    return False


def _expiry_time(token: str) -> float:
    """Return the time at which a JSON web token expires, or 0 if it does not say."""
    with suppress(ValueError, IndexError):
        match json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "==")):
            case {"exp": int(seconds) | float(seconds)}:
                return seconds
    return 0


@asynccontextmanager
async def _login_lock() -> AsyncIterator[None]:
    """Hold the lock that all turns share. It polls, so that a waiting turn can be cancelled."""
    with (paths.folder("codex") / "login.lock").open("w") as lock:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            await asyncio.sleep(0.05)
        yield


async def _require_sandbox(processes: Supervisor, launch: Launch) -> Launch:
    """Check that the sandbox starts and hides a decoy, and return the launch with which it does.

    Without its sandbox, Codex reads nothing and still gives a verdict.
    """
    decoy = paths.folder("codex") / "decoy"
    probe = await _probe_sandbox(processes, launch, decoy)
    if probe.code and (installation := installation_from_error(probe.stderr)):
        # `codex` is a shim, and the error has shown where the real program is.
        launch = await asyncio.to_thread(Launch, launch.spec, installation)
        probe = await _probe_sandbox(processes, launch, decoy)
    if probe.code:
        raise _sandbox_failure(launch, probe)
    if _DECOY_TEXT in probe.stdout and not is_within(decoy, launch.spec.visible_paths):
        raise Refusal(
            "sandbox_unavailable",
            "Codex's sandbox lets it read files outside the project, so it was not started. "
            f"Install the tested Codex, {CODEX.tested_version}, check for managed Codex settings, "
            f"or use {_other_agent_flag(launch)}.",
        )
    return launch


async def _probe_sandbox(processes: Supervisor, launch: Launch, decoy: Path) -> Exit:
    write_atomically(decoy, _DECOY_TEXT)
    command = ["/bin/sh", "-c", _PROBE_SCRIPT, "sh", str(launch.spec.folder), str(launch.spec.workspace), str(decoy)]
    if launch.spec.edits and _user_denies_paths(launch):
        # Permission to write would override a denial of the whole folder, so first probe without it.
        probe = await processes.run(launch.sandbox_command(launch.read_only_profile, command), env=launch.variables)
        if probe.code:
            return probe
    return await processes.run(launch.sandbox_command(launch.profile, command), env=launch.variables)


def _sandbox_failure(launch: Launch, probe: Exit) -> Refusal:
    alternative = f"use {_other_agent_flag(launch)}. It said: {probe.stderr[-500:]}"
    if _user_denies_paths(launch) and re.search(r"(?m)^ls: ", probe.stderr):
        return Refusal(
            "bad_config",
            f"Your Codex permission profile denies a folder that holds {launch.spec.project} or our "
            "patch files, and a read-only Codex can make no exception. Deny narrower paths, move our "
            f"files with NEGOTIATOR_HOME, or {alternative}",
        )
    if "crosses writable symlink" in probe.stderr:
        return Refusal(
            "sandbox_unavailable",
            "Codex's sandbox can't protect a path that is a symbolic link while the folder around it "
            f"is writable. Replace the link with what it points to, or {alternative}",
        )
    failure = failures.diagnose(CODEX, probe.stderr or f"exit code {probe.code}")
    was_killed = probe.code < 0  # which says nothing about the sandbox
    if was_killed or failure.code in ("unsupported_version", "bad_config"):
        return failure
    return Refusal(
        "sandbox_unavailable",
        "Codex's sandbox can't start here, so it could read none of the code. "
        f"{namespace_advice(probe.stderr)} Or {alternative}",
    )


def _user_denies_paths(launch: Launch) -> bool:
    return bool(config.denied_paths(launch.user_settings, launch.spec.project))


def _other_agent_flag(launch: Launch) -> str:
    return "--proposer claude" if launch.spec.edits else "--reviewer claude"


def namespace_advice(stderr: str, trial: str = "codex sandbox -- true") -> str:
    """Return what to do when bubblewrap can't start. `trial` is a command with which the user can try it."""
    is_restricted = False
    with suppress(OSError):
        is_restricted = "bwrap" in stderr and _APPARMOR_SWITCH.read_text().strip() == "1"
    if is_restricted or _APPARMOR_SYMPTOM.search(stderr):
        return (
            "AppArmor probably restricts the user namespaces that it needs, as on Ubuntu 24.04. Allow them "
            f"with `sudo sysctl -w kernel.{_APPARMOR_SWITCH.name}=0`, or give `bwrap` an AppArmor profile."
        )
    return (
        "On Linux it needs unprivileged user namespaces: allow them (in a container, through its "
        f"seccomp or AppArmor profile) until `{trial}` works."
    )
