"""The files that an agent's own settings keep from it, so that a patch does not hand them over after all.

Each agent's rules are put as the lines of a .gitignore at the repository's root.
"""

import glob
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ..base.agent_table import CLAUDE, CODEX
from . import claude_settings, codex_permissions, codex_settings

_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ONE_FOLDER = re.compile(r"[^/]+/\*\*")


def patterns(agent: str, root: Path) -> list[str]:
    if agent == CLAUDE.name:
        return [line for rule, home in claude_settings.unreadable(root) for line in _from_claude(rule, home, root)]
    if agent == CODEX.name:
        denied = codex_permissions.unreadable(codex_settings.load(), root)
        return [line for path in denied for spelling in _spellings(path) for line in _from_codex(spelling, root)]
    return []


def _from_claude(rule: str, settings_folder: Path, root: Path) -> list[str]:
    negation, path = ("!", rule[1:]) if rule.startswith("!") else ("", rule)
    if path.startswith("//"):
        lines = _inside(root, Path("/"), path)
    elif path.startswith("~/"):
        lines = _inside(root, Path.home(), path[1:])
    elif path.startswith("/"):
        lines = _inside(root, settings_folder, path)
    else:
        path = path.removeprefix("./")
        lines = [f"**/{path}" if _ONE_FOLDER.fullmatch(path) else path]  # Claude Code finds such a folder at any depth
    return [negation + line for line in lines]


def _from_codex(path: str, root: Path) -> list[str]:
    if path.startswith("~/"):
        lines = _inside(root, Path.home(), path[1:])
    else:
        lines = _inside(root, Path("/") if path.startswith("/") else root, path)
    return [line for line in lines if line != "*"]  # a rule for the workspace beats one for a folder above it


def _spellings(path: str) -> list[str]:
    """
    >>> _spellings("*.{yml,yaml}")
    ['*.yml', '*.yaml']
    """
    if not (group := _ALTERNATIVES.search(path)):
        return [path]
    return [it for word in group[1].split(",") for it in _spellings(path[: group.start()] + word + path[group.end() :])]


def _inside(root: Path, start: Path, pattern: str) -> list[str]:
    """What a pattern that starts at some folder matches under the root. A lone star is everything.

    >>> _inside(Path("/srv/shop"), Path("/srv"), "**/shop/keys"), _inside(Path("/srv/shop"), Path("/etc"), "keys")
    (['/keys', '/**/shop/keys'], [])
    """
    parts = [*map(glob.escape, start.resolve().parts[1:]), *(it for it in pattern.split("/") if it not in ("", "."))]
    rests = _after(root.parts[1:], parts)
    return list(dict.fromkeys("/" + "/".join(rest) if rest else "*" for rest in rests))


def _after(folders: Sequence[str], parts: Sequence[str]) -> Iterator[Sequence[str]]:
    """What is left of a pattern's parts, for each way in which they can match these folders."""
    if not folders or not parts:
        yield parts
    elif parts[0] == "**":
        yield from _after(folders, parts[1:])
        yield from _after(folders[1:], parts)
    elif fnmatchcase(folders[0], parts[0]):
        yield from _after(folders[1:], parts[1:])
