"""Finding a branch's commits whose work the default branch has already taken in, by a squash or a rebase."""

from collections import defaultdict

from .base import Base
from .repository import Repository, nul_split, one_per_line

_OWN_COMMITS, _THEIR_COMMITS = 50, 200  # the earliest ones after the fork, on each side

Versions = dict[bytes, bytes]  # the id of each changed file's new content, by its path


def last_merged_commit(repo: Repository, fork: Base) -> str | None:
    """Return the latest commit up to HEAD whose whole change from the fork is on the base's branch too."""
    head = repo.head
    if fork.branch is None or head is None or head == fork.commit:
        return None
    theirs = _commits(repo, fork.commit, fork.branch, "--no-merges")[:_THEIR_COMMITS]
    if not theirs:
        return None
    own = _commits(repo, fork.commit, head, "--first-parent")[:_OWN_COMMITS]
    their_changes = _changes(repo, theirs)
    their_versions = {version for change in their_changes.values() for version in change.items()}
    for commit, change in reversed(_changes(repo, [f"{commit} {fork.commit}" for commit in own]).items()):
        if their_versions.issuperset(change.items()):
            return commit
        # Where the default branch had edited the same files, only the changed lines are the same.
        squashes = [other for other, their_change in their_changes.items() if their_change.keys() == change.keys()]
        if squashes and not repo.is_partial_clone:
            own_patch = _patch_id(repo, fork.commit, commit)
            if any(_patch_id(repo, f"{other}^", other) == own_patch for other in squashes[:3]):
                return commit
    return None


def _commits(repo: Repository, fork: str, tip: str, selection: str) -> list[str]:
    return repo.line("rev-list", "--reverse", selection, f"{fork}..{tip}").split()


def _changes(repo: Repository, lines: list[str]) -> dict[str, Versions]:
    """Compare each commit with its parent, or with the commit that follows it on its line."""
    asked = one_per_line(lines)
    fields = iter(nul_split(repo.run("diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", stdin=asked)))
    changes: defaultdict[str, Versions] = defaultdict(dict)
    commit = ""
    for field in fields:
        if field.startswith(b":"):
            changes[commit][next(fields)] = field.split()[3]
        else:
            commit = field.decode()
    return changes


def _patch_id(repo: Repository, old: str, new: str) -> list[bytes]:
    patch = repo.run_without_attributes("diff-tree", "-r", "--patch", "--unified=0", repo.require_commit(old), new)
    return repo.run("patch-id", "--stable", stdin=patch).split()[:1]
