"""A cheap way to tell that it is worth looking for the person's edits."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...model.session import Session


def last_edited(session: Session, paths: Iterable[str]) -> float:
    """When one of these files or folders of the source last changed, in seconds since 1970. It runs no git."""
    return max(map(_changed_at, _on_disk(session, paths)), default=0.0)


def _on_disk(session: Session, paths: Iterable[str]) -> list[Path]:
    if session.source.kind == "worktree":
        return [Path(session.repo_root, path) for path in paths]
    if session.source.kind == "staged" and session.git_dir:
        return [Path(session.git_dir, "index"), *Path(session.git_dir).glob("worktrees/*/index")]
    return [Path(session.plan_path)] if session.plan_path else []


def _changed_at(path: Path) -> float:
    """A deletion shows in the folder."""
    for file_or_folder in (path, *path.parents[:1]):
        with suppress(OSError, ValueError):
            return file_or_folder.lstat().st_ctime
    return 0.0
