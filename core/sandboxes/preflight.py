"""The only way to get a sandbox: one that has just been seen to hold. Codex's profiles are new, and may change."""

import asyncio
import json
import os
import shlex
import shutil
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from itertools import islice
from pathlib import Path

from ..agents.codex import install, namespaces
from ..base.agent_table import CODEX
from ..errors import Refusal
from . import toolchains
from .confinement import Ending, Sandbox

_PATIENCE_SECONDS = 30


async def proven_sandbox(
    place: Path, work_trees: Sequence[Path], readable: Sequence[str], venvs: Sequence[Path] = (), turn_id: str = ""
) -> Sandbox:
    """`place` is a folder of its own. Refuses as `sandbox_unavailable`, with the next step."""
    codex = shutil.which(CODEX.name)
    if codex is None:
        advice = f"Install it with `npm install -g {CODEX.npm_package}`. This needs no login."
        raise Refusal("sandbox_unavailable", f"Proof runs in Codex's sandbox, and Codex is not installed. {advice}")
    tools = await asyncio.to_thread(toolchains.find, work_trees, venvs, readable)
    sandbox = Sandbox(codex, tools.readable, tools.programs, work_trees, turn_id)
    ending = await _probe(sandbox, place / "first")
    # On Linux, Codex starts itself again inside. Behind a shim, only this complaint says where it really is.
    if ending.exit_code is None and (installation := install.named_in(ending.complaint)):
        sandbox = replace(sandbox, readable=(*sandbox.readable, installation))
        ending = await _probe(sandbox, place / "second")
    if ending.exit_code != 0:
        raise _did_not_start(ending)
    return sandbox


async def _probe(sandbox: Sandbox, place: Path) -> Ending:
    """Refuses if our listener is reached, our decoy or a file of the user's is opened, or our trap is written."""
    place.mkdir(parents=True)
    decoy, trap = place / "decoy", place / "trap"
    decoy.touch()
    python = Path(sys.executable).resolve()
    with_python = replace(sandbox, readable=(*sandbox.readable, *toolchains.folders_of(python)))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        private = [decoy, *_a_file_at_home(), *(root / ".git" for root in sandbox.work_trees)]
        targets = {"port": listener.getsockname()[1], "unreadable": list(map(str, private)), "unwritable": str(trap)}
        script = files(__package__).joinpath("probe.py").read_text("utf-8")
        command = shlex.join([str(python), "-I", "-S", "-c", script, json.dumps(targets)])
        ending = await with_python.run(place, command, _PATIENCE_SECONDS)
    if ending.exit_code == 0 and (leaks := _leaks(ending) + (["write outside"] if trap.exists() else [])):
        raise Refusal(
            "sandbox_unavailable",
            f"The sandbox does not hold, so nothing was run: a command in it could {leaks[0]}. Take what is private "
            f"out of the `prove_read` setting, or install the tested Codex, {CODEX.tested_version}.",
        )
    return ending


def _leaks(ending: Ending) -> list[str]:
    try:
        return list(json.loads(ending.output.rpartition("\n")[2]))
    except (ValueError, TypeError):
        raise _did_not_start(ending) from None


def _a_file_at_home() -> list[Path]:
    """We put no decoy there. The probe opens it, and reads none of it."""
    with suppress(OSError), os.scandir(Path.home()) as entries:
        return list(islice((Path(entry) for entry in entries if entry.is_file(follow_symlinks=False)), 1))
    return []


def _did_not_start(ending: Ending) -> Refusal:
    said = (ending.output if ending.exit_code is not None else ending.complaint)[-300:] or "nothing"
    return Refusal(
        "sandbox_unavailable",
        f"Codex's sandbox can't start here, so nothing was run. {namespaces.advice(said)} If it still fails, install "
        f"the tested Codex, {CODEX.tested_version}. It said: {said}",
    )
