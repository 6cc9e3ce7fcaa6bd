"""Removing a temporary folder however this process ends, even by SIGKILL.

Run as a module, this file is a watchdog process. It removes the folder when its stdin closes.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from . import reaper

_REMOVAL_TIMEOUT_SECONDS = 10
_MANY_FILES = 500
_ONLY_PATH = {"PATH": os.defpath}


@contextmanager
def removed_afterwards(folder: Path, turn_id: str) -> Iterator[None]:
    """Remove the folder when the block ends. If this process is killed first, a watchdog removes it."""
    command = [*reaper.isolated_python(), "-m", __name__, str(folder), turn_id]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    ) as watchdog:
        try:
            yield
        finally:
            remove_tree(folder)
            watchdog.kill()


def remove_tree(folder: Path) -> None:
    """Remove a folder, even if a command made parts of it read-only or is still writing to it."""
    deadline = time.monotonic() + _REMOVAL_TIMEOUT_SECONDS
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    while folder.exists() and os.access(folder.parent, os.W_OK) and time.monotonic() < deadline:
        with suppress(OSError):  # these commands follow no links, and handle any depth
            subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True, env=_ONLY_PATH)
            subprocess.run(["rm", "-rf", folder], capture_output=True, env=_ONLY_PATH)
        time.sleep(0.03)


def discard_if_large(folder: Path, trash: Path) -> None:
    """Move a folder of many files into `trash`, and remove it there in the background."""
    files = (name for _, _, names in os.walk(folder) for name in names)
    if next(islice(files, _MANY_FILES, None), None) is None:
        return
    with suppress(OSError):  # the caller then removes it as usual
        moved = folder.rename(trash / folder.name)
        quiet = subprocess.DEVNULL
        subprocess.Popen(["rm", "-rf", moved], env=_ONLY_PATH, stdout=quiet, stderr=quiet, start_new_session=True)


if __name__ == "__main__":
    sys.stdin.read()
    reaper.reap(sys.argv[2])  # first, since a program may write to the folder as it ends
    remove_tree(Path(sys.argv[1]))
