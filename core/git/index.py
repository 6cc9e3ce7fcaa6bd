"""Reading what the user has staged, and staging edits for them."""

import os
import subprocess
from pathlib import Path

from ..base.user_files import FileEdit
from ..diff.changes import EXECUTABLE_MODE, FILE_MODE
from ..errors import Refusal
from ..model.source import Exclusions
from .diffs import Comparison, applicable_patch
from .location import environment_outside_hooks
from .merging import Merge, merge_blobs
from .repository import Repository, TreeEntry, TreeListing, display


def write_tree(repo: Repository, index_file: Path | None = None) -> str:
    """Write the user's index as a tree, and return its id.

    `index_file` is the temporary index that git gives a hook, for example during `git commit -a`.
    """
    repo.copy_index(index_file)
    repo.reads_the_work_tree = False
    try:
        return repo.write_tree()
    except Refusal:
        conflicts = repo.ls_files("--unmerged")
        if not conflicts:
            raise
    raise _conflict_error(conflicts[0].partition(b"\t")[2])


def stage_difference(repo: Repository, old: str, new: str, exclude: Exclusions) -> bool:
    """Stage all of the difference between two trees or none of it, and tell whether it was staged."""
    comparison = Comparison(repo, old, new, exclude._replace(paths=()))
    return _apply_to_users_index(repo, comparison.as_applicable_patch())


def stage_edits(repo: Repository, edits: list[FileEdit], lock: int) -> None:
    """Merge each edit into the staged version of its file, so that the file's other changes stay unstaged.

    Git inherits the file descriptor `lock`, so the lock's next holder sees the index as git left it.
    """
    old_files: TreeListing = {}
    new_files: TreeListing = {}
    for edit in edits:
        name = os.fsencode(edit.path.relative_to(repo.root))
        repo.copy_index()
        staged = _index_entry(repo, name)
        if staged:
            old_files[name] = staged
            mode = staged.mode
        else:
            mode = EXECUTABLE_MODE if edit.creates_a_script else FILE_MODE
        before = _hash_as_added(repo, name, edit.before, staged)
        after = _hash_as_added(repo, name, edit.after, staged)
        if merged := _merge_blobs(repo, staged.id if staged else None, before, after):
            new_files[name] = TreeEntry(mode, merged)
    patch = applicable_patch(repo, repo.make_tree(old_files), repo.make_tree(new_files))
    if not _apply_to_users_index(repo, patch, lock):
        raise Refusal(
            "write_failed",
            "git could not stage the edit, so it was not made. "
            "Wait for other git commands to finish, remove a leftover index.lock, or free some disk space.",
        )


def _index_entry(repo: Repository, name: bytes) -> TreeEntry | None:
    rows = repo.ls_files("--stage", "--", f":(literal){os.fsdecode(name)}")
    if not rows:
        return None
    mode, id, stage = rows[0].partition(b"\t")[0].decode().split()
    if stage != "0":
        raise _conflict_error(name)
    return TreeEntry(mode, id)


def _conflict_error(name: bytes) -> Refusal:
    message = f"The index has a conflict, in {display(name)}. Resolve it and `git add` the file first."
    return Refusal("git_failed", message)


def _hash_as_added(repo: Repository, name: bytes, text: str | None, staged: TreeEntry | None) -> str | None:
    """Return the id of the blob that `git add` would make of this text, after filters and line-end conversion."""
    if text is None:
        return None
    work_tree, path = repo.scratch / "tree", os.fsdecode(name)
    (work_tree / path).parent.mkdir(parents=True, exist_ok=True)
    (work_tree / path).write_bytes(text.encode())
    repo.copy_index()
    if staged:  # drop the entry's cached times and flags, which could make git skip the file
        repo.run("update-index", "--cacheinfo", staged.mode, staged.id, path)
    repo.run("-C", str(work_tree), "update-index", "--add", "--", path, env={"GIT_WORK_TREE": str(work_tree)})
    added = _index_entry(repo, name)
    assert added
    return added.id


def _merge_blobs(repo: Repository, staged: str | None, before: str | None, after: str | None) -> str | None:
    """Apply the change from `before` to `after` to the blob `staged`. None stands for no file."""
    if staged in (before, after):
        return after
    if staged and before and after:
        (merged,) = merge_blobs(repo, [Merge(staged, before, after)])
        if merged:
            return merged
    message = "The edit can't be staged apart from your unstaged ones, so it was not made."
    raise Refusal("write_failed", f"{message} Stage or stash those, and try again.")


def _apply_to_users_index(repo: Repository, patch: bytes, *locks: int) -> bool:
    """Apply a patch to the real index. No other function in this package writes to the user's repository."""
    if not patch:
        return True
    patch_file = repo.scratch / "edits.patch"
    patch_file.write_bytes(patch)
    settings = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
    result = subprocess.run(
        ["git", "-C", repo.root, *settings, "apply", "--cached", "--whitespace=nowarn", patch_file],
        env=environment_outside_hooks(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=locks,
        start_new_session=True,  # if git were killed along with us, it would leave its index.lock behind
    )
    return result.returncode == 0
