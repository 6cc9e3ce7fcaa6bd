"""The index against HEAD, or against a base that was named."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import Refusal
from ..git import base, index, worktree
from ..git.location import Location
from ..git.repository import Repository, opened
from .code import Code, Target, Version

_COMMITS_BACK = 200  # that are searched for the one that was made of an agreed index


def target(repo: Repository, base_ref: str | None, index_file: Path | None) -> Target:
    chosen = base.uncommitted(repo) if base_ref is None else base.named(repo, base_ref)
    return Target("staged", chosen, Version(index.write_tree(repo, index_file), repo.head))


class Staged(Code):
    editable = True

    def read(self, repo: Repository, head_ref: str | None = None) -> Version:
        return Version(index.write_tree(repo), repo.head)

    def next_base(self, repo: Repository, version: Version) -> str:
        return base.advance(repo, self.session.base_branch, self.session.snapshot, version.tree)

    def location_to_read(self) -> Location:
        location = super().location_to_read()
        self.require_its_branch(location)
        return location

    def changed_files(self) -> list[str]:
        """None once it is committed: what is staged after that is other work."""
        with opened(self.location_to_read()) as repo:
            trees = ("rev-list", "--no-commit-header", "--format=%T", f"--max-count={_COMMITS_BACK}")
            if repo.head and self.session.snapshot.digest in repo.line(*trees, repo.head).split():
                return []
            return self.differences(repo, self.read(repo).tree)

    @contextmanager
    def being_edited(self) -> Iterator[Callable[[], None]]:
        """The agent's edits are staged, and none of the person's own."""
        with opened(self.location_to_read()) as repo:
            trees = [worktree.write_tree(repo, self.session.exclusions)[0]]

            def stage_its_edits() -> None:
                trees.append(worktree.write_tree(repo, self.session.exclusions)[0])
                if not index.apply(repo, trees[-2], trees[-1], self.session.exclusions):
                    raise Refusal(
                        "write_failed",
                        "The agent's edits are in the work tree, but can't be staged apart from your own unstaged "
                        f"ones. Stage what you want with `git add -p`, then run `negotiator reply "
                        f"{self.session.session_id} -d revised`.",
                    )

            yield stage_its_edits
