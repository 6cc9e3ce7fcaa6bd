"""Ends every process that a supervised program started, wherever it went.

Run as a script, it is a guard: it reads the programs' pids from stdin, and reaps when stdin closes. That happens
however the worker ends, SIGKILL included.
"""

import os
import signal
import site
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

MARKER = "NEGOTIATOR_AGENT_RUN"
_GRACE_SECONDS = 2


def isolated_python() -> list[str]:
    """This Python, in a mode where no file of the reviewed repository can pass for one of our modules."""
    in_user_site = site.ENABLE_USER_SITE and __file__.startswith(site.getusersitepackages())
    return [sys.executable, "-EP" if in_user_site else "-I"]


def _find(marker: str, sessions: Collection[int]) -> set["psutil.Process"]:
    import psutil

    processes = set()
    for process in psutil.process_iter():
        # A process may leave its session or clear its environment, so either sign is enough.
        with suppress(Exception):  # psutil raises more than it documents, such as SystemError on macOS
            if os.getsid(process.pid) in sessions or process.environ().get(MARKER, "").startswith(marker):
                processes.add(process)
                processes.update(process.children(recursive=True))
    return processes


def reap(marker: str, sessions: Collection[int] = ()) -> None:
    """It never raises, since clean-up must not cost an answer."""
    try:
        _end_all(marker, sessions)
    except Exception:
        for leader in sessions:  # all that can be reached without psutil
            with suppress(OSError):
                os.killpg(leader, signal.SIGKILL)


def _end_all(marker: str, sessions: Collection[int]) -> None:
    """Ask each process to end, kill those that outlast the grace, and look again for any that they started."""
    import psutil

    doomed: set[psutil.Process] = set()
    start = time.monotonic()
    while (waited := time.monotonic() - start) < 3 * _GRACE_SECONDS:
        fresh = _find(marker, sessions) - doomed
        doomed |= fresh
        living = False
        for process in doomed:
            with suppress(Exception):
                if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
                    continue
                living = True
                if waited > _GRACE_SECONDS:
                    process.kill()
                elif process in fresh:
                    process.terminate()
        if not living:
            return
        time.sleep(0.03)


if __name__ == "__main__":
    import psutil  # while the program still works, so that reaping starts at once

    reap(sys.argv[1], [int(line) for line in sys.stdin])
    os._exit(0)
