"""Finding the work tree and branch that a folder belongs to.

Every command imports this module at start-up, so it must not import GitPython or pydantic.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base import limits
from ..errors import Refusal

# Git sets these variables for its hooks. They would point every later call at that hook's repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
# Entries of a branch's reflog, which git never translates.
_RENAME = re.compile(r"[^ ]+ \w+ Branch: renamed refs/heads/([^ ]+) to ")
_CREATION = re.compile(r"[^ ]+@(\{\d+\} \w+) branch: Created from ")
_REFLOG_FORMAT = ("--date=unix", "--format=%gD %H %gs")
OLDEST_GIT = (2, 34)


class Lineage(NamedTuple):
    """The facts by which we recognise the sessions of the work that is checked out."""

    names: Sequence[str | None]  # under which it may have been reviewed. None is a detached HEAD
    creation: str | None = None  # the reflog's entry for creating the branch, which tells it from others of its name

    def includes(self, branch: str | None, creation: str | None) -> bool:
        return branch in self.names and (creation == self.creation or None in (creation, self.creation))


@dataclass(frozen=True)
class Location:
    root: Path
    git_dir: Path | None = None  # None outside a repository
    common_dir: Path | None = None  # shared by all the work trees of a repository
    branch: str | None = None

    @cached_property
    def lineage(self) -> Lineage:
        """Follow a branch through renames, and a detached HEAD, as `jj commit` leaves it, to the branch behind it.

        In the middle of a rebase or a bisection, a detached HEAD is on no branch.
        """
        if self.git_dir is None:
            return Lineage([None])
        if self.branch:
            entries = self._lines("reflog", "show", *_REFLOG_FORMAT, f"refs/heads/{self.branch}", "--")
            return _lineage(self.branch, entries)
        if any((self.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply", "BISECT_LOG")):
            return Lineage([None])
        return Lineage([None, *self._nearest_branches()])

    def _nearest_branches(self) -> list[str]:
        rows = self._lines("for-each-ref", "--merged=HEAD", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
        tips = {name: commit for commit, name in (row.split(" ", 1) for row in rows)}
        nearest = self._lines("merge-base", "--independent", *set(tips.values())) if tips else []
        return [name for name, commit in tips.items() if commit in nearest]

    def _lines(self, *args: str) -> list[str]:
        return ask_git(self.root, *args).stdout.decode(errors="backslashreplace").split("\n")[:-1]


def _lineage(branch: str, reflog: list[str]) -> Lineage:
    former_names = [match[1] for match in map(_RENAME.match, reflog) if match]
    creation = _CREATION.match(reflog[-1]) if reflog else None  # git drops old entries
    return Lineage([branch, *former_names], creation[1] if creation else None)


def lineages(common_dir: Path) -> dict[str, Lineage]:
    """Return the lineage of every branch whose reflog tells of its creation or of a rename."""
    wanted = ("--basic-regexp", "--grep-reflog=^branch: Created from ", "--grep-reflog=^Branch: renamed ")
    output = ask_git(common_dir, "--git-dir=.", "log", "--walk-reflogs", "--branches", *wanted, *_REFLOG_FORMAT).stdout
    reflogs: dict[str, list[str]] = {}
    for entry in output.decode(errors="backslashreplace").split("\n")[:-1]:
        reflogs.setdefault(entry.partition("@{")[0].removeprefix("refs/heads/"), []).append(entry)
    return {branch: _lineage(branch, reflog) for branch, reflog in reflogs.items()}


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


def locate_repository(folder: Path) -> Location:
    """Do as `locate` does, but also accept a folder that has no work tree, such as a bare repository."""
    try:
        return locate(folder)
    except Refusal:
        common_dir = os.fsdecode(ask_git(folder, "rev-parse", "--git-common-dir").stdout).removesuffix("\n")
        if not common_dir:
            raise
        return Location(folder.resolve(), common_dir=(folder / common_dir).resolve())


def work_trees(location: Location) -> list[str]:
    """List the folders of a repository's work trees, without running git. Some may no longer exist."""
    folders = [location.root]
    if location.common_dir:
        if location.common_dir.name == ".git":
            folders.append(location.common_dir.parent)
        for pointer in location.common_dir.glob("worktrees/*/gitdir"):
            with suppress(OSError):  # the work tree is being added or removed
                target = os.fsdecode(pointer.read_bytes()).removesuffix("\n")
                folders.append((pointer.parent / target).resolve().parent)
    return list(dict.fromkeys(map(str, folders)))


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
        result = subprocess.run(
            ["git", "-C", folder, *args],
            env=environment_outside_hooks() | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise Refusal("git_failed", "git is not on PATH. Install it, then run `negotiator setup`.") from None
    refuse_if_killed(result.returncode)  # many callers take no output for "there is none"
    return result


def refuse_if_killed(git_exit_code: int) -> None:
    if git_exit_code < 0:
        raise Refusal("git_failed", f"git was ended by signal {-git_exit_code}. Try again.")


def environment_outside_hooks() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
