"""A private checkout of one tree, with history. Nothing in the tree, and no setting of the user's, runs in it."""

import os
import shutil
import subprocess
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..base import paths
from ..errors import Refusal
from . import fetch
from .location import Location
from .repository import Repository, display, nul_joined, nul_split

_CONFIG = """\
[core]
hooksPath = /dev/null
fsmonitor = false
autocrlf = false
symlinks = false
"""  # a link could point at any file of the user's, so it is written as a file that holds its target
# These outrank the tree's own, also where the reviewer runs git with the user's filters and diff drivers at hand.
_ATTRIBUTES = "* -text -filter -ident !working-tree-encoding !diff\n"


def borrowing_repository(location: Location, folder: Path) -> Repository:
    """The user's, with its private objects kept where the checkout at `folder` can read them."""
    return Repository(location, folder / ".git" / "borrowed")


def write(repo: Repository, folder: Path, tree: str, head: str | None, withheld: Collection[str]) -> None:
    """`repo` is the folder's `borrowing_repository`. Files that are `withheld` are not written."""
    fetch.missing_content(repo, tree)
    _write(repo, folder, tree, head, withheld, links=False)


def write_to_run(repo: Repository, folder: Path, tree: str, withheld: Collection[str]) -> None:
    """For a sandbox, where a link can reach nothing, and so is a link. It gets no history, which may hold secrets."""
    _write(repo, folder, tree, None, withheld, links=True)
    (folder / ".git" / "objects" / "info" / "alternates").unlink()


def _write(repo: Repository, folder: Path, tree: str, head: str | None, withheld: Collection[str], links: bool) -> None:
    git_dir = folder / ".git"
    _git(folder, "init", "--quiet", "--template=", f"--object-format={repo.line('rev-parse', '--show-object-format')}")
    (git_dir / "objects" / "info" / "alternates").write_bytes(bytes(repo.scratch / "objects"))
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / "info" / "attributes").write_text(_ATTRIBUTES)
    with (git_dir / "config").open("a") as config:
        config.write(_CONFIG)
    with suppress(FileNotFoundError):
        shutil.copyfile(repo.common_dir / "shallow", git_dir / "shallow")
    if head:
        (git_dir / "HEAD").write_text(f"{head}\n")
    _git(folder, "read-tree", tree)
    names = nul_split(_git(folder, "ls-files", "-z"))
    if hidden := [name for name in names if display(name) in withheld]:
        _git(folder, "update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_joined(hidden))
    shown = [name for name in names if display(name) not in withheld]
    writing = ("-c", f"core.symlinks={links}", "checkout-index")
    _git(folder, *writing, "--force", "--index", "-z", "--stdin", stdin=nul_joined(shown))


def _git(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    """With no setting of the user's: their `core.hooksPath` could name a folder of the change."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
    done = subprocess.run(["git", *args], cwd=folder, env=environment, input=stdin, capture_output=True)
    if done.returncode:
        complaint = display(done.stderr).strip()
        if "No space left" in complaint:
            raise paths.unwritable("the disk is full")
        raise Refusal("git_failed", f"git can't check this content out. Mend what it reports: {complaint[:1000]}")
    return done.stdout
