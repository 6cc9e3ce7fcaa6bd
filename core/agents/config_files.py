"""Helpers for reading the agents' own settings files, in which any value may have the wrong type."""

import glob
import json
import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import product, takewhile
from pathlib import Path
from typing import Any

Table = dict[str, Any]  # a JSON object or a TOML table

# Maps the path of a project's settings file to the file to read instead.
# The gate uses it to read the settings as they were before a change.
Locate = Callable[[Path], Path]

EVERYTHING = "*"  # the .gitignore line that matches every file


def in_place(path: Path) -> Path:
    """Read each settings file where it is. This is the default `Locate`."""
    return path


def subtable(parent: Table, key: str) -> Table:
    """Return the table under this key, or an empty table if the value is anything else."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def read_json(path: Path) -> object:
    """Return a JSON file's content, or None if the file is missing or broken."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def gitignore_lines(roots: list[Path], start: Path, pattern: str) -> list[str]:
    """Convert a glob that is relative to `start` into .gitignore lines for a repository's root.

    The glob is tried both as written and with its symbolic links resolved. There can be several
    roots, because a rule for a file in the main work tree also covers its copy in a linked one.

    >>> gitignore_lines([Path("/srv/shop")], Path("/srv"), "**/shop/keys")
    ['/keys', '/**/shop/keys']
    >>> gitignore_lines([Path("/srv/shop")], Path("/etc"), "keys")
    []
    """
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    literal = list(takewhile(lambda part: part == glob.escape(part) and "\0" not in part, parts))
    prefix = start.joinpath(*literal)
    lines = []
    for root, folder in product(roots, (prefix, Path(os.path.realpath(prefix)))):
        absolute_parts = [*map(glob.escape, folder.parts[1:]), *parts[len(literal) :]]
        for remainder in _remainders(root.parts[1:], absolute_parts):
            lines.append("/" + "/".join(remainder) if remainder else EVERYTHING)
    return list(dict.fromkeys(lines))


def _remainders(folders: Sequence[str], parts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield the glob parts that are left over, for each way that the glob can match `folders`."""
    if not folders or not parts:
        yield parts
    elif parts[0] == "**":
        yield from _remainders(folders, parts[1:])
        yield from _remainders(folders[1:], parts)
    elif fnmatchcase(folders[0], parts[0]):
        yield from _remainders(folders[1:], parts[1:])
