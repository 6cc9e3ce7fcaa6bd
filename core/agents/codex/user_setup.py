"""Codex's `UserSetup`."""

import re
from itertools import chain
from pathlib import Path

from ...git.location import work_tree_roots
from ..ignore_lines import EVERYTHING, lines_under
from ..tables import Locate, read_json
from . import config, permissions

_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def denied_files(root: Path, locate: Locate) -> list[str]:
    roots = work_tree_roots(root)

    def lines(paths: list[str]) -> list[str]:
        found = []
        for path in chain.from_iterable(map(_spellings, paths)):
            if path.startswith("~/"):
                found += lines_under(roots, Path.home(), path[1:])
            else:
                found += lines_under(roots, Path("/") if path.startswith("/") else root, path)
        return found

    allowed, denied = map(lines, permissions.readable_and_not(config.load(), root, locate))
    denied = [line for line in denied if line != EVERYTHING]  # a rule for the workspace beats one for its parent
    if EVERYTHING in allowed:
        return denied
    return [EVERYTHING, *(f"!{line}{inside}" for line in allowed for inside in ("", "/**")), *denied]


def _spellings(path: str) -> list[str]:
    """
    >>> _spellings("*.{yml,yaml}")
    ['*.yml', '*.yaml']
    """
    if not (group := _ALTERNATIVES.search(path)):
        return [path]
    return [it for word in group[1].split(",") for it in _spellings(path[: group.start()] + word + path[group.end() :])]


def login_files() -> dict[str, object]:
    login = config.home() / "auth.json"
    return {str(login): read_json(login), "Codex's settings": config.load()}


def default_effort() -> str | None:
    return config.effort(config.load())
