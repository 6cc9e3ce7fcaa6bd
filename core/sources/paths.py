"""The files and folders that a review is limited to."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..base import limits
from ..errors import Refusal
from ..git.repository import Repository, display
from ..model.source import Exclusions, Snapshot


def from_the_root(root: Path, folder: Path, typed: Sequence[str]) -> list[str]:
    """They are typed from `folder`. None are left if one is the root itself."""
    limits.check_text("A path", display(os.fsencode("".join(typed))), limits.MESSAGE_CHARS)
    paths = [_from_the_root(root, folder, text) for text in typed]
    return [] if "." in paths else sorted(set(paths))


def _from_the_root(root: Path, folder: Path, text: str) -> str:
    if not text or "\0" in text:
        raise Refusal("bad_input", f"{text!r} is not a path. Name a file or a folder.")
    path = Path(os.path.normpath(folder.resolve() / text))
    # A link of the repository is a file of its own, so only links that lead to the repository are followed.
    for outer in reversed([path, *path.parents]):
        if (real := Path(os.path.realpath(outer))).is_relative_to(root):
            return display(bytes((real / path.relative_to(outer)).relative_to(root)))
    raise Refusal("bad_input", f"{text} is outside the repository, {root}. Name a file or a folder in it.")


def require_known(repo: Repository, paths: Sequence[str], snapshot: Snapshot) -> None:
    """A mistyped path would otherwise leave its files out in silence."""
    if not paths:
        return
    names = {*repo.entries(snapshot.digest), *repo.entries(snapshot.base_commit or "")}
    names |= {entry.path for entry in snapshot.skipped}
    for path in paths:
        if path not in names and not any(map(Exclusions(paths=[path]).is_within_paths, names)):
            raise Refusal("bad_input", f"{path} is no file or folder of what is reviewed. {_next_step(repo, path)}")


def _next_step(repo: Repository, path: str) -> str:
    if ".." in path:
        return "For a range of commits, use --range."
    if repo.resolve(path):
        return "For a commit use --commit, and for a branch --range or --base."
    return "Check its spelling, and that git does not ignore it. A path is a name, not a pattern."
