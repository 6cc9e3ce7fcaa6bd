"""The ignored folders that a copy needs, `.venv` and `node_modules`, copied so that they lead into the copy."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse

from ..errors import Refusal
from ..git.repository import Repository, display, nul_split
from ..process import reaper

# The files of a venv that may name the folder that it was made in.
_SITE_PACKAGES = "lib/*/site-packages"
_WITH_PATHS = (
    "bin/*",
    "pyvenv.cfg",
    *(f"{_SITE_PACKAGES}/{name}" for name in ("*.pth", "__editable__*", "*.egg-link")),
)
_ORIGINS = f"{_SITE_PACKAGES}/*.dist-info/direct_url.json"
_LONGEST_SCRIPT_BYTES = 2**20


def find(repo: Repository) -> list[Path]:
    """Relative to the root. No other ignored file is copied: `.env` holds secrets, and `dist` the old code."""
    repo.copy_index()
    listing = repo.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = [Path(os.fsdecode(name)) for name in nul_split(listing)]
    wanted = [path for path in ignored if path.name == "node_modules" or is_venv(repo.root / path)]
    return [path for path in wanted if (repo.root / path).is_dir() and set(path.parents).isdisjoint(wanted)]


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113


def programs(folders: list[Path], copy: Path) -> list[Path]:
    """The folders that come first on a copy's PATH: those at its root, and `.venv` before any other."""
    at_the_root = sorted((path for path in folders if len(path.parts) == 1), key=lambda path: path.name != ".venv")
    return [copy / path / (".bin" if path.name == "node_modules" else "bin") for path in at_the_root]


def require_no_installed_copy(root: Path, venv: Path) -> None:
    """A plain `pip install .` holds the code as it was then, and tests would quietly run that."""
    for record in venv.glob(_ORIGINS):
        match json.loads(record.read_bytes()):
            case {"url": str(url), "dir_info": dict(details)} if not details.get("editable"):
                if Path(unquote(urlparse(url).path)).resolve().is_relative_to(root):
                    raise Refusal(
                        "bad_config",
                        f"{venv.name} holds an installed copy of this project ({record.parent.stem}), which would be "
                        "run in place of your change. Install it as editable, with `pip install -e .`",
                    )


def copy_into(copy: Path, root: Path, folder: Path, turn_id: str) -> None:
    """With no hard link, through which a run would change the original."""
    original, target = root / folder, copy / folder
    if os.path.lexists(target) or target.parent.resolve() != target.parent or not target.parent.is_dir():
        return  # this content has something else there, or not that package
    # `cp` takes half the time of Python's own copy. The marker has it ended with its turn.
    environment = os.environ | {"PATH": os.pathsep.join([*os.get_exec_path(), os.defpath]), reaper.MARKER: turn_id}
    done = subprocess.run(["cp", "-RPp", original.resolve(), target], env=environment, capture_output=True)
    if done.returncode:
        complaint = display(done.stderr).strip().partition("\n")[0]
        raise Refusal("write_failed", f"{folder} could not be copied. Mend what `cp` reports: {complaint}")
    if is_venv(original):
        moves = {bytes(original.resolve()): bytes(target), bytes(root): bytes(copy)}
        for file in _files_with_paths(target):
            content = file.read_bytes()
            if b"\0" not in content and (moved := _with_moved_paths(content, moves)) != content:
                file.write_bytes(moved)


def _with_moved_paths(content: bytes, moves: dict[bytes, bytes]) -> bytes:
    """A `#!` line can't hold a space, as the state folder does on macOS. So sh starts such a script, as pip has it."""
    old_folder = re.compile(b"(?:%s)(?![\\w.-])" % b"|".join(map(re.escape, moves)))

    def moved(text: bytes) -> bytes:
        return old_folder.sub(lambda match: moves[match[0]], text)

    first_line, _, rest = content.partition(b"\n")
    if first_line.startswith(b"#!") and old_folder.match(first_line, 2):
        python, *flags = first_line[2:].split()
        if b" " in moved(python):
            command = os.fsencode(shlex.join(map(os.fsdecode, [moved(python), *flags])))
            return b"#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''\n%s" % (command, moved(rest))
    return moved(content)


def _files_with_paths(venv: Path) -> Iterator[Path]:
    """None that lies behind a link, which may lead to the original."""
    for pattern in _WITH_PATHS:
        for file in venv.glob(pattern):
            if file.resolve() == file and file.is_file() and file.stat().st_size <= _LONGEST_SCRIPT_BYTES:
                yield file
