"""Keeping this machine's paths out of a post."""

import re
from collections.abc import Callable
from pathlib import Path

from ...base import paths
from ...model.session import Session


def path_remover(session: Session) -> Callable[[str], str]:
    """It makes paths in the repository or its private checkout relative, and hides where our state and home are."""
    root = Path(session.repo_root)
    state = _either_spelling(paths.home())
    checkout = rf"{state}/[\w/-]+[./]checkout/{re.escape(root.name)}"  # a turn's, or one for a review by hand
    repository = f"(?:{checkout}|{_either_spelling(root)})"
    start, end = r"(?<![\w.~-])", r"(?![\w-]|\.\w)"
    rules = [
        (re.compile(rf"{start}{repository}/"), ""),
        (re.compile(rf"{start}{repository}{end}"), "."),
        (re.compile(rf"{start}{state}{end}"), "$NEGOTIATOR_HOME"),
        (re.compile(rf"{start}{_either_spelling(Path.home())}{end}"), "~"),
    ]

    def without_paths(text: str) -> str:
        for pattern, stand_in in rules:
            text = pattern.sub(stand_in, text)
        return text

    return without_paths


def _either_spelling(folder: Path) -> str:
    """A pattern for it, with or without its links resolved. The root folder, as a container's home, tells nothing."""
    spellings = [re.escape(str(path)) for path in (folder, folder.resolve()) if path.name]
    return f"(?:{'|'.join(spellings)})" if spellings else "(?!)"
