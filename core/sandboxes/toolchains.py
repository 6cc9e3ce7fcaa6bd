"""What the sandbox shows beside the system: the user's Python and Node, which often live in the home folder."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import Refusal

# Each is asked where it really is, since what is on PATH may be a version manager's shim.
_WHERE_IT_IS = {
    "python3": ("-I", "-S", "-c", "import sys; print(sys.executable)"),
    "node": ("-p", "process.execPath"),
}
_SINGLE_FILES = ("uv",)
_FOLDERS = ("bin", "lib", "lib64", "libexec")  # never a whole prefix, which may be ~/.local


class Toolchains(NamedTuple):
    readable: tuple[Path, ...]
    programs: tuple[Path, ...]  # the folders of a PATH


def find(work_trees: Sequence[Path], venvs: Sequence[Path], named: Sequence[str]) -> Toolchains:
    """`named` are the folders of the `prove_read` setting."""
    interpreters = [path for name in _WHERE_IT_IS for path in _real_program(name)]
    readable = [folder for program in interpreters for folder in folders_of(program)]
    readable += [folder for venv in venvs for folder in _base_python(venv)]
    readable += [Path(path) for name in _SINGLE_FILES if (path := shutil.which(name))]
    readable += [_named_folder(name) for name in named if name.strip()]
    programs = [*(program.parent for program in interpreters), *map(Path, os.get_exec_path())]
    programs += map(Path, ("/usr/local/bin", "/usr/bin", "/bin"))

    def outside_the_project(folders: list[Path]) -> tuple[Path, ...]:
        usable = (path for path in folders if path.is_absolute() and os.path.lexists(path))
        return tuple(dict.fromkeys(path for path in usable if not any(map(path.is_relative_to, work_trees))))

    return Toolchains(outside_the_project(readable), outside_the_project(programs))


def folders_of(program: Path) -> list[Path]:
    """What an interpreter needs of its installation."""
    if program.parent.name != "bin":
        return [program]
    return [folder for name in _FOLDERS if (folder := program.parents[1] / name).exists()]


def _real_program(name: str) -> Iterator[Path]:
    """It is asked outside the project, so that no file of the change can choose what runs."""
    with suppress(OSError, subprocess.SubprocessError):
        command = [name, *_WHERE_IT_IS[name]]
        answer = subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True)
        if os.path.isabs(path := os.fsdecode(answer.stdout.strip())):  # noqa: PTH117
            yield Path(path).resolve()


def _base_python(venv: Path) -> list[Path]:
    """Each link on the way from its `python` to the real one, and that one's installation."""
    program, folders = venv / "bin" / "python", []
    with suppress(OSError, RuntimeError):
        real = program.resolve(strict=True)
        while program.is_symlink():
            program = Path(os.path.normpath(program.parent / program.readlink()))
            folders += [] if program.is_relative_to(venv) else folders_of(program)
        folders += [] if real.is_relative_to(venv.resolve()) else folders_of(real)
    for line in (venv / "pyvenv.cfg").read_text("utf-8", errors="replace").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == "home":  # for a venv whose python is a copy
            folders += folders_of(Path(value.strip(), "python"))
    return folders


def _named_folder(name: str) -> Path:
    folder = Path(os.path.expanduser(name.strip()))  # noqa: PTH111
    if not folder.is_absolute():
        raise Refusal("bad_config", f"`prove_read` has {name!r}. Give a full path, or one that starts with ~/.")
    return folder
