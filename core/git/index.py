"""What the user has staged."""

import os
from pathlib import Path

from ..errors import Refusal
from ..negotiation.subject import Exclusions
from .diffs import Comparison
from .location import ask_git
from .repository import Repository, display, nul_split


def write_tree(repo: Repository, index_file: Path | None = None) -> str:
    """`index_file` is the temporary one that git gives a hook, as for `git commit -a`."""
    repo.copy_index(index_file)
    repo.reads_the_work_tree = False
    try:
        return repo.write_tree()
    except Refusal:
        conflicts = nul_split(repo.run("ls-files", "-z", "--unmerged"))
        if not conflicts:
            raise
    name = display(conflicts[0].partition(b"\t")[2])
    raise Refusal("git_failed", f"The index has a conflict, in {name}. Resolve it and `git add` the file first.")


def apply(repo: Repository, old: str, new: str, exclude: Exclusions) -> bool:
    """Stage the difference between two trees, or none of it. This alone writes to the user's repository."""
    patch = Comparison(repo, old, new, exclude._replace(paths=())).as_applicable_patch()
    if not patch:
        return True
    (file := repo.scratch / "edits.patch").write_bytes(patch)
    options = ("-c", f"core.hooksPath={os.devnull}", "apply", "--cached", "--whitespace=nowarn")
    return ask_git(repo.root, *options, str(file)).returncode == 0
