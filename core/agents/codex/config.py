"""What the user's own Codex settings say, where a setting of ours would otherwise override them."""

import json
import os
import tomllib
from functools import reduce
from pathlib import Path

from ..tables import Table

DEFAULT_EFFORT = "high"  # Codex's default model would review at `low`
SYSTEM_FOLDER = Path("/etc/codex")
_MACOS_MANAGED_FOLDER = Path("/Library/Managed Preferences")


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def files() -> list[Path]:
    return [SYSTEM_FOLDER / "config.toml", home() / "config.toml"]


def load() -> Table:
    return reduce(merged, map(read, files()))


def managed_files() -> list[Path]:
    """Those that show that an administrator, or an organisation's account, has settings of its own here."""
    macos = _MACOS_MANAGED_FOLDER.rglob("com.openai.codex.plist")
    return sorted([*SYSTEM_FOLDER.glob("*.toml"), *macos, *home().glob("cloud-config*")])


def may_be_managed(settings: Table) -> bool:
    """Whether Codex's settings, or the login that decides them, can change without a change to a file we know."""
    login_is_a_file = settings.get("cli_auth_credentials_store", "file") == "file"
    has_token = "CODEX_ACCESS_TOKEN" in os.environ
    return bool(managed_files()) or has_token or not login_is_a_file


def read(path: Path) -> Table:
    """Empty for a file that is missing or broken. Codex refuses a broken one itself, and says where."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError):
        return {}


def merged(below: Table, above: Table) -> Table:
    """
    >>> merged({"a": {"x": 1, "y": 1}}, {"a": {"y": 2}})
    {'a': {'x': 1, 'y': 2}}
    """
    shared = (key for key in above if isinstance(above[key], dict) and isinstance(below.get(key), dict))
    return below | above | {key: merged(below[key], above[key]) for key in shared}


def effort(settings: Table) -> str:
    """For a turn that names none."""
    return str(settings.get("model_reasoning_effort") or DEFAULT_EFFORT)


def as_toml(value: object) -> str:
    """
    >>> as_toml({"a.b": [True, "é"]})
    '{"a.b"=[true,"é"]}'
    """
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_toml(key)}={as_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_toml, value)) + "]"
    # With JSON's \u escapes an emoji is invalid TOML, which Codex would silently take as a raw string.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
