"""Finding the user's Python and Node for a proposer agent, which sees less of the machine than proof does."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..base.paths import is_within
from .python import base_interpreters, is_venv

# Only these parts of an installation are made readable, since its prefix may be ~/.local.
_INSTALLATION_FOLDERS = ("bin", "lib", "lib64", "libexec")


def for_an_agent(work_trees: Sequence[Path], dependencies: Sequence[Path]) -> list[Path]:
    """Return the paths that must be readable for Python, uv and Node to run."""
    programs = [_ask_for_path("python3", "-I", "-S", "-c", "import sys; print(sys.executable)")]
    programs += [python for venv in filter(is_venv, dependencies) for python in base_interpreters(venv)]
    programs.append(_ask_for_path("node", "-p", "process.execPath"))
    readable = [Path(uv)] if (uv := shutil.which("uv")) else []
    for program in filter(None, programs):
        if program.parent.name == "bin":
            readable += [program.parents[1] / name for name in _INSTALLATION_FOLDERS]
        else:
            readable.append(program)
    existing = [path for path in dict.fromkeys(readable) if path.is_absolute() and os.path.exists(path)]  # noqa: PTH110
    return [path for path in existing if not is_within(path, work_trees)]


def _ask_for_path(*command: str) -> Path | None:
    """Run a command that prints a path, and return that path, or None if the command fails.

    A tool has to be asked where it is, because the program on PATH may be a version manager's
    shim. It runs outside the project, so that no file under review can choose what is started.
    """
    try:
        process = subprocess.run(
            command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    path = Path(os.fsdecode(process.stdout.strip()))
    return path.resolve() if path.is_absolute() else None
