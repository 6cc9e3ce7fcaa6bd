"""An agent's settings, as they are read from JSON or TOML. Any value in them may be of the wrong type."""

from typing import Any

Table = dict[str, Any]


def table(parent: Table, key: str) -> Table:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}
