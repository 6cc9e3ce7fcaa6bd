"""An agent's settings, as they are read from JSON or TOML. Any value in them may be of the wrong type."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

Table = dict[str, Any]
Locate = Callable[[Path], Path]  # gives the file to read in place of one of a project's settings files


def in_place(path: Path) -> Path:
    return path


def table(parent: Table, key: str) -> Table:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def read_json(path: Path) -> object:
    """None if it is missing or broken."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
