"""Running commands that a model wrote, with no network, no secrets and no lasting writes.

This module chooses a sandbox and probes it. `runner` runs reproductions and tests in it. To add
a sandbox, implement `Sandbox` and add it to `SANDBOXES`.
"""

import asyncio
import json
import os
import shlex
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from .. import toolchains
from ..errors import Refusal
from ..toolchains.toolchain import InstalledTools, installation_of
from .codex import CodexSandbox
from .sandbox import CommandResult, Sandbox, Workspace

SANDBOXES: dict[str, Sandbox] = {"codex": CodexSandbox()}  # the preferred one first

_PROBE_SECONDS = 30


def choose() -> Sandbox:
    """Return the first installed sandbox, or else the preferred one, which `probe` will refuse."""
    sandboxes = list(SANDBOXES.values())
    return next((sandbox for sandbox in sandboxes if sandbox.is_installed()), sandboxes[0])


async def probe(sandbox: Sandbox, workspace: Workspace, prove_read: Sequence[str]) -> InstalledTools:
    """Find the tools that commands will need, and check that the sandbox holds with them readable.

    This is done before every batch of runs, because a new release of a sandbox, or a change to
    the settings, can silently open it up. If it leaks or can't start, this refuses.
    """
    if not sandbox.is_installed():
        raise Refusal("sandbox_unavailable", sandbox.install_advice)
    tools = await asyncio.to_thread(toolchains.find_tools, workspace.work_trees, workspace.dependencies, prove_read)
    result = await _try_to_escape(sandbox, replace(workspace, folder=workspace.folder / "first"), tools)
    if result.exit_code is None and (missing := sandbox.missing_path(result.sandbox_error)):
        tools = replace(tools, readable=[*tools.readable, missing])
        result = await _try_to_escape(sandbox, replace(workspace, folder=workspace.folder / "second"), tools)
    if result.exit_code != 0:
        raise _failed_start(sandbox, result)
    return tools


async def _try_to_escape(sandbox: Sandbox, workspace: Workspace, tools: InstalledTools) -> CommandResult:
    """Run the probe's script, and refuse if it reaches our listener, reads a file or writes one."""
    workspace.copy.mkdir(parents=True)
    decoy, trap = workspace.folder / "decoy", workspace.folder / "trap"
    decoy.touch()
    private = [decoy, *_a_file_in_home(), *(root / ".git" for root in workspace.work_trees)]
    script = files(__package__).joinpath("probe_script.py").read_text("utf-8")
    python = Path(sys.executable).resolve()
    tools = replace(tools, readable=[*tools.readable, *installation_of(python)])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        targets = {"port": listener.getsockname()[1], "unreadable": list(map(str, private)), "unwritable": str(trap)}
        command = shlex.join([str(python), "-I", "-S", "-c", script, json.dumps(targets)])
        result = await sandbox.run(command, workspace, tools, _PROBE_SECONDS)
    if result.exit_code != 0:
        return result
    try:
        leaks = list(json.loads(result.output.rpartition("\n")[2]))
    except (ValueError, TypeError):
        raise _failed_start(sandbox, result) from None
    if trap.exists():
        leaks.append("write outside")
    if leaks:
        raise Refusal(
            "sandbox_unavailable",
            f"The sandbox does not hold, so nothing was run: a command in it could {leaks[0]}. "
            f"Take what is private out of the `prove_read` setting, or {sandbox.repair_advice}.",
        )
    return result


def _a_file_in_home() -> list[Path]:
    """Pick one of the user's files, so that no decoy is left there. The probe reads none of it."""
    with suppress(OSError), os.scandir(Path.home()) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                return [Path(entry)]
    return []


def _failed_start(sandbox: Sandbox, result: CommandResult) -> Refusal:
    error = result.sandbox_error if result.exit_code is None else result.output
    return Refusal("sandbox_unavailable", sandbox.explain_failed_start(error[-300:] or "nothing"))
