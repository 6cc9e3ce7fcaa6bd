"""Copying a repository's recent history for an agent.

The user's own object folder can't be lent instead. It also holds their stashes, their other branches and every file
that they ever staged, such as an `.env` that was added by mistake.
"""

from collections.abc import Collection
from pathlib import Path

from .repository import Repository, one_per_line

COMMITS = 100  # enough for `git log` and `git blame` to be of use, and few enough to copy for every turn


def copy(
    repo: Repository, git_dir: Path, head: str | None, others: Collection[str], unwanted: Collection[str] = ()
) -> None:
    """Give a git folder the latest commits up to `head` as a shallow clone has them, and make that its HEAD.

    `others` are more commits, trees or blobs to copy, without their history. The blobs in `unwanted` are left out.
    """
    latest = {}
    if head:  # the second walk finds a branch's own commits, where a merge has brought in many newer ones
        latest = _parents(repo, f"--max-count={COMMITS}", head)
        latest |= _parents(repo, f"--max-count={COMMITS}", "--first-parent", head)
    # Git cuts a commit off from all of its parents or from none, so a merge needs both.
    wanted = {*latest, *(parent for merged in latest.values() if len(merged) > 1 for parent in merged), *others}
    pack(repo, git_dir, wanted, unwanted)
    parents = _parents(repo, "--no-walk", "--ignore-missing", "--stdin", stdin=wanted) if wanted else {}
    # A commit of a shallow clone is listed with no parents, like a root, so both count as the end of the history.
    oldest = [commit for commit, its_parents in parents.items() if not its_parents or its_parents - parents.keys()]
    if oldest:
        (git_dir / "shallow").write_bytes(one_per_line(oldest))
    if head:
        (git_dir / "HEAD").write_bytes(one_per_line([head]))


def pack(repo: Repository, git_dir: Path, ids: Collection[str], unwanted: Collection[str] = ()) -> None:
    """Copy these objects and the files in them, as far as the repository has them. No parent commit is followed."""
    listing = ("rev-list", "--objects", "--no-object-names", "--no-walk", "--ignore-missing", "--missing=allow-any")
    objects = repo.run(*listing, "--stdin", stdin=one_per_line(ids)).decode().split()
    wanted = [id for id in objects if id not in unwanted]
    without_recompressing = ("--window=0", "--compression=0", "--delta-base-offset")
    target = git_dir / "objects" / "pack" / "pack"
    repo.run("pack-objects", "--quiet", *without_recompressing, str(target), stdin=one_per_line(wanted))


def _parents(repo: Repository, *arguments: str, stdin: Collection[str] = ()) -> dict[str, set[str]]:
    rows = repo.run("rev-list", "--parents", *arguments, stdin=one_per_line(stdin)).decode().splitlines()
    return {commit: set(parents) for commit, *parents in map(str.split, rows)}
