"""A folder that is removed however this process ends, SIGKILL included."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .reaper import isolated_python

_GUARD = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def removed_afterwards(folder: Path) -> Iterator[None]:
    """A guard waits for its stdin to close, which a kill does too."""
    command = [*isolated_python(), "-S", "-c", _GUARD, str(folder)]
    try:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True):
            yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # in case the guard was killed
