"""Where the user's state and settings live, how to write in the state folder, and what an agent may read."""

import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ..errors import Refusal

APP = "review-negotiator"
_ABANDONED_AFTER_SECONDS = 24 * 3600


def home() -> Path:
    """Return the state folder, which may not exist yet."""
    if override := os.environ.get("NEGOTIATOR_HOME"):
        return Path(override).expanduser().absolute()
    return platformdirs.user_state_path(APP)


def config_file() -> Path:
    if override := os.environ.get("NEGOTIATOR_CONFIG"):
        return Path(override).expanduser().absolute()
    return platformdirs.user_config_path(APP) / "config.toml"


def folder(*parts: str, inside: Path | None = None) -> Path:
    """Return a private folder inside the state folder, creating both if they are missing."""
    state_folder = inside or home()
    path = state_folder.joinpath(*parts)
    try:
        state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise state_folder_error(error.strerror, state_folder) from None
    return path


@contextmanager
def scratch() -> Iterator[Path]:
    """Provide a temporary folder, after deleting any that a killed process left behind."""
    parent = folder("scratch")
    for old in parent.iterdir():
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(old)
    try:
        with tempfile.TemporaryDirectory(dir=parent) as path:
            yield Path(path)
    except OSError as error:
        raise state_folder_error(error.strerror) from None


async def write_state_file(path: Path, content: bytes) -> Path:
    """Write a file in the state folder without blocking the event loop, and return its path."""
    import aiofiles.os  # it loads asyncio, which most commands never need

    try:
        await aiofiles.os.makedirs(path.parent, exist_ok=True)
        async with aiofiles.open(path, "wb") as file:
            await file.write(content)
    except OSError as error:
        raise state_folder_error(error.strerror) from None
    return path


def state_folder_error(cause: object, state_folder: Path | None = None) -> Refusal:
    return Refusal(
        "store_unavailable",
        f"Can't use the state folder {state_folder or home()}: {cause}. Nothing was changed. "
        "Free some disk space, make the folder writable, or point NEGOTIATOR_HOME at another.",
    )


# Which paths an agent may read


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
    return not {path, *path.parents}.isdisjoint(folders)


def outermost(paths: Collection[Path]) -> list[Path]:
    """Leave out each path that lies in another, and sort the rest."""
    unique = set(paths)
    return sorted(path for path in unique if unique.isdisjoint(path.parents))


def chain_of_links(path: Path) -> list[Path]:
    """List a path, each link that it leads through, and its real path. A broken link gives nothing."""
    if not os.path.exists(path):  # noqa: PTH110
        return []
    chain = [path]
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        if path in chain:
            break
        chain.append(path)
    return [*chain, chain[0].resolve()]


def contains_home(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)
