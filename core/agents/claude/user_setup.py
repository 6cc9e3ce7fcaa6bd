"""Claude Code's `UserSetup`."""

import re
from pathlib import Path

from ...git.location import work_tree_roots
from ..ignore_lines import lines_under
from ..tables import Locate, read_json
from . import settings

_ONE_FOLDER = re.compile(r"[^/]+/\*\*")


def denied_files(root: Path, locate: Locate) -> list[str]:
    roots, lines = work_tree_roots(root), []
    for rule, settings_folder in settings.unreadable(root, locate):
        negation, path = ("!", rule[1:]) if rule.startswith("!") else ("", rule)
        if path.startswith("//"):
            found = lines_under(roots, Path("/"), path)
        elif path.startswith("~/"):
            found = lines_under(roots, Path.home(), path[1:])
        elif path.startswith("/"):
            found = lines_under(roots, settings_folder, path)
        else:
            path = path.removeprefix("./")
            anywhere = f"**/{path}" if _ONE_FOLDER.fullmatch(path) else path  # as Claude Code takes such a folder
            found = [anywhere, *lines_under(roots, root, path)] if path else []
        lines += [negation + line for line in found]
    return lines


def login_files() -> dict[str, object]:
    home = settings.home()
    files = [home / ".credentials.json", home / "settings.json", Path.home() / ".claude.json", home / ".claude.json"]
    return {str(path): read_json(path) for path in files}


def default_effort() -> str | None:
    return settings.default_effort()
