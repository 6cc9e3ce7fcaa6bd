"""Reading the user's own Codex settings, including the permission profile that ours replaces."""

import os
import tomllib
from collections.abc import Iterator
from functools import reduce
from itertools import takewhile
from pathlib import Path

import tomlkit

from ...git.location import main_work_tree
from ..config_files import Locate, Table, in_place, subtable

SYSTEM_FOLDER = Path("/etc/codex")
DENIED = ("deny", "none")  # the values of a path rule that forbid access
_SPECIAL_PATHS = {":root": "/", ":workspace_roots": ".", ":project_roots": "."}
_SCAN_DEPTH = "glob_scan_max_depth"


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def login_file() -> Path:
    return home() / "auth.json"


def files() -> list[Path]:
    return [SYSTEM_FOLDER / "config.toml", home() / "config.toml"]


def load() -> Table:
    return reduce(merge, map(_read, files()))


def _read(path: Path) -> Table:
    """Return a file's settings, or none if it is missing or broken. Codex reports a broken file itself."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError):
        return {}


def merge(base: Table, override: Table) -> Table:
    """Merge two tables recursively.

    >>> merge({"a": {"x": 1, "y": 1}}, {"a": {"y": 2}})
    {'a': {'x': 1, 'y': 2}}
    """
    merged = base | override
    for key, value in override.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = merge(base[key], value)
    return merged


def as_toml(value: object) -> str:
    """Format a value as inline TOML, for Codex's `-c` option.

    We join tables ourselves. tomlkit's take quadratic time to build, and are padded with spaces
    that count towards the size limit of an argument.

    >>> as_toml({"a.b": [True, "é"]})
    '{"a.b"=[true,"é"]}'
    """
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_toml(key)}={as_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_toml, value)) + "]"
    if isinstance(value, int | float):
        return tomlkit.item(value).as_string()
    return tomlkit.string(str(value)).as_string()


def default_effort(settings: Table) -> str:
    # Left to itself, Codex's default model would review at `low`.
    return str(settings.get("model_reasoning_effort") or "high")


def login_is_in_a_file(settings: Table) -> bool:
    """Tell whether Codex keeps its login in auth.json, rather than in a keyring."""
    return bool(settings.get("cli_auth_credentials_store", "file") == "file")


def managed_files() -> list[Path]:
    """Return the files that hold settings from an administrator or from an organisation's account."""
    macos_files = Path("/Library/Managed Preferences").rglob("com.openai.codex.plist")
    return sorted([*SYSTEM_FOLDER.glob("*.toml"), *macos_files, *home().glob("cloud-config*")])


def may_be_managed(settings: Table) -> bool:
    """Tell whether Codex's settings or login can change without a change to any file that we watch."""
    return bool(managed_files()) or "CODEX_ACCESS_TOKEN" in os.environ or not login_is_in_a_file(settings)


def path_rules(settings: Table, project: Path, locate: Locate = in_place) -> Iterator[tuple[str, object]]:
    """Yield each path or glob in the user's profile, with its access. Relative ones start at the project."""
    for key, rule in _filesystem_rules(settings, project, locate).items():
        start = _SPECIAL_PATHS.get(key, key)
        if start.startswith(":") or start == _SCAN_DEPTH:
            continue
        subpaths = rule if isinstance(rule, dict) else {".": rule}
        for path, access in subpaths.items():
            yield f"{start}/{path}", access


def denied_paths(settings: Table, project: Path) -> list[tuple[Path, str]]:
    """List what the user's profile denies, each as a real path and a glob below it, which may be empty.

    Relative rules are anchored in the user's own work trees. A checkout already lacks what they match.
    """
    extra_roots = subtable(_default_profile(settings), "workspace_roots")
    roots = [str(project), *(root for root, enabled in extra_roots.items() if enabled)]
    denied = []
    for path, access in path_rules(settings, project):
        if access not in DENIED:
            continue
        parts = Path(path).parts
        literal = list(takewhile(lambda part: not is_glob(part), parts))
        glob = "/".join(parts[len(literal) :])
        denied += [(real_path(Path(*literal), real_path(root, project)), glob) for root in roots]
    return list(dict.fromkeys(denied))


def scan_depth(settings: Table, project: Path) -> Table:
    """Return the user's limit on how deep Codex looks for a glob's matches, if they set one."""
    return {key: depth for key, depth in _filesystem_rules(settings, project).items() if key == _SCAN_DEPTH}


def extends_built_in_profile(settings: Table) -> bool:
    """Tell whether the user's profile builds on one of Codex's own, which can read every file."""
    return "extends" in _default_profile(settings)


def only_denials(rules: Table) -> Table:
    denials: Table = {}
    for path, access in rules.items():
        if isinstance(access, dict) and (nested := only_denials(access)):
            denials[path] = nested
        elif access in DENIED:
            denials[path] = access
    return denials


def is_glob(path: str) -> bool:
    return any(mark in path for mark in "*?[]")


def real_path(path: str | Path, folder: Path) -> Path:
    """Resolve a path that is absolute, starts with `~`, or is relative to `folder`."""
    parts = Path(path).parts
    if parts[:1] == ("~",):
        path = Path.home().joinpath(*parts[1:])
    return Path(os.path.realpath(folder / path))  # `Path.resolve` raises on a loop of links


def _filesystem_rules(settings: Table, project: Path, locate: Locate = in_place) -> Table:
    """Return the rules of the user's profile, plus the denials in a trusted project's settings."""
    rules = subtable(_default_profile(settings), "filesystem")
    project_settings = _read(locate(project / ".codex" / "config.toml"))
    if not project_settings or not _is_trusted(settings, project):
        return rules
    # The change under review could have edited the project's settings, so they may only deny more.
    project_rules = subtable(_default_profile(merge(settings, project_settings)), "filesystem")
    return merge(_expand_shorthand(rules), only_denials(_expand_shorthand(project_rules)))


def _default_profile(settings: Table) -> Table:
    """Return the default profile with all that it inherits. `extends` remains only for a built-in parent."""
    unvisited = dict(subtable(settings, "permissions"))
    profile: Table = {"extends": settings.get("default_permissions")}
    while True:
        parent = unvisited.pop(str(profile.get("extends")), None)
        if not isinstance(parent, dict):
            return profile
        del profile["extends"]
        profile = merge(parent, profile)


def _is_trusted(settings: Table, project: Path) -> bool:
    projects = subtable(settings, "projects")
    entry = subtable(projects, str(project)) or subtable(projects, str(main_work_tree(project)))
    return entry.get("trust_level") == "trusted"


def _expand_shorthand(rules: Table) -> Table:
    """Turn the `:workspace_roots` rule into a table, so that rules for its subpaths can be merged in."""
    access = rules.get(":workspace_roots")
    if isinstance(access, str):
        return rules | {":workspace_roots": {".": access}}
    return rules
