"""The files that an agent's own settings keep from it, so that a patch does not hand them over after all.

Each agent's rules are put as the lines of a .gitignore at the repository's root.
"""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import chain, product, takewhile
from pathlib import Path

from ..base.agent_table import CLAUDE, CODEX, GEMINI
from ..git.location import main_work_tree
from . import claude_settings, codex_permissions, codex_settings, gemini_settings

_EVERYTHING = "*"
_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ONE_FOLDER = re.compile(r"[^/]+/\*\*")


def patterns(agent: str, root: Path) -> list[str]:
    """A rule that names a file of the main work tree holds for its copy in a linked one."""
    if agent == GEMINI.name:
        return gemini_settings.ignored(root)
    from_settings = {CLAUDE.name: _from_claude, CODEX.name: _from_codex}.get(agent)
    if from_settings is None:
        return []
    return from_settings(root, list(dict.fromkeys([main_work_tree(root), root])))


def of_agents(agents: Sequence[str], root: Path) -> dict[str, list[str]]:
    return {agent: lines for agent in agents if (lines := patterns(agent, root))}


def _from_claude(folder: Path, roots: list[Path]) -> list[str]:
    lines = []
    for rule, settings_folder in claude_settings.unreadable(folder):
        negation, path = ("!", rule[1:]) if rule.startswith("!") else ("", rule)
        if path.startswith("//"):
            found = _inside(roots, Path("/"), path)
        elif path.startswith("~/"):
            found = _inside(roots, Path.home(), path[1:])
        elif path.startswith("/"):
            found = _inside(roots, settings_folder, path)
        else:
            path = path.removeprefix("./")
            anywhere = f"**/{path}" if _ONE_FOLDER.fullmatch(path) else path  # as Claude Code takes such a folder
            found = [anywhere, *_inside(roots, folder, path)] if path else []
        lines += [negation + line for line in found]
    return lines


def _from_codex(folder: Path, roots: list[Path]) -> list[str]:
    def lines(paths: list[str]) -> list[str]:
        found = []
        for path in chain.from_iterable(map(_spellings, paths)):
            if path.startswith("~/"):
                found += _inside(roots, Path.home(), path[1:])
            else:
                found += _inside(roots, Path("/") if path.startswith("/") else folder, path)
        return found

    allowed, denied = map(lines, codex_permissions.readable_and_not(codex_settings.load(), folder))
    denied = [line for line in denied if line != _EVERYTHING]  # a rule for the workspace beats one for its parent
    if _EVERYTHING in allowed:
        return denied
    return [_EVERYTHING, *(f"!{line}{inside}" for line in allowed for inside in ("", "/**")), *denied]


def _spellings(path: str) -> list[str]:
    """
    >>> _spellings("*.{yml,yaml}")
    ['*.yml', '*.yaml']
    """
    if not (group := _ALTERNATIVES.search(path)):
        return [path]
    return [it for word in group[1].split(",") for it in _spellings(path[: group.start()] + word + path[group.end() :])]


def _inside(roots: list[Path], start: Path, pattern: str) -> list[str]:
    """What a pattern that starts at some folder matches under the roots, as it is written and through any links.

    >>> _inside([Path("/srv/shop")], Path("/srv"), "**/shop/keys"), _inside([Path("/srv/shop")], Path("/etc"), "keys")
    (['/keys', '/**/shop/keys'], [])
    """
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    plain = list(takewhile(lambda part: part == glob.escape(part) and "\0" not in part, parts))
    written = start.joinpath(*plain)
    lines = []
    for root, folder in product(roots, (written, Path(os.path.realpath(written)))):
        whole = [*map(glob.escape, folder.parts[1:]), *parts[len(plain) :]]
        lines += ["/" + "/".join(rest) if rest else _EVERYTHING for rest in _after(root.parts[1:], whole)]
    return list(dict.fromkeys(lines))


def _after(folders: Sequence[str], parts: Sequence[str]) -> Iterator[Sequence[str]]:
    """What is left of a pattern's parts, for each way in which they can match these folders."""
    if not folders or not parts:
        yield parts
    elif parts[0] == "**":
        yield from _after(folders, parts[1:])
        yield from _after(folders[1:], parts)
    elif fnmatchcase(folders[0], parts[0]):
        yield from _after(folders[1:], parts[1:])
