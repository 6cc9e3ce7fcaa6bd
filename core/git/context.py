"""What a reviewer with no shell could not ask git for: the change's commit messages, and its files as they were."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..base import limits
from ..errors import Refusal
from .repository import Repository, display
from .trees import Blobs, Tree

_BATCH = 100  # files in memory at once


def commit_messages(repo: Repository, base: str, head: str | None, every_one: bool = False) -> list[str]:
    """The latest ones, oldest first. Without `every_one`, merges are left out, and a whole tree has none."""
    if head is None or head == base:
        return []
    options = ["--no-commit-header", "--encoding=UTF-8", "--format=%B%x00", "--reverse"]
    options += [] if every_one else ["--no-merges"]
    commits = head if every_one and base == repo.empty_tree else f"{base}^{{commit}}..{head}"
    with suppress(Refusal):  # a commit may be gone
        log = repo.run("rev-list", *options, f"--max-count={limits.COMMIT_MESSAGES}", commits)
        return [message for entry in log.split(b"\0") if (message := display(entry).strip())]
    return []


def old_files(repo: Repository, base: str, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Each with its content at the base, but for the very large."""
    for start in range(0, len(names), _BATCH):
        batch, tree = names[start : start + _BATCH], Tree(repo.entries(base), Blobs(repo, limits.OLD_FILE_BYTES))
        tree.load(batch)
        yield from ((name, content) for name in batch if (content := tree.content(name)) is not None)
