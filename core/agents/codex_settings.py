"""What the user's own Codex settings say, where a setting of ours would otherwise override them."""

import json
import os
import tomllib
from functools import reduce
from pathlib import Path

from .tables import Table

DEFAULT_EFFORT = "high"  # Codex's default model would review at `low`
_SYSTEM_FILE = Path("/etc/codex/config.toml")


def load() -> Table:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return reduce(merged, map(read, (_SYSTEM_FILE, home / "config.toml")))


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
    return json.dumps(value, ensure_ascii=False, default=str)
