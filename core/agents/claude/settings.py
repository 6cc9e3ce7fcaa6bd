"""The parts of Claude Code's settings that we pass on ourselves, since --restricted ignores the files."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import Refusal
from ...git.location import main_work_tree
from ..config_files import Locate, Table, in_place, subtable

# These run commands or decide where the code is sent, so only the user's own file may set them.
_HELPERS = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "customHeadersHelper",
    "proxyAuthHelper",
)
_SWITCHES = ("skipWebFetchPreflight", "alwaysThinkingEnabled")
_RELATIVE_TO_WORKING_FOLDER = re.compile(r"(?s)Read\((?![!/]|~/)(?:\./)?(.+)\)")
_RELATIVE_TO_SETTINGS_FOLDER = re.compile(r"(?s)(Read|Edit|Write|Grep|Glob)\((!?)/(?!/)(.*)\)")


@dataclass(frozen=True)
class KeptSettings:
    # The settings go on the command line, because the proposer could edit a file in the workspace.
    flags: list[str]
    variables: dict[str, str]
    warnings: list[str]


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def load(project: Path, extra_deny_rules: Sequence[str] = (), in_checkout: bool = False) -> KeptSettings:
    """Return the user's login and provider, and the deny rules that apply in this project."""
    warnings: list[str] = []
    files = _read_all(project, warnings)
    deny, ask = [], []
    for content, folder in files:
        deny += [_anchor_to_settings(rule, folder) for rule in _rules(content, "deny")]
        # With nobody to ask, an `ask` rule denies. We drop a rule that names a whole tool,
        # because the user has agreed to that by starting the turn.
        ask += [_anchor_to_settings(rule, folder) for rule in _rules(content, "ask") if "(" in rule]
    if in_checkout:  # there, a relative rule would miss the project's dependency folders
        for rule in [*deny, *ask]:
            if anchored := _anchor_to_project(rule, project):
                deny.append(anchored)
    deny += extra_deny_rules  # last, so that no `!` rule can undo them

    user, _ = files[-1]
    settings = _provider_settings(user)
    if deny or ask:
        settings["permissions"] = {"deny": deny, "ask": ask}
    flags = ["--settings", json.dumps(settings)] if settings else []
    variables = {name: str(value) for name, value in subtable(user, "env").items()}
    return KeptSettings(flags, variables, warnings)


def read_rules(project: Path, locate: Locate) -> list[tuple[str, Path]]:
    """Return the path in each rule against reading, with the folder that its settings belong to."""
    return [
        (rule.removeprefix("Read(").removesuffix(")"), folder)
        for content, folder in _read_all(project, [], locate)
        for rule in _rules(content, "deny") + _rules(content, "ask")
        if rule.startswith("Read(")
    ]


def exact_rule(tool: str, path: Path) -> str:
    r"""Return a rule that matches one file, or everything in one folder.

    >>> print(exact_rule("Read", Path("/shop/[id].key")))
    Read(//shop/\[id\].key)
    """
    contents = "/**" if path.is_dir() else ""
    return f"{tool}(/{_escape(path)}{contents})"


def _read_all(project: Path, warnings: list[str], locate: Locate = in_place) -> list[tuple[Table, Path]]:
    """Return each settings file's content, with the folder that it belongs to.

    The user's own file comes last, because a `!` rule undoes the rules before it, and the change
    under review could have added one.
    """
    project_files = [
        project / ".claude" / "settings.json",
        project / ".claude" / "settings.local.json",
        main_work_tree(project) / ".claude" / "settings.local.json",
    ]
    files = [(_read(locate(path), warnings), project) for path in dict.fromkeys(project_files)]
    return [*files, (_read(home() / "settings.json", warnings), home())]


def _read(path: Path, warnings: list[str]) -> Table:
    """Parse a settings file. A broken file is only a warning, unless it may hold deny rules."""
    content = b""
    try:
        content = path.read_bytes() if path.is_file() else b""
        settings = json.loads(content) if content.strip() else {}
    except (OSError, ValueError, RecursionError) as error:
        if b'"deny"' in content:
            raise Refusal(
                "bad_config",
                f"{path} is not valid JSON ({error}), so its deny rules can't be applied. Fix it, and try again.",
            ) from None
        warnings.append(f"{path} can't be read ({error}), so it is ignored.")
        return {}
    return settings if isinstance(settings, dict) else {}


def _provider_settings(user: Table) -> Table:
    """Pick the login and model settings. One value of the wrong type would make Claude Code drop them all."""
    kept = {key: user[key] for key in _HELPERS if user.get(key) and isinstance(user[key], str)}
    kept |= {key: user[key] for key in _SWITCHES if isinstance(user.get(key), bool)}
    overrides = {name: model for name, model in subtable(user, "modelOverrides").items() if isinstance(model, str)}
    if overrides:
        kept["modelOverrides"] = overrides
    return kept


def _rules(settings: Table, kind: str) -> list[str]:
    value = subtable(settings, "permissions").get(kind)
    rules = value if isinstance(value, list) else [value]
    return [rule for rule in rules if isinstance(rule, str)]


def _anchor_to_settings(rule: str, folder: Path) -> str:
    """Make a rule absolute if it is relative to the folder that its settings belong to.

    In a rule, one leading slash means that folder, and two mean the root of the file system.

    >>> _anchor_to_settings("Read(/keys/**)", Path("/srv/shop"))
    'Read(//srv/shop/keys/**)'
    >>> _anchor_to_settings("Read(./.env)", Path("/srv/shop"))
    'Read(./.env)'
    """
    match = _RELATIVE_TO_SETTINGS_FOLDER.fullmatch(rule)
    if match is None:
        return rule
    tool, negation, path = match.groups()
    return f"{tool}({negation}/{_escape(folder)}/{path})"


def _anchor_to_project(rule: str, project: Path) -> str | None:
    """Make a rule absolute if it is relative to the working folder. Otherwise return None.

    >>> _anchor_to_project("Read(*.pem)", Path("/shop"))
    'Read(//shop/**/*.pem)'
    >>> _anchor_to_project("Read(./.venv/pip.conf)", Path("/shop"))
    'Read(//shop/.venv/pip.conf)'
    """
    match = _RELATIVE_TO_WORKING_FOLDER.fullmatch(rule)
    if match is None:
        return None
    any_depth = "" if "/" in match[1].rstrip("/") else "**/"
    return f"Read(/{_escape(project)}/{any_depth}{match[1]})"


def _escape(path: Path) -> str:
    return re.sub(r"[][*?()\\]| $", r"\\\g<0>", str(path.absolute()))
