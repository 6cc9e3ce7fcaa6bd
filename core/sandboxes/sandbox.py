"""What a sandbox must do, and the way of running a command that all sandboxes share."""

import re
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from ..process.supervisor import supervised
from ..toolchains.toolchain import InstalledTools

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Without CI, a test runner may start in watch mode.
_VARIABLES = {"LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": "1", "CI": "1"}


@dataclass(frozen=True)
class Workspace:
    """The throwaway folder of one run, and the project that the run is for."""

    folder: Path  # holds `copy`, and any files of the sandbox's own
    work_trees: Sequence[Path]  # the user's real ones, the project's first; they must stay hidden
    dependencies: Sequence[Path]  # the user's real dependency folders
    turn_id: str

    @property
    def copy(self) -> Path:
        """Return the checkout that the command runs in."""
        return self.folder / "copy"


class CommandResult(NamedTuple):
    exit_code: int | None  # None if the command did not end by itself
    output: str
    sandbox_error: str  # the sandbox's own stderr
    timed_out: bool
    seconds: float


class Sandbox(Protocol):
    """A way to run a command with no network, no access to the user's files, and no lasting writes."""

    install_advice: str  # sentences that say that the sandbox is missing, and how to get it
    repair_advice: str  # a clause to try when it misbehaves, such as "install version 2"

    def is_installed(self) -> bool: ...

    def add_dependencies(self, workspace: Workspace) -> None:
        """Put the dependency folders into the workspace's copy, unless `run` mounts them."""

    async def run(self, command: str, workspace: Workspace, tools: InstalledTools, timeout: float) -> CommandResult:
        """Run a shell command in the workspace's copy, and leave none of its processes behind.

        Paths in the output are relative to the project. `tools` must come from `probe`.
        """

    def missing_path(self, error: str) -> Path | None:
        """Return a path that the sandbox needs to read in order to start, if its error names one."""

    def explain_failed_start(self, error: str) -> str:
        """Tell the user that the sandbox can't start, and what to do about it."""


async def run_in_launcher(
    launcher: Sequence[str],
    launcher_variables: Mapping[str, str],
    command: str,
    variables: Mapping[str, str],
    workspace: Workspace,
    timeout: float,
) -> CommandResult:
    """Run a shell command through `launcher`, a program that confines the rest of its arguments.

    Neither inherits our environment. A shell inside reports the command's exit code on stderr
    after a random token, so that the exit code of a sandbox that died can't pass for a result.
    """
    token = secrets.token_hex(8)
    assignments = [f"{name}={value}" for name, value in {**_VARIABLES, **variables}.items()]
    shell = ["/bin/sh", "-c", 'sh -c "$1" 2>&1; echo "$0 $?" >&2', token]
    # The leading space keeps sh from taking a command that starts with a dash for a flag.
    arguments = [*launcher, "/usr/bin/env", "-i", *assignments, *shell, f" {command}"]
    started = time.monotonic()
    async with supervised(workspace.copy, workspace.turn_id) as supervisor:
        process = await supervisor.run(arguments, env=launcher_variables, inherits_environment=False, seconds=timeout)
        seconds = time.monotonic() - started
    report = re.search(rf"{token} (\d+)", process.stderr)
    exit_code = int(report[1]) if report else None
    return CommandResult(exit_code, _COLOUR.sub("", process.stdout), process.stderr, process.timed_out, seconds)
