"""The parts of Claude Code's settings that still apply, since --restricted ignores their files."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import Refusal
from ...git.location import main_work_tree
from ..tables import Locate, Table, in_place, read_json, table

# They run commands or say where the work is sent, so they are taken from the user's own file alone.
_HELPERS = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "customHeadersHelper",
    "proxyAuthHelper",
)
_SWITCHES = ("skipWebFetchPreflight", "alwaysThinkingEnabled")
_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_DEFAULT_EFFORT = "high"  # Claude Code's own is `medium`
_EFFORT_VARIABLE = "CLAUDE_CODE_EFFORT_LEVEL"
_FROM_THE_WORKING_FOLDER = re.compile(r"(?s)Read\((?![!/]|~/)(?:\./)?(.+)\)")
_FROM_ITS_OWN_FOLDER = re.compile(r"(?s)(Read|Edit|Write|Grep|Glob)\((!?)/(?!/)(.*)\)")


@dataclass(frozen=True)
class Kept:
    settings: Table
    variables: dict[str, str]
    warnings: list[str]
    effort: str  # for a turn that names none

    @property
    def flags(self) -> list[str]:
        # Not in a file of the workspace, which the proposer could edit.
        return ["--settings", json.dumps(self.settings)] if self.settings else []


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def load(folder: Path, more_denials: Sequence[str] = (), in_a_checkout: bool = False) -> Kept:
    """The user's login and provider, and what Claude Code would keep from its model if they ran it in this folder."""
    warnings: list[str] = []
    sources = _sources(folder, warnings)
    user, _ = sources[-1]
    settings = _provider(user)
    denied = [_anchored(rule, root) for source, root in sources for rule in _rules(source, "deny")]
    # Nobody is there to ask, so these deny. One for a whole tool is answered by asking for the turn.
    asked = [_anchored(rule, root) for source, root in sources for rule in _rules(source, "ask") if "(" in rule]
    if in_a_checkout:  # where a relative rule would miss the project's dependency folders
        denied += [rule for relative in (*denied, *asked) if (rule := _in_the_project(relative, folder))]
    denied += more_denials  # last, so that no rule with `!` undoes them
    if denied or asked:
        settings["permissions"] = {"deny": denied, "ask": asked}
    return Kept(settings, {name: str(value) for name, value in table(user, "env").items()}, warnings, _effort(user))


def default_effort() -> str:
    user = read_json(home() / "settings.json")
    return _effort(user if isinstance(user, dict) else {})


def _effort(user: Table) -> str:
    chosen = (table(user, "env").get(_EFFORT_VARIABLE), os.environ.get(_EFFORT_VARIABLE), user.get("effortLevel"))
    return next((str(effort) for effort in chosen if effort in _EFFORTS), _DEFAULT_EFFORT)


def exact_rule(tool: str, path: Path) -> str:
    r"""Write a rule for one file, or for all that a folder holds.

    >>> print(exact_rule("Read", Path("/shop/[id].key")))
    Read(//shop/\[id\].key)
    """
    return f"{tool}(/{_literal(path)}{'/**' if path.is_dir() else ''})"


def _literal(path: Path) -> str:
    return re.sub(r"[][*?()\\]| $", r"\\\g<0>", str(path.absolute()))


def _in_the_project(rule: str, root: Path) -> str | None:
    """Anchor a rule that starts at the working folder to the project. Return None for any other rule.

    >>> _in_the_project("Read(*.pem)", Path("/shop")), _in_the_project("Read(./.venv/pip.conf)", Path("/shop"))
    ('Read(//shop/**/*.pem)', 'Read(//shop/.venv/pip.conf)')
    """
    if not (match := _FROM_THE_WORKING_FOLDER.fullmatch(rule)):
        return None
    at_any_depth = "" if "/" in match[1].rstrip("/") else "**/"
    return f"Read(/{_literal(root)}/{at_any_depth}{match[1]})"


def unreadable(folder: Path, locate: Locate) -> list[tuple[str, Path]]:
    """The path of each rule against reading, with the folder that its settings belong to."""
    return [
        (rule.removeprefix("Read(").removesuffix(")"), root)
        for source, root in _sources(folder, [], locate)
        for rule in _rules(source, "deny") + _rules(source, "ask")
        if rule.startswith("Read(")
    ]


def _sources(folder: Path, warnings: list[str], locate: Locate = in_place) -> list[tuple[Table, Path]]:
    """The user's own come last, since a rule with `!` undoes those before it, and the change could have added one."""
    project_files = [folder / ".claude" / "settings.json", folder / ".claude" / "settings.local.json"]
    project_files.append(main_work_tree(folder) / ".claude" / "settings.local.json")
    project = [(_read(locate(path), warnings), folder) for path in dict.fromkeys(project_files)]
    return [*project, (_read(home() / "settings.json", warnings), home())]


def _provider(user: Table) -> Table:
    """Only values of the right type: for one that is not, Claude Code would drop all the rest in silence."""
    kept = {key: user[key] for key in _HELPERS if user.get(key) and isinstance(user[key], str)}
    kept |= {key: user[key] for key in _SWITCHES if isinstance(user.get(key), bool)}
    if overrides := {name: model for name, model in table(user, "modelOverrides").items() if isinstance(model, str)}:
        kept["modelOverrides"] = overrides
    return kept


def _rules(settings: Table, kind: str) -> list[str]:
    rules = table(settings, "permissions").get(kind)
    listed = rules if isinstance(rules, list) else [rules]
    return [rule for rule in listed if isinstance(rule, str)]


def _anchored(rule: str, root: Path) -> str:
    """A path with one leading slash starts at the folder that its settings belong to, and one with two at the root.

    >>> _anchored("Read(/keys/**)", Path("/srv/shop")), _anchored("Read(./.env)", Path("/srv/shop"))
    ('Read(//srv/shop/keys/**)', 'Read(./.env)')
    """
    if not (match := _FROM_ITS_OWN_FOLDER.fullmatch(rule)):
        return rule
    tool, negation, path = match.groups()
    return f"{tool}({negation}/{_literal(root)}/{path})"


def _read(path: Path, warnings: list[str]) -> Table:
    content = b""
    try:
        content = path.read_bytes() if path.is_file() else b""
        settings = json.loads(content) if content.strip() else {}
    except (OSError, ValueError, RecursionError) as error:
        if b'"deny"' in content:
            raise Refusal(
                "bad_config",
                f"{path} is not valid JSON ({error}), so its deny rules can't be kept to. Mend it, and try again.",
            ) from None
        warnings.append(f"{path} can't be read ({error}), so it is ignored.")
        return {}
    return settings if isinstance(settings, dict) else {}
