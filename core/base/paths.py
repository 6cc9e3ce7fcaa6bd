"""Where the user's state and settings live."""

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
_ABANDONED_AFTER = 24 * 3600


def home() -> Path:
    chosen = os.environ.get("NEGOTIATOR_HOME")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_state_path(APP)


def config_file() -> Path:
    chosen = os.environ.get("NEGOTIATOR_CONFIG")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_config_path(APP) / "config.toml"


def unwritable(cause: object, state_folder: Path | None = None) -> Refusal:
    return Refusal(
        "store_unavailable",
        f"Can't use the state folder {state_folder or home()}: {cause}. Nothing was changed. Free some disk space, "
        "make the folder writable, or point NEGOTIATOR_HOME at another.",
    )


def folder(*parts: str, inside: Path | None = None) -> Path:
    """Return a private folder inside the state folder, creating both if they are missing."""
    state_folder = inside or home()
    path = state_folder.joinpath(*parts)
    try:
        state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(error.strerror, state_folder) from None
    return path


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder. Those that a killed process left behind are swept up here."""
    parent = folder("scratch")
    for old in parent.iterdir():
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(old)
    try:
        with tempfile.TemporaryDirectory(dir=parent) as path:
            yield Path(path)
    except OSError as error:
        raise unwritable(error.strerror) from None
