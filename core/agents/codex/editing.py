"""The permission profile under which Codex edits a folder, and nothing else."""

import os
import re
import tempfile
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ...base import paths
from ...diff.changes import SUBMODULE_MODE
from ...git.location import ask_git, locate
from ..tables import Table, table
from . import config, permissions
from .config import merged
from .permissions import DENIED


def profile(settings: Table, folder: Path, workspace: Path) -> Table:
    """The read-only one, with leave to write in the folder. A rule for a narrower path still wins."""
    reading = permissions.read_only_profile(settings, folder, workspace) or {"extends": ":read-only"}
    theirs = [(_absolute(path, folder), access) for path, access in permissions.accesses(settings, folder)]
    denied = [path for path, access in theirs if access in DENIED]
    nested_git, hidden = _scan(folder, denied)
    protected = [path for path in (*_protected(folder, workspace), *nested_git) if folder in path.parents]
    read_only = [path for path, access in theirs if access == "read" and folder in path.parents]
    their_writable = [path for path, access in theirs if access == "write" and folder in path.parents]
    writable = [folder, *(path for path in their_writable if not _within(path, protected))]

    # Rules go by path, so renaming a folder would free what it holds. One with a rule of its own can't be renamed.
    rules = dict.fromkeys(read_only, "read") | dict.fromkeys(writable, "write")
    rules |= dict.fromkeys(protected, "read") | dict.fromkeys(denied, "deny")
    holders = {parent for path in (*protected, *read_only, *hidden) for parent in path.parents}
    writable += sorted(path for path in holders if folder in path.parents and _access(path, rules) == "write")

    ours = {str(path): "write" for path in writable}
    ours |= {str(path): "read" for path in protected if not _within(path, denied)}
    filesystem = table(reading, "filesystem")
    filesystem = merged(filesystem | ours, permissions.denials(filesystem))
    return reading | {"filesystem": filesystem, "network": {"enabled": False}}


def ensure_claude_folder(folder: Path) -> None:
    """To protect a path that is missing, Codex puts an empty file there, which stays if it is stopped.

    That would enter the next snapshot, and keep Claude Code from making its folder. An empty folder does neither.
    """
    with suppress(OSError):
        (folder / ".claude").mkdir()


def _protected(folder: Path, workspace: Path) -> list[Path]:
    """What may not be written, even where it lies in the folder."""
    location = locate(folder)
    private = [workspace, paths.home(), paths.config_file(), config.home(), Path(tempfile.gettempdir())]
    private += filter(None, (location.git_dir, location.common_dir))
    private.append(folder / ".claude")  # it holds the other agent's deny rules
    own = [folder / name for name in (".git", ".codex", ".agents")]
    return [*own, *(path / ".git" for path in _submodules(folder)), *(_absolute(path, folder) for path in private)]


def _submodules(folder: Path) -> list[Path]:
    """Git obeys the settings in a submodule's `.git`, so none may be made for one that is not checked out."""
    entries = ask_git(folder, "-c", "core.fsmonitor=false", "ls-files", "--stage", "-z").stdout.split(b"\0")
    submodules = (entry for entry in entries if entry.startswith(SUBMODULE_MODE.encode()))
    return [folder / os.fsdecode(entry.partition(b"\t")[2]) for entry in submodules]


def _scan(folder: Path, denied: list[Path]) -> tuple[list[Path], list[Path]]:
    """Each `.git` in the folder, since Codex protects only the root's, and each path that a denial may cover."""
    globs = [re.sub(r"\*\*/|\{.*\}", "*", str(path)) for path in denied]  # these match too much, never too little
    git, hidden = [], []
    for parent, subfolders, files in os.walk(folder):
        for name in (*subfolders, *files):
            if name == ".git":
                git.append(Path(parent, name))
            if any(fnmatchcase(f"{parent}/{name}", glob) for glob in globs):
                hidden.append(Path(parent, name))
        subfolders[:] = sorted(name for name in subfolders if name != ".git")
    return git, hidden


def _access(path: Path, rules: dict[Path, str]) -> str:
    return next(rules[place] for place in (path, *path.parents) if place in rules)


def _within(path: Path, places: list[Path]) -> bool:
    return any(path.is_relative_to(place) for place in places)


def _absolute(path: str | Path, folder: Path) -> Path:
    expanded = Path.home() / str(path)[2:] if str(path).startswith("~/") else path
    return Path(os.path.realpath(folder / expanded))  # `resolve` raises at a loop of links
