"""The sandbox of `codex sandbox`, which needs no login and calls no model.

It filters paths but can't mount them, so a command sees the copy at the copy's own path.
"""

import os
import shutil
from pathlib import Path

from .. import toolchains
from ..agents.codex import launch, preflight
from ..agents.codex.config import as_toml
from ..agents.codex.profiles import LINUX_SYSTEM
from ..base.agent_table import CODEX
from ..base.paths import is_within
from ..toolchains.toolchain import InstalledTools
from .sandbox import CommandResult, Workspace, run_in_launcher

_PROFILE = "prove"


class CodexSandbox:
    install_advice = (
        "Proof runs in Codex's sandbox, and Codex is not installed. "
        f"Install it with `npm install -g {CODEX.npm_package}`. This needs no login."
    )
    repair_advice = f"install the tested Codex, {CODEX.tested_version}"

    def is_installed(self) -> bool:
        return shutil.which(CODEX.name) is not None

    def add_dependencies(self, workspace: Workspace) -> None:
        for folder in workspace.dependencies:
            toolchains.copy_dependency(folder, workspace.work_trees, workspace.copy, workspace.turn_id)

    async def run(self, command: str, workspace: Workspace, tools: InstalledTools, timeout: float) -> CommandResult:
        copy, temporary, state = workspace.copy, workspace.folder / "tmp", workspace.folder / "codex"
        for folder in (temporary / "home", state / "home", state / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        codex_variables = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(Path.home()),
            "CODEX_HOME": str(state / "home"),  # empty, or the user's profiles are merged into ours
            "TMPDIR": str(state / "tmp"),
        }
        programs = toolchains.program_folders(workspace.work_trees, workspace.dependencies)
        path = os.pathsep.join(map(str, [*(copy / folder for folder in programs), *tools.path]))
        variables = {**tools.variables, "PATH": path, "HOME": str(temporary / "home"), "TMPDIR": str(temporary)}
        launcher = _launcher(workspace, tools, temporary)
        result = await run_in_launcher(launcher, codex_variables, command, variables, workspace, timeout)
        output = result.output.replace(f"{copy}/", "").replace(str(copy), ".")
        return result._replace(output=output.replace(str(temporary), "$TMPDIR"))

    def missing_path(self, error: str) -> Path | None:
        # On Linux, Codex starts itself again inside the sandbox. If the `codex` on PATH is a
        # shim, only this error tells where the real program is.
        return launch.installation_from_error(error)

    def explain_failed_start(self, error: str) -> str:
        return (
            f"Codex's sandbox can't start here, so nothing was run. {preflight.namespace_advice(error)} "
            f"If it still fails, {self.repair_advice}. It said: {error}"
        )


def _launcher(workspace: Workspace, tools: InstalledTools, temporary: Path) -> list[str]:
    rules = {":minimal": "read", **dict.fromkeys(map(str, tools.readable), "read")}
    for root in workspace.work_trees:
        if is_within(root, [*LINUX_SYSTEM, *tools.readable]):
            rules[str(root)] = "deny"
    rules |= {str(workspace.copy): "write", str(temporary): "write"}
    # Turning the network off would also break asyncio and Node's pipes. So it is on, but goes
    # through Codex's proxy, which allows no domain.
    profile = {"filesystem": rules, "network": {"enabled": True}}
    flags = ["-P", _PROFILE, "-C", str(workspace.copy), "--enable", "network_proxy"]
    flags += launch.overrides(f"permissions.{_PROFILE}={as_toml(profile)}")
    return [shutil.which(CODEX.name) or CODEX.name, "sandbox", *flags, "--"]
