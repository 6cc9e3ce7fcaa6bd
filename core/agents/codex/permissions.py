"""The user's Codex permission profile, made read-only. Plain `-s read-only` would drop what it denies."""

from collections.abc import Iterator
from pathlib import Path

from ...git.location import main_work_tree
from ..tables import Locate, Table, in_place, table
from . import config
from .config import merged

DENIED = ("deny", "none")
_PLACES = {":root": "/", ":workspace_roots": ".", ":project_roots": "."}
_SCAN_DEPTH = "glob_scan_max_depth"


def read_only_profile(settings: Table, folder: Path, workspace: Path) -> Table | None:
    """None if the user's profile lets everything be read. Ours adds the workspace, which holds the patch."""
    profile, rules = _selected(settings), _rules(settings, folder)
    reads_everything = "extends" in profile
    if reads_everything and not denials(rules):
        return None
    ours: Table = {"filesystem": _without_writes(rules) | {str(workspace): "read"}}
    if reads_everything:
        ours["extends"] = ":read-only"
    if roots := table(profile, "workspace_roots"):
        ours["workspace_roots"] = roots
    return ours


def for_a_checkout(profile: Table, checkout: Path, project: Path) -> Table:
    """The rules for the workspace go on holding in the user's own work tree, whose untracked secrets they guard."""
    rules = table(profile, "filesystem")
    names_no_workspace = rules.keys().isdisjoint({":workspace_roots", ":project_roots"})
    readable = {str(checkout): "read"} if names_no_workspace else {}
    roots = table(profile, "workspace_roots") | {str(project): True}
    return profile | {"filesystem": rules | readable, "workspace_roots": roots}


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


def _without_writes(rules: Table) -> Table:
    kept: Table = {}
    for path, access in rules.items():
        if isinstance(access, dict):
            kept[path] = _without_writes(access)
        else:
            kept[path] = access if access in DENIED or path == _SCAN_DEPTH else "read"
    return kept
