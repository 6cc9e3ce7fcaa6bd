"""What an agent that works in the user's own tree must not read there."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ..base.access import holds_the_home_folder
from ..errors import Refusal
from ..model.source import Exclusions
from . import worktree
from .listing import submodules
from .location import locate
from .repository import Repository, display, nul_joined, nul_split, opened

_MANY = 100  # past this, each further path slows every command that Codex runs
_COMPILED = (".pyc", ".o", ".obj", ".class", ".DS_Store")


def find(repo: Repository, exclude: Exclusions) -> list[Path]:
    """List `.git`, ignored files and uncommitted secrets, in nested repositories too. None lies within another."""
    paths = set(_private_paths(repo, exclude))
    outermost = sorted(path for path in paths if paths.isdisjoint(path.parents))
    return outermost if len(outermost) <= _MANY else without_compiler_output(outermost)


def no_longer_ignored(repo: Repository, tree: str) -> list[str]:
    """List the untracked files that a snapshot would now take, and that this tree's .gitignore files kept out."""
    (old_rules := repo.scratch / "old-rules").mkdir()
    for name, entry in repo.entries(tree).items():
        if PurePosixPath(name).name == ".gitignore":
            (old_rules / name).parent.mkdir(parents=True, exist_ok=True)
            (old_rules / name).write_bytes(repo.run("cat-file", "blob", entry.id, allow=(128,)))
    repo.copy_index()
    # With ./ in front, no name can pass for pathspec magic.
    untracked = [b"./" + name for name in nul_split(repo.run("ls-files", "-z", "--others", "--exclude-standard"))]
    asking = ("-C", str(old_rules), "check-ignore", "--no-index", "-z", "--stdin")
    ignored = repo.run(*asking, stdin=nul_joined(untracked), env={"GIT_WORK_TREE": str(old_rules)}, allow=(1,))
    names = [name.removeprefix(b"./") for name in nul_split(ignored)]
    return [display(name) for name in names if not worktree.reason_to_skip(repo.root / os.fsdecode(name), repo.root)]


def without_compiler_output(paths: list[Path]) -> list[Path]:
    """Drop what was compiled from files that the agent can read anyway.

    >>> hidden = ["a/__pycache__", "a/local_settings.py", "b/__pycache__", "b/main.o"]
    >>> [str(path) for path in without_compiler_output(list(map(Path, hidden)))]
    ['a/__pycache__', 'a/local_settings.py']
    """
    compiled = {path for path in paths if path.name == "__pycache__" or path.name.endswith(_COMPILED)}
    folders_with_other_files = {path.parent for path in paths if path not in compiled}
    return [path for path in paths if path.parent in folders_with_other_files]


def _private_paths(repo: Repository, exclude: Exclusions) -> Iterator[Path]:
    def listed(*options: str) -> list[bytes]:
        return nul_split(repo.run("ls-files", "-z", *options))

    repo.copy_index()
    names = [b".git", *worktree.ignored_paths(repo)]
    nested = list(map(bytes, submodules(repo.root)))
    if holds_the_home_folder(repo.root):
        names += listed("--others", "--directory")
    else:
        untracked = listed("--others", "--exclude-standard")
        nested += [name for name in untracked if name.endswith(b"/")]
        _, left_out = worktree.write_tree(repo, exclude)
        # A file that is too large was never searched for secrets.
        unsafe = {entry.path for entry in left_out if entry.kind in ("secret", "too_large")}
        names += [name for name in untracked if display(name) in unsafe]
        local = (entry.path for entry in left_out if entry.kind == "kept_local")
        names += [os.fsencode(name) for name in local if worktree.reason_to_skip(repo.root / name, repo.root)]
    yield from (repo.root / os.fsdecode(name) for name in names)
    for name in nested:
        yield from _in_a_nested_repository(repo.root / os.fsdecode(name))


def _in_a_nested_repository(root: Path) -> list[Path]:
    """List its private paths, or the whole of it if git can't tell which they are."""
    if not os.path.lexists(root / ".git"):  # a submodule that is not checked out
        return []
    try:
        location = locate(root)
        if location.root != root:
            return [root]
        with opened(location) as repo:
            return list(_private_paths(repo, Exclusions()))
    except Refusal:
        return [root]
