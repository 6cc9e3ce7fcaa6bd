"""The permission profiles that confine Codex: one to read, and one to edit a single folder.

A profile maps paths to "read", "write" or "deny", and the rule for the narrowest path wins.
Both profiles keep everything that the user's own profile denies.
"""

import glob
import os
import re
import sys
import tempfile
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ...base import paths
from ...base.paths import all_except, is_within
from ...git.location import locate, work_tree_roots
from ...git.worktree import submodules
from ..config_files import Table, subtable
from . import config

# The folders that Codex's `:minimal` rule exposes, and in which a user's files can lie.
LINUX_SYSTEM = tuple(map(Path, ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/nix/store")))
_MACOS_MINIMAL = ("private/tmp", "private/var/tmp")
_MACOS_USER_DATA = ("Users", "Volumes", "System/Volumes", "private/var/folders", "private/var/root", *_MACOS_MINIMAL)


def read_only_profile(settings: Table, project: Path, visible: Collection[Path]) -> Table:
    """Return a profile that can read only `visible` and the system's own files."""
    private = [path.resolve() for path in (Path.home(), paths.home(), config.home(), *work_tree_roots(project))]
    if sys.platform == "darwin":
        system_rules = macos_rules(private, visible)
    else:
        system_rules = _hide_private_folders(private, LINUX_SYSTEM, visible)
    allowed = {":minimal": "read"} | system_rules | _exact_rules(visible, "read")
    return {"filesystem": allowed | _user_denials(settings, project, visible)}


def macos_rules(private: Collection[Path], visible: Collection[Path], root: Path = Path("/")) -> Table:
    """Allow everything but the user's data, since `:minimal` lacks Apple's git and every toolchain."""
    user_data = [*(root / name for name in _MACOS_USER_DATA), *private]
    denied = _hide_private_folders(private, [root / name for name in _MACOS_MINIMAL], visible)
    return _exact_rules(all_except(root, user_data), "read") | denied


def _hide_private_folders(private: Collection[Path], system: Collection[Path], visible: Collection[Path]) -> Table:
    """Deny the private folders that lie inside system folders, such as a project in /usr/src.

    Codex can't allow a path inside a denied folder, so we deny what lies around each visible path.
    """
    exposed = [folder for folder in private if is_within(folder, system) and not is_within(folder, visible)]
    denied = {path for folder in exposed for path in all_except(folder, visible)}
    return _exact_rules(paths.outermost(denied), "deny")


def _user_denials(settings: Table, project: Path, visible: Collection[Path]) -> Table:
    # A profile that denies everything, or the whole project, goes on to list what is allowed.
    # A checkout holds only those allowed files, so such a denial is skipped.
    skipped = [Path("/")] if project in visible else [Path("/"), project]
    rules = config.scan_depth(settings, project)
    for path, pattern in config.denied_paths(settings, project):
        if pattern:
            rules[str(Path(glob.escape(str(path)), pattern))] = "deny"
        elif path not in skipped:
            rules |= _exact_rules([path], "deny")
    return rules


def editing_profile(read_only: Table, settings: Table, folder: Path, workspace: Path, hidden: Sequence[Path]) -> Table:
    """Extend the read-only profile so that Codex can write in `folder`, but can't touch `hidden`.

    Git's files, our files and the agents' settings stay read-only, and so does whatever the user's
    own profile makes read-only.
    """
    user_rules = [(config.real_path(path, folder), access) for path, access in config.path_rules(settings, folder)]
    user_denied = [path for path, access in user_rules if access in config.DENIED]
    user_read_only = [path for path, access in user_rules if access == "read" and folder in path.parents]
    user_writable = [path for path, access in user_rules if access == "write" and folder in path.parents]
    git_paths, denied_matches = _scan(folder, user_denied, set(hidden))
    denied = [*user_denied, *hidden]

    # For a writable submodule or linked work tree, Codex would mount its git folder,
    # which lies inside the denied `.git`.
    linked_trees = [path.parent for path in git_paths if path.is_file()]
    protected = [*_protected_paths(folder, workspace), *git_paths, *linked_trees]
    protected = [path for path in protected if folder in path.parents]
    writable = [folder, *(path for path in user_writable if not is_within(path, (*protected, *denied)))]

    # Rules go by path, so renaming a parent folder would free the restricted paths in it.
    # A folder with a rule of its own can't be renamed, so each writable parent gets one.
    accesses = dict.fromkeys(user_read_only, "read") | dict.fromkeys(writable, "write")
    accesses |= dict.fromkeys(protected, "read") | dict.fromkeys(denied, "deny")
    restricted = (*protected, *user_read_only, *denied_matches, *hidden)
    parents = {parent for path in restricted for parent in path.parents if folder in parent.parents}
    writable += sorted(parent for parent in parents if _effective_access(parent, accesses) == "write")

    readable = [path for path in (*user_read_only, *protected) if not is_within(path, denied)]
    added = _exact_rules([*writable, temporary_folder(workspace)], "write")
    added |= _exact_rules(readable, "read") | _exact_rules(hidden, "deny")
    inherited = subtable(read_only, "filesystem")
    filesystem = config.merge(inherited | added, config.only_denials(inherited))
    return read_only | {"filesystem": filesystem, "network": {"enabled": False}}


def _protected_paths(folder: Path, workspace: Path) -> list[Path]:
    """Return the paths that Codex may not write, even if they lie in the folder that it edits."""
    location = locate(folder)
    private = [workspace, paths.home(), paths.config_file(), config.home(), Path(tempfile.gettempdir())]
    private += [path for path in (location.git_dir, location.common_dir) if path]
    private.append(folder / ".claude")  # it holds Claude Code's deny rules
    return [
        *(folder / name for name in (".git", ".codex", ".agents")),
        # Git obeys the settings in a submodule's `.git`, so Codex must not create a missing one.
        *(folder / path / ".git" for path in submodules(folder)),
        *(config.real_path(path, folder) for path in private),
    ]


def _scan(folder: Path, denied: list[Path], hidden: set[Path]) -> tuple[list[Path], list[Path]]:
    """Return every `.git` in the folder, and every path that a `denied` glob may match.

    Codex itself protects only the `.git` at the root.
    """
    # These simplified globs may match too much, but never too little.
    globs = [re.sub(r"\*\*/|\{.*\}", "*", str(path)) for path in denied]
    git_paths, matches = [], []
    for parent, subfolders, files in os.walk(folder):
        for name in (*subfolders, *files):
            if name == ".git":
                git_paths.append(Path(parent, name))
            if any(fnmatchcase(f"{parent}/{name}", pattern) for pattern in globs):
                matches.append(Path(parent, name))
        subfolders[:] = sorted(name for name in subfolders if name != ".git" and Path(parent, name) not in hidden)
    return git_paths, matches


def _effective_access(path: Path, accesses: dict[Path, str]) -> str:
    return next(accesses[nearest] for nearest in (path, *path.parents) if nearest in accesses)


def _exact_rules(targets: Iterable[Path], access: str) -> Table:
    """Return a rule for each path. Codex takes a key with `[`, `*` or `?` for a glob, unless its value is a table.

    >>> _exact_rules([Path("/app/.env"), Path("/app/[id]")], "deny")
    {'/app/.env': 'deny', '/app/[id]': {'.': 'deny'}}
    """
    return {name: {".": access} if config.is_glob(name) else access for name in map(str, targets)}


def temporary_folder(workspace: Path) -> Path:
    """Create the proposer's TMPDIR beside the workspace, where the turn's clean-up finds it."""
    folder = workspace.resolve().with_name(f"{workspace.name}.tmp")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    return folder
