"""The Python toolchain: the user's `python3` and `uv`, and the project's venvs.

Most of this makes sure that a copied venv runs the copied project's code, and never the
original's code or an old installation of it.
"""

import json
import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlparse

from ..base.files import is_behind_a_link
from ..errors import Refusal
from .toolchain import InstalledTools, Toolchain, ask_for_path, installation_of

_SITE_PACKAGES = "lib/*/site-packages"
# The files of a venv that may hold its own absolute path, or the project's.
_PACKAGE_POINTERS = [f"{_SITE_PACKAGES}/{name}" for name in ("*.pth", "__editable__*", "*.egg-link")]
_FILES_WITH_PATHS = ("bin/*", "pyvenv.cfg", *_PACKAGE_POINTERS)
_LONGEST_SCRIPT_BYTES = 2**20


class PythonToolchain(Toolchain):
    def find_tools(self, dependencies: Sequence[Path]) -> InstalledTools:
        readable, path = [], []
        if python := ask_for_path("python3", "-I", "-S", "-c", "import sys; print(sys.executable)"):
            readable += installation_of(python)
            path.append(python.parent)
        for venv in filter(is_venv, dependencies):
            for interpreter in _base_interpreters(venv):
                readable += installation_of(interpreter)
        if uv := shutil.which("uv"):
            readable.append(Path(uv))
        return InstalledTools(readable, path, {"UV_NO_SYNC": "1"})  # or `uv run` tries the network

    def find_dependencies(self, ignored: Sequence[Path]) -> list[Path]:
        """Pick at most one venv in each folder, preferring `.venv` and then `venv`."""
        by_parent: dict[Path, Path] = {}
        for venv in sorted(filter(is_venv, ignored), key=lambda venv: (venv.name != ".venv", venv.name != "venv")):
            by_parent.setdefault(venv.parent, venv)
        return list(by_parent.values())

    def program_folders(self, project: Path, dependencies: Sequence[Path]) -> list[Path]:
        return [venv / "bin" for venv in filter(is_venv, dependencies)]

    def check_dependency(self, folder: Path, work_trees: Sequence[Path]) -> None:
        """Refuse a venv in which the project's own code is installed, unless it is editable.

        A plain `pip install .`, or a wheel, holds the code as it was at the time, and the tests
        would silently run that old code.
        """
        if not is_venv(folder):
            return
        project_name = _project_name(folder.parent)
        for dist_info in folder.glob(f"{_SITE_PACKAGES}/*.dist-info"):
            source, is_editable = _installed_from(dist_info)
            if is_editable:
                continue
            for root in work_trees:
                if source and source.is_relative_to(root):
                    raise _not_editable(folder, dist_info, source.relative_to(root))
            if dist_info.stem.partition("-")[0].lower() == project_name:
                raise _not_editable(folder, dist_info, folder.parent.relative_to(work_trees[0]))

    def relocate_dependency(self, source: Path, copy: Path, moves: Mapping[Path, Path]) -> None:
        if not is_venv(source):
            return
        deepest_first = sorted(moves, key=lambda folder: len(folder.parts), reverse=True)
        encoded = {bytes(old): bytes(moves[old]) for old in deepest_first}
        for file in _files_with_paths(copy):
            content = file.read_bytes()
            if b"\0" in content:
                continue
            rewritten = _rewrite_paths(content, encoded)
            if rewritten != content:
                file.write_bytes(rewritten)


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113


def _base_interpreters(venv: Path) -> list[Path]:
    """Return the interpreter that a venv was made from, and every link that leads to it."""
    program, interpreters = venv / "bin" / "python", []
    with suppress(OSError, RuntimeError):
        real = program.resolve(strict=True)
        while program.is_symlink():
            program = Path(os.path.normpath(program.parent / program.readlink()))
            if not program.is_relative_to(venv):
                interpreters.append(program)
        if not real.is_relative_to(venv.resolve()):
            interpreters.append(real)
    for line in (venv / "pyvenv.cfg").read_text("utf-8", errors="replace").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == "home":  # the only clue if the venv's python is a copy, not a link
            interpreters.append(Path(value.strip(), "python"))
    return interpreters


def _project_name(folder: Path) -> str | None:
    """Return the name in a folder's pyproject.toml, spelled as in a .dist-info folder's name."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        name = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))["project"]["name"]
        return re.sub(r"[-_.]+", "_", name).lower()
    return None


def _installed_from(dist_info: Path) -> tuple[Path | None, bool]:
    """Return the folder that a package was installed from, if any, and whether it is editable."""
    with suppress(OSError, ValueError):
        match json.loads((dist_info / "direct_url.json").read_bytes()):
            case {"url": str(url), "dir_info": dict(details)}:
                source = Path(os.path.realpath(unquote(urlparse(url).path)))
                return source, bool(details.get("editable"))
    return None, False


def _not_editable(venv: Path, dist_info: Path, source: Path) -> Refusal:
    argument = shlex.quote(f"./{source}".rstrip("."))
    return Refusal(
        "bad_config",
        f"{venv.name} holds an installed copy of your own code ({dist_info.stem}), which would be "
        f"run in place of your change. Install it as editable: `pip install -e {argument}`.",
    )


def _files_with_paths(venv: Path) -> Iterator[Path]:
    for pattern in _FILES_WITH_PATHS:
        for file in venv.glob(pattern):
            # A link may lead to the user's own venv.
            if not is_behind_a_link(file) and file.is_file() and file.stat().st_size <= _LONGEST_SCRIPT_BYTES:
                yield file


def _rewrite_paths(content: bytes, moves: Mapping[bytes, bytes]) -> bytes:
    """Replace each old folder in a file's content with its new path.

    A `#!` line can't hold a path with a space, and on macOS our state folder has one. Such a
    script is started through sh instead, as pip does.
    """
    old_folder = re.compile(b"(?:%s)(?![\\w.-])" % b"|".join(map(re.escape, moves)))

    def rewrite(text: bytes) -> bytes:
        return old_folder.sub(lambda match: moves[match[0]], text)

    first_line, _, rest = content.partition(b"\n")
    if first_line.startswith(b"#!") and old_folder.match(first_line, 2):
        python, *flags = first_line[2:].split()
        if b" " in rewrite(python):
            command = os.fsencode(shlex.join(map(os.fsdecode, [rewrite(python), *flags])))
            return b"#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''\n%s" % (command, rewrite(rest))
    return rewrite(content)
