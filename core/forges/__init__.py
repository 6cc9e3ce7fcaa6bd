"""Choosing a forge, such as GitHub. To add one, implement `Forge`, add it to `FORGES`, and pick it in `connect`."""

from collections.abc import Callable
from pathlib import Path

from .forge import Forge
from .github import GitHub

FORGES: dict[str, Callable[[Path], Forge]] = {"github": GitHub}


def connect(folder: Path) -> Forge:
    """Return the forge of the repository that a folder is in. This makes no request."""
    return FORGES["github"](folder)
