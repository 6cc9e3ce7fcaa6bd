"""Where the user's state and settings live, and how to write in the state folder."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
