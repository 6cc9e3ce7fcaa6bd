"""A folder or file that is removed however this process ends, SIGKILL included.

Run as a module, it is the guard: it waits for its stdin to close, which a kill does too.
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

_PATIENCE_SECONDS = 10
_MANY_FILES = 500


def remove_tree(folder: Path) -> None:
    """With what a command made read-only in it, or is still writing while it is being ended."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    while folder.exists() and os.access(folder.parent, os.W_OK) and time.monotonic() < deadline:
        with suppress(OSError):  # these two follow no link, and manage any depth
            subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True, env={"PATH": os.defpath})
            subprocess.run(["rm", "-rf", folder], capture_output=True, env={"PATH": os.defpath})
        time.sleep(0.03)


def discard_if_large(folder: Path, trash: Path) -> None:
    """Move a folder of many files into `trash`, where a process that nobody waits for removes it."""
    files = (name for _, _, names in os.walk(folder) for name in names)
    if next(islice(files, _MANY_FILES, None), None) is None:
        return
    with suppress(OSError):  # the caller then removes it as usual
        moved = folder.rename(trash / folder.name)
        quiet = subprocess.DEVNULL
        subprocess.Popen(
            ["rm", "-rf", moved], env={"PATH": os.defpath}, stdout=quiet, stderr=quiet, start_new_session=True
        )


@contextmanager
def removed_afterwards(folder: Path, turn_id: str) -> Iterator[None]:
    command = [*reaper.isolated_python(), "-m", __name__, str(folder), turn_id]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True) as guard:
        try:
            yield
        finally:
            remove_tree(folder)
            guard.kill()


if __name__ == "__main__":
    sys.stdin.read()
    reaper.reap(sys.argv[2])  # first, since a program may write to the folder as it ends
    remove_tree(Path(sys.argv[1]))
