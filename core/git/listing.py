"""Listing the files of a work tree from the user's own index."""

import os
from pathlib import Path

from ..diff.changes import SUBMODULE_MODE
from .location import ask_git
from .repository import nul_split


def list_files(root: Path, *options: str) -> list[bytes]:
    """Return the rows of `git ls-files` with these options."""
    return nul_split(ask_git(root, "-c", "core.fsmonitor=false", "ls-files", "-z", *options).stdout)


def submodules(root: Path) -> list[Path]:
    """List the submodules in the index, checked out or not, relative to the root."""
    rows = (row for row in list_files(root, "--stage") if row.startswith(SUBMODULE_MODE.encode()))
    return [Path(os.fsdecode(row.partition(b"\t")[2])) for row in rows]
