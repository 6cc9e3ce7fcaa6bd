"""Which paths an agent may read, and helpers for comparing paths."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Access:
    """Exceptions to the rule that an agent reads only its folder and the workspace. Paths are absolute."""

    readable: tuple[Path, ...] = ()  # the project's dependencies, and the folders of the `agent_read` setting
    toolchains: tuple[Path, ...] = ()  # folders and files that only an agent with a shell needs
    hidden: tuple[Path, ...] = ()  # private files, when the agent works in the user's own tree
    git_dir: Path | None = None  # a substitute for that tree's .git, which holds the user's config


def all_except(folder: Path, kept: Collection[Path]) -> Iterator[Path]:
    """Yield the fewest paths that cover everything in a folder except `kept`. Links are skipped."""
    if folder in kept or os.path.islink(folder):  # noqa: PTH114
        return
    if not any(path.is_relative_to(folder) for path in kept):
        yield folder
    elif os.path.isdir(folder) and os.access(folder, os.R_OK):  # noqa: PTH112
        for child in sorted(folder.iterdir()):
            yield from all_except(child, kept)


def is_within(path: Path, folders: Collection[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def contains_home(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)
