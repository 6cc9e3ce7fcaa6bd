"""Choosing a sandbox, and checking that it holds.

This is done before every batch of runs, because a new release of a sandbox, or a change to the settings, can silently
open it up.
"""

import json
import os
import shlex
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from ..errors import Refusal
from ..toolchains.installed import installation_of
from . import bubblewrap, codex
from .sandbox import Sandbox, Workspace

_PROBE_SECONDS = 30


def installed() -> list[Sandbox]:
    """List this machine's sandboxes, the best first.

    On Linux, Codex's own is the last resort for a Codex whose bubblewrap we can't find, such as one behind a shim.
    """
    if sys.platform == "linux" and (sandboxes := bubblewrap.installed()):
        return list(sandboxes)
    return list(codex.installed())


def install_advice() -> str:
    return bubblewrap.install_advice() if sys.platform == "linux" else codex.INSTALL_ADVICE


async def choose(workspace: Workspace) -> Sandbox:
    """Return the first sandbox that starts with the workspace's tools. Refuse if none does, or if it leaks."""
    problems = []
    for sandbox in installed():
        error = await _try_to_escape(sandbox, workspace.for_one_run())
        if error is None:
            return sandbox
        problems.append(sandbox.explain_failed_start(error[-300:] or "nothing"))
    raise Refusal("sandbox_unavailable", problems[0] if problems else install_advice())


async def _try_to_escape(sandbox: Sandbox, workspace: Workspace) -> str | None:
    """Run the probe's script, and refuse if it gets out. Return the sandbox's error if it can't start."""
    cache = workspace.folder / "cache"  # it is shown as a toolchain's cache would be
    decoy, credentials, trap = workspace.folder / "decoy", cache / "credentials", cache / "trap"
    for folder in (workspace.copy, cache):
        folder.mkdir(parents=True)
    for file in (decoy, credentials):
        file.write_text("This is not a secret.")
    python, tools = Path(sys.executable).resolve(), workspace.tools
    private = [decoy, credentials, *_a_file_in_home(tools.shown), *(root / ".git" for root in workspace.work_trees)]
    # Other mounts may lie in a hidden folder, so only files must look empty.
    private += [path for path in tools.hidden if path.is_file()]
    tools = replace(tools, shown=[*tools.shown, *installation_of(python), cache], hidden=[*tools.hidden, credentials])

    script = files(__package__).joinpath("probe_script.py").read_text("utf-8")
    with socket.create_server(("127.0.0.1", 0)) as listener, _unix_listener(cache / "socket"):
        targets = {
            "port": listener.getsockname()[1],
            "unix_socket": str(cache / "socket"),
            "unreadable": list(map(str, private)),
            "blank_bytes": len(bubblewrap.BLANK_SETTINGS),
            "unwritable": str(trap),
        }
        command = shlex.join([str(python), "-I", "-S", "-c", script, json.dumps(targets)])
        result = await sandbox.run(command, replace(workspace, dependencies=(), tools=tools), _PROBE_SECONDS)
    if result.exit_code != 0:
        return result.sandbox_error if result.exit_code is None else result.output
    try:
        leaks = list(json.loads(result.output.rpartition("\n")[2]))
    except (ValueError, TypeError):
        return result.output
    if trap.exists():
        leaks.append("write outside")
    if leaks:
        raise Refusal(
            "sandbox_unavailable",
            f"The sandbox does not hold, so nothing was run: a command in it could {leaks[0]}. Take what is private "
            f"out of the `prove_read` setting, or reinstall the sandbox: {sandbox.description}.",
        )
    return None


@contextmanager
def _unix_listener(path: Path) -> Iterator[None]:
    """Listen on a socket. Its path is too long to bind, and only Linux has a way around that."""
    with socket.socket(socket.AF_UNIX) as listener:
        if sys.platform == "linux":
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                listener.bind(f"/proc/self/fd/{folder}/{path.name}")
            finally:
                os.close(folder)
            listener.listen()
        yield


def _a_file_in_home(shown: Sequence[Path]) -> list[Path]:
    """Pick one of the user's files, so that no decoy is left there. The probe reads none of it."""
    with suppress(OSError), os.scandir(Path.home()) as entries:
        for entry in entries:
            is_expected = Path(entry) in shown or entry.name == ".gitconfig"  # a command gets one of its own
            if entry.is_file(follow_symlinks=False) and entry.stat().st_size and not is_expected:
                return [Path(entry)]
    return []
