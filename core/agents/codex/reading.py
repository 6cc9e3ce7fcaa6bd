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
from .config import merged

# What Codex's `:minimal` shows of the places where a user's files can lie.
LINUX_SYSTEM = tuple(map(Path, ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/nix/store")))
_MACOS_MINIMAL = ("private/tmp", "private/var/tmp")
_MACOS_USER_DATA = ("Users", "Volumes", "System/Volumes", "private/var/folders", "private/var/root", *_MACOS_MINIMAL)


def profile(settings: Table, project: Path, shown: Collection[Path]) -> Table:
    """Allow `shown`, less what the user's own profile denies."""
    private = [path.resolve() for path in (Path.home(), paths.home(), config.home(), *work_tree_roots(project))]
    system = macos_rules(private, shown) if sys.platform == "darwin" else _hiding(private, LINUX_SYSTEM, shown)
    ours = {":minimal": "read"} | system | rules(shown, "read")
    return merged({"filesystem": ours}, permissions.only_denials(settings, project))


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
    names = map(str, places)
    return {name: access if glob.escape(name) == name and "]" not in name else {".": access} for name in names}
