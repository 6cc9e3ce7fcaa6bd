"""Finding the work tree and branch that a folder belongs to.

Every command imports this module at start-up, so it must not import GitPython or pydantic.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..base import limits
from ..errors import Refusal

# Git sets these variables for its hooks. They would point every later call at that hook's repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
OLDEST_GIT = (2, 34)


@dataclass(frozen=True)
class Location:
    root: Path
    git_dir: Path | None = None  # None outside a repository
    common_dir: Path | None = None  # shared by all the work trees of a repository
    branch: str | None = None


def locate(folder: Path) -> Location:
    """Find the folder's work tree. A folder outside any repository is its own root."""
    try:
        path = os.path.realpath(folder, strict=True)
    except (OSError, ValueError):
        raise Refusal("repository_missing", f"The folder {folder} does not exist. Was it moved or deleted?") from None
    limits.check_text("The folder's path", path, limits.MESSAGE_CHARS)
    result = ask_git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    if b"not a git repository" in result.stderr:
        return Location(folder.resolve())
    lines = os.fsdecode(result.stdout).split("\n")[:-1]
    if result.returncode or len(lines) != 3:
        error = result.stderr.decode(errors="replace").strip() or "its path holds a newline"
        raise Refusal("git_failed", f"Run this in a work tree that git can open. In {folder}: {error}")
    root, git_dir, common_dir = ((folder / line).resolve() for line in lines)
    head = ask_git(folder, "symbolic-ref", "--quiet", "HEAD").stdout.decode(errors="backslashreplace")
    return Location(root, git_dir, common_dir, head.strip().removeprefix("refs/heads/") or None)


def main_work_tree(folder: Path) -> Path:
    """Return the main work tree if `git worktree add` made the folder, or else the folder itself."""
    if (folder / ".git").is_file():
        common_dir = locate(folder).common_dir
        if common_dir and common_dir.name == ".git":
            return common_dir.parent
    return folder


def work_tree_roots(root: Path) -> list[Path]:
    """List the main work tree, followed by `root` if that is a linked work tree."""
    return list(dict.fromkeys([main_work_tree(root), root]))


def ask_git(folder: Path, *args: str) -> subprocess.CompletedProcess[bytes]:
    """Run a read-only git command in a folder, and leave its exit code for the caller to check."""
    try:
        return subprocess.run(
            ["git", "-C", folder, *args],
            env=environment_outside_hooks() | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise Refusal("git_failed", "git is not on PATH. Install it, then run `negotiator setup`.") from None


def environment_outside_hooks() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
