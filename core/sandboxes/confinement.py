"""One command under `codex sandbox`, which needs no login and calls no model."""

import os
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..agents.codex.config import as_toml
from ..agents.codex.launch import overrides
from ..agents.codex.reading import LINUX_SYSTEM
from ..base.access import is_within
from ..process.supervisor import supervised

_PROFILE = "prove"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# The command's own exit is reported apart from the sandbox's, so that a sandbox that died can't pass for a result.
_REPORTING_SHELL = 'sh -c "$1" 2>&1; echo "$0 $?" >&2'
_VARIABLES = {
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "CI": "1",  # or a test runner may wait for edits
    "UV_NO_SYNC": "1",  # `uv run` would try the network
    "npm_config_update_notifier": "false",
}


class Ending(NamedTuple):
    exit_code: int | None  # None if the command did not end by itself
    output: str
    complaint: str  # the sandbox's own
    timed_out: bool
    seconds: float


@dataclass(frozen=True)
class Sandbox:
    codex: str
    readable: tuple[Path, ...]
    programs: tuple[Path, ...]  # the folders of its PATH
    work_trees: Sequence[Path]  # the user's own, which must stay hidden
    turn_id: str = ""

    async def run(self, place: Path, command: str, seconds: float, own_programs: Sequence[Path] = ()) -> Ending:
        """In `copy_in(place)`. When this returns, nothing that the command started is left."""
        copy, temporary, codex = copy_in(place), place / "tmp", place / "codex"
        for folder in (copy, temporary / "home", codex / "home", codex / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        # Codex's home is empty, since a profile of the user's would be merged into ours.
        outside = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(Path.home())}
        outside |= {"CODEX_HOME": str(codex / "home"), "TMPDIR": str(codex / "tmp")}
        inside = {"PATH": os.pathsep.join(str(folder) for folder in (*own_programs, *self.programs)), **_VARIABLES}
        inside |= {"HOME": str(temporary / "home"), "TMPDIR": str(temporary)}
        mark = secrets.token_hex(8)
        variables = [f"{name}={value}" for name, value in inside.items()]
        shell = ["/usr/bin/env", "-i", *variables, "/bin/sh", "-c", _REPORTING_SHELL, mark]
        started = time.monotonic()
        async with supervised(copy, self.turn_id) as processes:
            # With a space in front, a command that starts with a dash is no flag.
            full_command = [*self._confining(copy, temporary), *shell, f" {command}"]
            ended = await processes.run(full_command, env=outside, inherits_environment=False, seconds=seconds)
            took = time.monotonic() - started
        report = re.search(rf"{mark} (\d+)", ended.stderr)
        output = _COLOUR.sub("", ended.stdout).replace(f"{copy}/", "").replace(str(copy), ".")
        output = output.replace(str(temporary), "$TMPDIR")
        return Ending(int(report[1]) if report else None, output, ended.stderr, ended.timed_out, took)

    def _confining(self, copy: Path, temporary: Path) -> list[str]:
        rules = {":minimal": "read", **dict.fromkeys(map(str, self.readable), "read")}
        shown = [*LINUX_SYSTEM, *self.readable]
        rules |= {str(root): "deny" for root in self.work_trees if is_within(root, shown)}
        rules |= {str(copy): "write", str(temporary): "write"}
        # With the network simply off, Codex also breaks asyncio and Node's pipes. Its proxy allows no domain.
        profile = {"filesystem": rules, "network": {"enabled": True}}
        flags = ["-P", _PROFILE, "-C", str(copy), "--enable", "network_proxy"]
        return [self.codex, "sandbox", *flags, *overrides(f"permissions.{_PROFILE}={as_toml(profile)}"), "--"]


def copy_in(place: Path) -> Path:
    return place / "copy"
