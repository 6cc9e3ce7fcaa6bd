"""What a sandbox must do, and the way of running a command that all sandboxes share."""

import asyncio
import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from ..base.files import is_behind_a_link
from ..base.text import duration
from ..base.toolchain_table import TOOLCHAINS
from ..errors import Refusal
from ..git.repository import display
from ..process import reaper
from ..process.supervisor import supervised
from ..toolchains.installed import Tools, find_tools
from ..toolchains.project import IgnoredNeeds
from ..toolchains.python import environments_of, is_venv

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# This runs inside the sandbox. $0 is a token, $1 is the command, and the other arguments are files to remove.
# - Git gets a name, since tests may commit.
# - `ulimit` caps processes and threads, with bash's flag or else dash's, in case a burst outruns `resources`.
# - `oom_score_adj` makes the command the first to be killed if memory runs out.
_SHELL_SCRIPT = """\
command=$1
shift
{
[ $# = 0 ] || rm -f -- "$@"
[ -e ~/.gitconfig ] || printf '[user]\\nname = Proof\\nemail = proof@example.com\\n' > ~/.gitconfig
ulimit -u 8192 || ulimit -p 8192
echo 1000 > /proc/self/oom_score_adj
} 2>/dev/null
sh -c "$command" 2>&1
echo "$0 $?" >&2
"""


@dataclass(frozen=True)
class Workspace:
    """The throwaway folder of one run, and the project that the run is for."""

    folder: Path  # holds `copy`, and any files of the sandbox's own
    work_trees: Sequence[Path]  # the user's real ones, the project's first; they must stay hidden
    dependencies: Sequence[Path]  # the user's dependency folders, relative to the project
    tools: Tools
    turn_id: str

    @classmethod
    def create(
        cls, folder: Path, work_trees: Sequence[Path], needs: IgnoredNeeds, prove_read: Sequence[str], turn_id: str = ""
    ) -> "Workspace":
        tools = find_tools(work_trees, needs, prove_read)
        # A dependency is not among the tools if it is a link to something private, such as the home folder.
        dependencies = [name for name in needs.dependencies if work_trees[0] / name in tools.shown]
        return cls(folder, work_trees, dependencies, tools, turn_id)

    @property
    def copy(self) -> Path:
        """Return the checkout that the command runs in."""
        return self.folder / "copy"

    @property
    def project(self) -> Path:
        return self.work_trees[0]

    @property
    def python_environments(self) -> list[Path]:
        """List the project's venvs, and wherever the `python3` on a command's PATH may import from."""
        environments = [self.project / name for name in self.dependencies if is_venv(self.project / name)]
        if python := self.tools.find("python3", self.project):
            environments += environments_of(python)
        return environments

    @property
    def build_records(self) -> list[Path]:
        """List the files in the dependencies that a run must not see, relative to the project."""
        patterns = [pattern for toolchain in TOOLCHAINS for pattern in toolchain.build_records]
        files = (file for name in self.dependencies for it in patterns for file in (self.project / name).glob(it))
        return [file.relative_to(self.project) for file in files]

    def for_one_run(self) -> "Workspace":
        return replace(self, folder=self.folder / secrets.token_hex(4))

    def has_room_for(self, name: Path) -> bool:
        """Tell whether an ignored file or folder can be added to the copy, without leaving it by a link."""
        path = self.copy / name
        return not os.path.lexists(path) and not is_behind_a_link(path) and path.parent.is_dir()

    def add_to_copy(self, name: Path) -> None:
        """Copy an ignored file or folder with its times. It gets no hard links, through which a run could change it."""
        # `cp` takes half the time of shutil. On macOS, -c clones the files, which takes almost none.
        flags = "-RPpc" if sys.platform == "darwin" else "-RPp"
        cp = self.run_utility("cp", flags, (self.project / name).resolve(), self.copy / name)
        if cp.returncode:
            error = display(cp.stderr).strip().partition("\n")[0]
            raise Refusal("write_failed", f"{name} could not be copied. Fix what `cp` reports: {error}")

    def run_utility(self, *command: str | Path) -> subprocess.CompletedProcess[bytes]:
        """Run one of the system's programs. The reaper's marker ends it when its turn ends."""
        variables = {"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()]), reaper.MARKER: self.turn_id}
        return subprocess.run(command, env=os.environ | variables, capture_output=True)


class CommandResult(NamedTuple):
    exit_code: int | None  # None if the command did not end by itself
    output: str
    sandbox_error: str  # the sandbox's own stderr
    seconds: float
    why_stopped: str = ""  # if we stopped it, with the next step


class Sandbox(Protocol):
    """A way to run a command with no network, no access to the user's files, and no lasting writes."""

    @property
    def description(self) -> str:
        """Name the sandbox for `negotiator setup`, with anything that it can't do."""

    async def run(self, command: str, workspace: Workspace, timeout: float) -> CommandResult:
        """Run a shell command in the workspace's copy, with its dependencies, and leave no process behind."""

    def explain_failed_start(self, error: str) -> str:
        """Tell the user that the sandbox can't start, and what to do about it."""


class Launcher(NamedTuple):
    """A program that confines the rest of its arguments, and how things look from inside."""

    arguments: Sequence[str]
    project: Path  # where the command finds the copy
    home: Path
    temporary: Path
    own_variables: Mapping[str, str] = {}  # for the launcher itself
    command_variables: Mapping[str, str] = {}
    memory_folders: Sequence[Path] = ()

    async def run(self, command: str, workspace: Workspace, timeout: float) -> CommandResult:
        """Run a shell command. Neither it nor the launcher inherits our environment.

        A shell inside reports the command's exit code on stderr after a random token, so that the exit code of a
        sandbox that died can't pass for a result.
        """
        from . import resources  # it loads psutil, which a turn without proof never needs

        token = secrets.token_hex(8)
        assignments = [f"{name}={value}" for name, value in self._variables(workspace.tools).items()]
        # The leading space keeps sh from taking a command that starts with a dash for a flag.
        shell = ["/bin/sh", "-c", _SHELL_SCRIPT, token, f" {command}", *map(str, workspace.build_records)]
        arguments = [*self.arguments, "/usr/bin/env", "-i", *assignments, *shell]
        started = time.monotonic()
        async with supervised(workspace.copy, workspace.turn_id) as supervisor:
            watch = asyncio.create_task(resources.stop_if_excessive(supervisor, workspace.folder, self.memory_folders))
            try:
                process = await supervisor.run(
                    arguments, env=self.own_variables, inherits_environment=False, seconds=timeout
                )
            finally:
                watch.cancel()
            seconds = time.monotonic() - started

        why_stopped = ""
        if watch.done() and not watch.cancelled():
            why_stopped = f"It was stopped for taking {watch.result()}. Run less at once, or check this manually."
        elif process.timed_out:
            why_stopped = f"It was stopped after {duration(timeout)}. If it needs longer, raise `prove_timeout`."
        report = re.search(rf"{token} (\d+)", process.stderr)
        exit_code = int(report[1]) if report and not why_stopped else None
        output = _COLOUR.sub("", process.stdout)
        return CommandResult(exit_code, output, process.stderr, seconds, why_stopped)

    def _variables(self, tools: Tools) -> dict[str, str]:
        path = os.pathsep.join(str(self.project / folder) for folder in tools.path)
        folders = {"PATH": path, "HOME": str(self.home), "TMPDIR": str(self.temporary)}
        return {**tools.variables, **self.command_variables, **folders}
