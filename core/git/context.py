"""What a reviewer with no shell could not ask git for: the change's commit messages, and its files as they were."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..base import limits
from ..errors import Refusal
from .repository import Repository, display
from .trees import Blobs, Tree

_BATCH = 100  # files in memory at once


def commit_messages(repo: Repository, base: str, head: str | None) -> list[str]:
    """The latest ones, oldest first. A whole tree has none, and nor has a commit that is gone."""
    if head in (None, base):
        return []
    options = ("--no-merges", "--no-commit-header", "--encoding=UTF-8", "--format=%B%x00", "--reverse")
    with suppress(Refusal):
        log = repo.run("rev-list", *options, f"--max-count={limits.COMMIT_MESSAGES}", f"{base}^{{commit}}..{head}")
        return [message for entry in log.split(b"\0") if (message := display(entry).strip())]
    return []


def old_files(repo: Repository, base: str, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Each with its content at the base, but for the very large."""
    for start in range(0, len(names), _BATCH):
        batch, tree = names[start : start + _BATCH], Tree(repo.entries(base), Blobs(repo, limits.OLD_FILE_BYTES))
        tree.load(batch)
        yield from ((name, content) for name in batch if (content := tree.content(name)) is not None)
