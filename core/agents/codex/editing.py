"""The permission profile under which Codex edits a folder, and nothing else."""

import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ...base import paths
from ...base.access import is_within
from ...git.location import locate
from ...git.worktree import submodules
from ..tables import Table, table
from . import config, permissions, reading
from .config import merged
from .permissions import DENIED, absolute


def profile(read_only_profile: Table, settings: Table, folder: Path, workspace: Path, private: Sequence[Path]) -> Table:
    """Add leave to write in the folder, and deny its `private` paths. A rule for a narrower path still wins."""
    theirs = [(absolute(path, folder), access) for path, access in permissions.accesses(settings, folder)]
    denied = [path for path, access in theirs if access in DENIED]
    nested_git, hidden = _scan(folder, denied, set(private))
    denied += private
    # For a writable submodule or linked work tree, Codex would mount its git folder, which lies in the denied `.git`.
    linked = [path.parent for path in nested_git if path.is_file()]
    protected = [path for path in (*_protected(folder, workspace), *nested_git, *linked) if folder in path.parents]
    read_only = [path for path, access in theirs if access == "read" and folder in path.parents]
    their_writable = [path for path, access in theirs if access == "write" and folder in path.parents]
    writable = [folder, *(path for path in their_writable if not is_within(path, (*protected, *denied)))]

    # Rules go by path, so renaming a folder would free what it holds. One with a rule of its own can't be renamed.
    rules = dict.fromkeys(read_only, "read") | dict.fromkeys(writable, "write")
    rules |= dict.fromkeys(protected, "read") | dict.fromkeys(denied, "deny")
    holders = {parent for path in (*protected, *read_only, *hidden, *private) for parent in path.parents}
    writable += sorted(path for path in holders if folder in path.parents and _access(path, rules) == "write")

    ours = reading.rules([*writable, temporary_folder(workspace)], "write")
    ours |= reading.rules((path for path in (*read_only, *protected) if not is_within(path, denied)), "read")
    ours |= reading.rules(private, "deny")
    filesystem = table(read_only_profile, "filesystem")
    filesystem = merged(filesystem | ours, permissions.denials(filesystem))
    return read_only_profile | {"filesystem": filesystem, "network": {"enabled": False}}


def temporary_folder(workspace: Path) -> Path:
    """Make the proposer's TMPDIR. It lies beside the workspace, where the turn's clean-up finds it."""
    folder = workspace.resolve().with_name(f"{workspace.name}.tmp")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    return folder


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
    # Git obeys the settings in a submodule's `.git`, so none may be made for one that is not checked out.
    return [
        *own,
        *(folder / path / ".git" for path in submodules(folder)),
        *(absolute(path, folder) for path in private),
    ]


def _scan(folder: Path, denied: list[Path], private: set[Path]) -> tuple[list[Path], list[Path]]:
    """Each `.git` in the folder, since Codex protects only the root's, and each path that a denial may cover."""
    globs = [re.sub(r"\*\*/|\{.*\}", "*", str(path)) for path in denied]  # these match too much, never too little
    git, hidden = [], []
    for parent, subfolders, files in os.walk(folder):
        for name in (*subfolders, *files):
            if name == ".git":
                git.append(Path(parent, name))
            if any(fnmatchcase(f"{parent}/{name}", glob) for glob in globs):
                hidden.append(Path(parent, name))
        subfolders[:] = sorted(name for name in subfolders if name != ".git" and Path(parent, name) not in private)
    return git, hidden


def _access(path: Path, rules: dict[Path, str]) -> str:
    return next(rules[place] for place in (path, *path.parents) if place in rules)
