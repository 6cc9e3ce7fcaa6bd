"""The sandbox of `codex sandbox`, which needs no login and calls no model. It is the only one on macOS.

It filters paths but can't mount them. So the copy and the home folder lie at other paths than the user's, the
dependencies are copied, and the toolchains are read-only.
"""

import asyncio
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..agents.codex import launch, preflight
from ..agents.codex.config import as_toml
from ..agents.codex.profiles import LINUX_SYSTEM
from ..base.agent_table import CODEX
from ..base.paths import is_within, outermost
from ..toolchains.python import is_venv
from . import relocation
from .sandbox import CommandResult, Launcher, Workspace

INSTALL_ADVICE = (
    f"Proof needs Codex for its sandbox. Install it with `npm install -g {CODEX.npm_package}`. This needs no login."
)
_PROFILE = "prove"


def installed() -> list["CodexSandbox"]:
    program = shutil.which(CODEX.name)
    return [CodexSandbox(program, launch.find_installation(program))] if program else []


@dataclass
class CodexSandbox:
    program: str
    installation: Path  # on Linux, Codex starts itself again inside the sandbox

    description = "Codex's sandbox, in which Unix sockets and Python's multiprocessing may not work"

    async def run(self, command: str, workspace: Workspace, timeout: float) -> CommandResult:
        await asyncio.to_thread(_add_dependencies, workspace)
        _make_home(workspace)
        result = await self._launcher(workspace).run(command, workspace, timeout)
        if result.exit_code is None and (installation := launch.installation_from_error(result.sandbox_error)):
            self.installation = installation  # `codex` is a shim, and only this error tells where the real program is
            result = await self._launcher(workspace).run(command, workspace, timeout)
        return result

    def explain_failed_start(self, error: str) -> str:
        return (
            f"Codex's sandbox can't start here, so nothing was run. {preflight.namespace_advice(error)} "
            f"If it still fails, install the tested Codex, {CODEX.tested_version}. It said: {error}"
        )

    def _launcher(self, workspace: Workspace) -> Launcher:
        temporary, state = workspace.folder / "tmp", workspace.folder / "codex"
        for folder in (temporary, state / "home", state / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        home = workspace.folder / "home"
        # Turning the network off would also break asyncio and Node's pipes. So it is on, but goes
        # through Codex's proxy, which allows no domain.
        profile = {
            "filesystem": self._rules(workspace, [workspace.copy, temporary, home]),
            "network": {"enabled": True},
        }
        flags = ["-P", _PROFILE, "-C", str(workspace.copy), "--enable", "network_proxy"]
        flags += launch.overrides(f"permissions.{_PROFILE}={as_toml(profile)}")
        codex_variables = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(Path.home()),
            "CODEX_HOME": str(state / "home"),  # empty, or the user's profiles are merged into ours
            "TMPDIR": str(state / "tmp"),
        }
        arguments = [self.program, "sandbox", *flags, "--"]
        return Launcher(arguments, workspace.copy, home, temporary, codex_variables, _python_path(workspace))

    def _rules(self, workspace: Workspace, writable: list[Path]) -> dict[str, str]:
        skipped = [*LINUX_SYSTEM, *(workspace.project / name for name in workspace.dependencies)]
        tools = [path for path in map(Path.resolve, workspace.tools.shown) if not is_within(path, skipped)]
        readable = outermost([self.installation, *tools])
        # Codex can't allow a path inside a denied folder, so a folder that holds the copy can't be denied.
        private = {*workspace.work_trees, *workspace.tools.hidden} - set(workspace.folder.parents)
        denied = outermost([path for path in private if is_within(path, [*LINUX_SYSTEM, *readable])])
        accesses = dict.fromkeys(readable, "read") | dict.fromkeys(denied, "deny") | dict.fromkeys(writable, "write")
        return {":minimal": "read"} | {str(path): access for path, access in accesses.items()}


def _add_dependencies(workspace: Workspace) -> None:
    for name in filter(workspace.has_room_for, workspace.dependencies):
        workspace.add_to_copy(name)
        original, copy = (workspace.project / name).resolve(), workspace.copy / name
        for secret in workspace.tools.hidden:
            if secret.is_relative_to(original) and secret.is_file():
                (copy / secret.relative_to(original)).write_bytes(b"")
        if is_venv(copy):
            relocation.relocate_venv(copy, dict.fromkeys(workspace.work_trees, workspace.copy) | {original: copy})


def _make_home(workspace: Workspace) -> None:
    """Make a home folder that a command can write to, with links to the toolchains that it looks for there."""
    home = workspace.folder / "home"
    home.mkdir()
    for path in outermost(workspace.tools.shown):
        if Path.home() in path.parents:
            link = home / path.relative_to(Path.home())
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path.resolve())


def _python_path(workspace: Workspace) -> dict[str, str]:
    """Lead an editable install to the copy, if it is in an environment that was not copied."""
    outside = [folder for folder in workspace.python_environments if not is_within(folder, workspace.work_trees)]
    folders = [folder for it in outside for folder in relocation.editable_folders(it, workspace.work_trees)]
    return {"PYTHONPATH": os.pathsep.join(str(workspace.copy / folder) for folder in folders)} if folders else {}
