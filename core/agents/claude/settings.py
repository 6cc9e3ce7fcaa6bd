"""The parts of Claude Code's settings that still apply, since --restricted ignores their files."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import Refusal
from ...git.location import main_work_tree
from ..tables import Locate, Table, in_place, table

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
_EFFORTS = ("low", "medium", "high", "xhigh")
_FROM_ITS_OWN_FOLDER = re.compile(r"(?s)(Read|Edit|Write|Grep|Glob)\((!?)/(?!/)(.*)\)")


@dataclass(frozen=True)
class Kept:
    settings: Table
    variables: dict[str, str]
    warnings: list[str]

    @property
    def flags(self) -> list[str]:
        # Not in a file of the workspace, which the proposer could edit.
        return ["--settings", json.dumps(self.settings)] if self.settings else []


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def load(folder: Path) -> Kept:
    """The user's login and provider, and what Claude Code would keep from its model if they ran it in this folder."""
    warnings: list[str] = []
    sources = _sources(folder, warnings)
    user, _ = sources[-1]
    settings = _provider(user)
    denied = [_anchored(rule, root) for source, root in sources for rule in _rules(source, "deny")]
    # Nobody is there to ask, so these deny. One for a whole tool is answered by asking for the turn.
    asked = [_anchored(rule, root) for source, root in sources for rule in _rules(source, "ask") if "(" in rule]
    if denied or asked:
        settings["permissions"] = {"deny": denied, "ask": asked}
    return Kept(settings, {name: str(value) for name, value in table(user, "env").items()}, warnings)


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
    if user.get("effortLevel") in _EFFORTS:
        kept["effortLevel"] = user["effortLevel"]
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
    literal_root = re.sub(r"[][*?()\\]", r"\\\g<0>", str(root.absolute()))
    return f"{tool}({negation}/{literal_root}/{path})"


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
