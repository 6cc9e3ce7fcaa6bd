"""The work tree against a base: committed, staged, unstaged and untracked files together."""

from collections.abc import Iterable
from typing import Literal

from ..git import base, worktree
from ..git.repository import Repository, open_repository
from ..model.source import Exclusions, Skipped, Snapshot
from .code import Code, Target, Version

Extent = Literal["branch", "uncommitted", "whole_tree"]


def target(repo: Repository, base_ref: str | None, extent: Extent) -> Target:
    if base_ref is not None:
        return Target("worktree", base.from_ref(repo, base_ref))
    if extent == "uncommitted":
        return Target("worktree", base.uncommitted(repo))
    if extent == "whole_tree":
        return Target("worktree", base.whole_tree(repo))
    return Target("worktree", base.from_default_branch(repo))


def read(repo: Repository, exclude: Exclusions) -> Version:
    tree, left_out = worktree.write_tree(repo, exclude)
    return Version(tree, repo.head, [entry for entry in left_out if exclude.is_within_paths(entry.path)])


def newly_left_out(snapshot: Snapshot, left_out: Iterable[Skipped]) -> list[str]:
    """Files that no tree would hold, such as a secret, and that the snapshot did not name as skipped."""
    named = {(entry.path, entry.kind) for entry in snapshot.skipped}
    return sorted(entry.path for entry in left_out if (entry.path, entry.kind) not in named)


class WorkTree(Code):
    editable = True
    reads_the_work_tree = True

    def read(self, repo: Repository, head_ref: str | None = None) -> Version:
        return read(repo, self.session.exclusions)

    def next_base(self, repo: Repository, version: Version) -> str:
        return base.advance(repo, self.session.base_branch, self.session.snapshot, version.tree)

    def changed_files(self) -> list[str]:
        with open_repository(self.location_to_read()) as repo:
            now = self.read(repo)
            return self.differences(repo, now.tree) + newly_left_out(self.session.snapshot, now.left_out)
