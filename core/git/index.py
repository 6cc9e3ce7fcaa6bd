"""What the user has staged."""

import os
import subprocess
from pathlib import Path

from ..base.user_files import FileEdit
from ..errors import Refusal
from ..model.source import Exclusions
from .diffs import Comparison
from .location import environment_outside_hooks
from .repository import Repository, TreeEntry, display, nul_split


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
    raise _conflict(display(conflicts[0].partition(b"\t")[2]))


def _conflict(name: str) -> Refusal:
    return Refusal("git_failed", f"The index has a conflict, in {name}. Resolve it and `git add` the file first.")


def stage_difference(repo: Repository, old: str, new: str, exclude: Exclusions) -> bool:
    """Stage the difference between two trees, or none of it."""
    return _apply_patch(repo, Comparison(repo, old, new, exclude._replace(paths=())).as_applicable_patch())


def stage_edits(repo: Repository, edits: list[FileEdit], lock: int) -> None:
    """Merge each edit into the staged version of its file, so that other unstaged changes to it stay unstaged.

    git holds the caller's `lock` too, so that whoever takes it next sees the index as git left it.
    """
    staged_rows, merged_rows = [], []
    for edit in edits:
        name = os.fsencode(edit.path.relative_to(repo.root))
        repo.copy_index()
        staged = _entry(repo, name)
        mode = staged.mode if staged else "100755" if edit.creates_a_script else "100644"
        before, after = (_as_git_stores_it(repo, name, text, staged) for text in (edit.before, edit.after))
        merged = _merge(repo, staged.id if staged else None, before, after)
        staged_rows += [(mode, staged.id, name)] if staged else []
        merged_rows += [(mode, merged, name)] if merged else []
    trees = repo.make_tree(staged_rows), repo.make_tree(merged_rows)
    patch = repo.run_without_attributes("diff-tree", "-r", "--patch", "--binary", *trees)
    if not _apply_patch(repo, patch, lock):
        next_step = "Let any other git command end, remove an index.lock that one has left, or free some disk space."
        raise Refusal("write_failed", f"git could not stage the edit, so it was not made. {next_step}")


def _entry(repo: Repository, name: bytes) -> TreeEntry | None:
    """Look a file up in our copy of the index."""
    rows = nul_split(repo.run("ls-files", "-z", "--stage", "--", f":(literal){os.fsdecode(name)}"))
    if not rows:
        return None
    mode, id, stage = rows[0].partition(b"\t")[0].decode().split()
    if stage != "0":
        raise _conflict(display(name))
    return TreeEntry(mode, id)


def _as_git_stores_it(repo: Repository, name: bytes, text: str | None, staged: TreeEntry | None) -> str | None:
    """Return the id of the blob that `git add` would make of this text, with its filters and line-end conversion."""
    if text is None:
        return None
    tree = repo.scratch / "tree"
    (file := tree / os.fsdecode(name)).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    repo.copy_index()
    if staged:  # without its cached times and flags, which could make git skip the file
        repo.run("update-index", "--cacheinfo", staged.mode, staged.id, os.fsdecode(name))
    repo.run("-C", str(tree), "update-index", "--add", "--", os.fsdecode(name), env={"GIT_WORK_TREE": str(tree)})
    added = _entry(repo, name)
    assert added
    return added.id


def _merge(repo: Repository, staged: str | None, before: str | None, after: str | None) -> str | None:
    """Merge three blobs. None stands for no file."""
    if staged in (before, after):
        return after
    message = "The edit can't be staged apart from your unstaged ones, so it was not made."
    overlap = Refusal("write_failed", f"{message} Stage or stash those, and try again.")
    if staged is None or before is None or after is None:
        raise overlap
    files = [repo.scratch / name for name in ("staged", "before", "after")]
    for file, id in zip(files, (staged, before, after), strict=True):
        file.write_bytes(repo.run("cat-file", "blob", id))
    try:
        merged = repo.run("merge-file", "--quiet", "--stdout", *map(str, files))
    except Refusal:
        raise overlap from None
    return repo.run("hash-object", "-w", "--no-filters", "--stdin", stdin=merged).decode().strip()


def _apply_patch(repo: Repository, patch: bytes, *locks: int) -> bool:
    """Apply a patch to the real index. This alone writes to the user's repository."""
    if not patch:
        return True
    (file := repo.scratch / "edits.patch").write_bytes(patch)
    settings = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
    done = subprocess.run(
        ["git", "-C", repo.root, *settings, "apply", "--cached", "--whitespace=nowarn", file],
        env=environment_outside_hooks(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=locks,
        start_new_session=True,  # a git that was killed along with us would leave its index.lock behind
    )
    return done.returncode == 0
