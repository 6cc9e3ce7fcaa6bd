"""The user's Codex permission profile. Ours replaces it, and keeps what it denies."""

import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from ...git.location import main_work_tree
from ..tables import Locate, Table, in_place, table
from . import config
from .config import merged

DENIED = ("deny", "none")
_PLACES = {":root": "/", ":workspace_roots": ".", ":project_roots": "."}
_SCAN_DEPTH = "glob_scan_max_depth"


def denied_paths(settings: Table, project: Path) -> list[tuple[Path, str]]:
    """List what the user's profile denies, each as a real path and a glob below it, which may be empty.

    Rules for the workspace are anchored in the user's own trees. A checkout already lacks what they match.
    """
    more_roots = [root for root, enabled in table(_selected(settings), "workspace_roots").items() if enabled]
    found = []
    for path, access in accesses(settings, project):
        for root in (str(project), *more_roots) if access in DENIED else ():
            parts = Path(path).parts
            plain = list(takewhile(lambda part: not is_glob(part), parts))
            found.append((absolute(Path(*plain), absolute(root, project)), "/".join(parts[len(plain) :])))
    return list(dict.fromkeys(found))


def scan_depth(settings: Table, project: Path) -> Table:
    """Return the user's limit on how deep Codex looks for a glob's matches, if they set one."""
    return {key: depth for key, depth in _rules(settings, project).items() if key == _SCAN_DEPTH}


def is_glob(path: str) -> bool:
    return any(mark in path for mark in "*?[]")


def absolute(path: str | Path, folder: Path) -> Path:
    expanded = Path.home().joinpath(*Path(path).parts[1:]) if Path(path).parts[:1] == ("~",) else path
    return Path(os.path.realpath(folder / expanded))  # `resolve` raises at a loop of links


def readable_and_not(settings: Table, folder: Path, locate: Locate) -> tuple[list[str], list[str]]:
    """The paths and globs that may be read, and those that are denied. A relative one starts at the folder."""
    readable = ["/"] if "extends" in _selected(settings) else []
    denied: list[str] = []
    for path, access in accesses(settings, folder, locate):
        (denied if access in DENIED else readable).append(path)
    return readable, denied


def accesses(settings: Table, folder: Path, locate: Locate = in_place) -> Iterator[tuple[str, object]]:
    """Each path or glob that the user's profile names, with its access."""
    for place, rule in _rules(settings, folder, locate).items():
        start = _PLACES.get(place, place)
        if start.startswith(":") or start == _SCAN_DEPTH:
            continue
        for path, access in (rule if isinstance(rule, dict) else {".": rule}).items():
            yield f"{start}/{path}", access


def _rules(settings: Table, folder: Path, locate: Locate = in_place) -> Table:
    rules = table(_selected(settings), "filesystem")
    if project := _trusted_project_settings(settings, folder, locate):
        # The change could have edited these, so they may only deny more.
        project_rules = table(_selected(merged(settings, project)), "filesystem")
        return merged(_spelled_out(rules), denials(_spelled_out(project_rules)))
    return rules


def _selected(settings: Table) -> Table:
    """The default profile, with all that it inherits. It keeps `extends` only if that leads to a built-in one."""
    profiles = dict(table(settings, "permissions"))
    profile: Table = {"extends": settings.get("default_permissions")}
    while isinstance(parent := profiles.pop(str(profile.get("extends")), None), dict):
        del profile["extends"]
        profile = merged(parent, profile)
    return profile


def _trusted_project_settings(settings: Table, folder: Path, locate: Locate) -> Table:
    project = config.read(locate(folder / ".codex" / "config.toml"))
    if not project:
        return {}
    projects = table(settings, "projects")
    entry = table(projects, str(folder)) or table(projects, str(main_work_tree(folder)))
    return project if entry.get("trust_level") == "trusted" else {}


def _spelled_out(rules: Table) -> Table:
    """In a form to which rules for paths under the workspace roots can be added."""
    access = rules.get(":workspace_roots")
    return rules | {":workspace_roots": {".": access}} if isinstance(access, str) else rules


def denials(rules: Table) -> Table:
    kept: Table = {}
    for path, access in rules.items():
        if isinstance(access, dict) and (inner := denials(access)):
            kept[path] = inner
        elif access in DENIED:
            kept[path] = access
    return kept
