"""The permission profile under which Codex reads only what a request gives it, and the system's own files."""

import glob
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from ...base import paths
from ...base.access import all_except, is_within
from ...git.location import work_tree_roots
from ..tables import Table
from . import config, permissions

# What Codex's `:minimal` shows of the places where a user's files can lie.
LINUX_SYSTEM = tuple(map(Path, ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/nix/store")))
_MACOS_MINIMAL = ("private/tmp", "private/var/tmp")
_MACOS_USER_DATA = ("Users", "Volumes", "System/Volumes", "private/var/folders", "private/var/root", *_MACOS_MINIMAL)


def profile(settings: Table, project: Path, shown: Collection[Path]) -> Table:
    """Allow `shown`, less what the user's own profile denies."""
    private = [path.resolve() for path in (Path.home(), paths.home(), config.home(), *work_tree_roots(project))]
    system = macos_rules(private, shown) if sys.platform == "darwin" else _hiding(private, LINUX_SYSTEM, shown)
    allowed = {":minimal": "read"} | system | rules(shown, "read")
    return {"filesystem": allowed | _users_denials(settings, project, shown)}


def _users_denials(settings: Table, project: Path, shown: Collection[Path]) -> Table:
    # To deny everything, or the whole project, starts a list of what is allowed. A checkout holds only that.
    starts = [Path("/")] if project in shown else [Path("/"), project]
    denied = permissions.scan_depth(settings, project)
    for path, pattern in permissions.denied_paths(settings, project):
        if pattern:
            denied[str(Path(glob.escape(str(path)), pattern))] = "deny"
        elif path not in starts:
            denied |= rules([path], "deny")
    return denied


def macos_rules(private: Collection[Path], shown: Collection[Path], root: Path = Path("/")) -> Table:
    """Allow everything but the user's data, since `:minimal` lacks Apple's git and every toolchain."""
    user_data = [*(root / name for name in _MACOS_USER_DATA), *private]
    exposed = _hiding(private, [root / name for name in _MACOS_MINIMAL], shown)
    return rules(all_except(root, user_data), "read") | exposed


def _hiding(private: Collection[Path], system: Collection[Path], shown: Collection[Path]) -> Table:
    """Deny the private folders that lie among the system's, such as a project in /usr/src.

    Codex can't allow a path inside a denied folder, so what lies around each shown path is denied instead.
    """
    exposed = [folder for folder in private if is_within(folder, system) and not is_within(folder, shown)]
    parts = {part for folder in exposed for part in all_except(folder, shown)}
    return rules(sorted(part for part in parts if parts.isdisjoint(part.parents)), "deny")


def rules(places: Iterable[Path], access: str) -> Table:
    """Name each path exactly. Codex takes a key with `[`, `*` or `?` for a glob, unless its value is a table.

    >>> rules([Path("/app/.env"), Path("/app/[id]")], "deny")
    {'/app/.env': 'deny', '/app/[id]': {'.': 'deny'}}
    """
    return {name: {".": access} if permissions.is_glob(name) else access for name in map(str, places)}
