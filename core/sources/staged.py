"""The index against HEAD, or against a base that was named."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base.user_files import FileEdit
from ..errors import Refusal
from ..git import base, index, worktree
from ..git.repository import Repository, open_repository
from .code import Code, Target, Version


def target(repo: Repository, base_ref: str | None, index_file: Path | None) -> Target:
    chosen = base.uncommitted(repo) if base_ref is None else base.from_ref(repo, base_ref)
    return Target("staged", chosen, Version(index.write_tree(repo, index_file), repo.head))


class Staged(Code):
    editable = True

    def read(self, repo: Repository, head_ref: str | None = None) -> Version:
        return Version(index.write_tree(repo), repo.head)

    def next_base(self, repo: Repository, version: Version) -> str:
        """HEAD as it is now, after a pull or a rebase, unless the work under review has been committed."""
        last = self.session.snapshot
        start = base.advance(repo, self.session.base_branch, last, version.tree)
        if self.session.base_ref != "HEAD" or repo.head is None or repo.head == start:
            return start
        return start if base.has_landed(repo, start, repo.head, last.digest, version.tree) else repo.head

    def changed_files(self) -> list[str]:
        """None once it is committed: what is staged after that is other work."""
        with open_repository(self.location_to_read()) as repo:
            if self.was_committed(repo, repo.head):
                return []
            return self.differences(repo, self.read(repo).tree)

    def stage(self, edits: list[FileEdit], lock: int) -> None:
        """Stage these edits and none of the person's own. Doing it a second time changes nothing."""
        with open_repository(self.location_to_read()) as repo:
            index.stage_edits(repo, edits, lock)

    @contextmanager
    def being_edited(self) -> Iterator[Callable[[], None]]:
        """The agent's edits are staged, and none of the person's own."""
        with open_repository(self.location_to_read()) as repo:
            tree, _ = worktree.write_tree(repo, self.session.exclusions)

            def stage_its_edits() -> None:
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

            yield stage_its_edits
