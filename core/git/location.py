"""Which work tree and branch a folder belongs to.

This alone calls git without GitPython, whose import would slow down opening a stored session.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..base import limits
from ..errors import Refusal

# Git sets these for its hooks. They would point every later call at that hook's repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
OLDEST_GIT = (2, 34)


@dataclass(frozen=True)
class Location:
    root: Path
    git_dir: Path | None = None  # None outside a repository
    common_dir: Path | None = None
    branch: str | None = None


def environment_outside_hooks() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTS}


def ask_git(folder: Path, *args: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", "-C", folder, *args],
            env=environment_outside_hooks() | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise Refusal("git_failed", "git is not on PATH. Install it, then run `negotiator setup`.") from None


def main_work_tree(folder: Path) -> Path:
    """The one from which the folder was added with `git worktree`, or else the folder itself."""
    if (folder / ".git").is_file() and (common_dir := locate(folder).common_dir) and common_dir.name == ".git":
        return common_dir.parent
    return folder


def work_tree_roots(root: Path) -> list[Path]:
    """The main work tree and then, if it is a linked one, this one."""
    return list(dict.fromkeys([main_work_tree(root), root]))


def locate(folder: Path) -> Location:
    try:
        path = os.path.realpath(folder, strict=True)
    except (OSError, ValueError):
        raise Refusal("repository_missing", f"The folder {folder} does not exist. Was it moved or deleted?") from None
    limits.check_text("The folder's path", path, limits.MESSAGE_CHARS)
    answer = ask_git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    if b"not a git repository" in answer.stderr:
        return Location(folder.resolve())
    lines = os.fsdecode(answer.stdout).split("\n")[:-1]
    if answer.returncode or len(lines) != 3:
        complaint = answer.stderr.decode(errors="replace").strip() or "its path holds a newline"
        raise Refusal("git_failed", f"Run this in a work tree that git can open. In {folder}: {complaint}")
    root, git_dir, common_dir = ((folder / line).resolve() for line in lines)
    head = ask_git(folder, "symbolic-ref", "--quiet", "HEAD").stdout.decode(errors="backslashreplace")
    return Location(root, git_dir, common_dir, head.strip().removeprefix("refs/heads/") or None)
