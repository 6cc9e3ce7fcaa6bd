"""The two sources that can hold uncommitted work: the work tree, and what is staged."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ..base.user_files import FileEdit
from ..errors import Refusal
from ..git import base, index, worktree
from ..git.repository import Repository, open_repository
from ..model.source import Exclusions, Skipped, Snapshot
from .code import CodeReader


def read_work_tree(repo: Repository, exclusions: Exclusions) -> Snapshot:
    """Return a tree-only snapshot of the committed, staged, unstaged and untracked files together."""
    tree, left_out = worktree.write_tree(repo, exclusions)
    skipped = [entry for entry in left_out if exclusions.is_within_paths(entry.path)]
    return Snapshot(digest=tree, head=repo.head, skipped=skipped)


def newly_left_out(snapshot: Snapshot, left_out: Iterable[Skipped]) -> list[str]:
    """List the files that are kept out of every tree, such as secrets, and that the snapshot did not list."""
    listed = {(entry.path, entry.kind) for entry in snapshot.skipped}
    return sorted(entry.path for entry in left_out if (entry.path, entry.kind) not in listed)


class WorkTreeReader(CodeReader):
    editable = True
    reads_the_work_tree = True

    def read(self, repo: Repository, head_ref: str | None = None) -> Snapshot:
        return read_work_tree(repo, self.session.exclusions)

    def next_base(self, repo: Repository, current: Snapshot) -> str:
        return base.advance(repo, self.session.base_branch, self.session.snapshot, current.digest)

    def changed_files(self) -> list[str]:
        with open_repository(self.location_to_read()) as repo:
            current = self.read(repo)
            return self.differences(repo, current.digest) + newly_left_out(self.session.snapshot, current.skipped)


class StagedReader(CodeReader):
    editable = True

    def read(self, repo: Repository, head_ref: str | None = None) -> Snapshot:
        return Snapshot(digest=index.write_tree(repo), head=repo.head)

    def next_base(self, repo: Repository, current: Snapshot) -> str:
        """Follow HEAD through a pull or a rebase, but not past a commit of the work under review."""
        last = self.session.snapshot
        start = base.advance(repo, self.session.base_branch, last, current.digest)
        if self.session.base_ref != "HEAD" or repo.head is None or repo.head == start:
            return start
        return start if base.has_landed(repo, start, repo.head, last.digest, current.digest) else repo.head

    def changed_files(self) -> list[str]:
        """List nothing once the reviewed work is committed, since whatever is staged after that is other work."""
        with open_repository(self.location_to_read()) as repo:
            if self._was_committed(repo, repo.head):
                return []
            return self.differences(repo, self.read(repo).digest)

    def stage(self, edits: list[FileEdit], lock: int) -> None:
        """Stage these edits, and none of the user's own. Doing so a second time changes nothing."""
        with open_repository(self.location_to_read()) as repo:
            index.stage_edits(repo, edits, lock)

    @contextmanager
    def being_edited(self) -> Iterator[Callable[[], None]]:
        """Yield a function that stages the agent's edits so far, and none of the user's own."""
        with open_repository(self.location_to_read()) as repo:
            tree, _ = worktree.write_tree(repo, self.session.exclusions)

            def stage_agent_edits() -> None:
                nonlocal tree
                before = tree
                tree, _ = worktree.write_tree(repo, self.session.exclusions)
                if not index.stage_difference(repo, before, tree, self.session.exclusions):
                    raise Refusal(
                        "write_failed",
                        "The agent's edits are in the work tree, but can't be staged apart from your own unstaged "
                        f"ones. Stage what you want with `git add -p`, then run `negotiator reply "
                        f"{self.session.session_id} -d revised`.",
                    )

            yield stage_agent_edits
