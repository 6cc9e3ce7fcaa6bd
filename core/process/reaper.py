"""Ending every process that a supervised program started, even one that has detached.

Run as a script, this file is a watchdog process. It reads the programs' pids from stdin, and ends them
when stdin closes. That happens however the worker ends, even by SIGKILL.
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

MARKER = "NEGOTIATOR_AGENT_RUN"  # the variable by which we recognise a program's descendants
_GRACE_SECONDS = 2


def isolated_python() -> list[str]:
    """Return the command that starts Python so that no reviewed file can shadow one of our modules."""
    in_user_site = site.ENABLE_USER_SITE and __file__.startswith(site.getusersitepackages())
    return [sys.executable, "-EP" if in_user_site else "-I"]


def reap(marker: str, sessions: Collection[int] = ()) -> None:
    """End the processes that have this marker or are in these Unix sessions.

    This never raises, since a failed clean-up must not cost the user an answer.
    """
    try:
        _end_all(marker, sessions)
    except Exception:
        for leader in sessions:  # all that can be reached without psutil
            with suppress(OSError):
                os.killpg(leader, signal.SIGKILL)


def _end_all(marker: str, sessions: Collection[int]) -> None:
    """Terminate each process, kill any that outlasts the grace period, and keep looking for new ones."""
    import psutil

    targets: set[psutil.Process] = set()
    start = time.monotonic()
    while (waited := time.monotonic() - start) < 3 * _GRACE_SECONDS:
        new_targets = _find_processes(marker, sessions) - targets
        targets |= new_targets
        any_alive = False
        for process in targets:
            with suppress(Exception):
                if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
                    continue
                any_alive = True
                if waited > _GRACE_SECONDS:
                    process.kill()
                elif process in new_targets:
                    process.terminate()
        if not any_alive:
            return
        time.sleep(0.03)


def _find_processes(marker: str, sessions: Collection[int]) -> set["psutil.Process"]:
    import psutil

    processes = set()
    for process in psutil.process_iter():
        # A process may leave its session or clear its environment, so either sign is enough.
        with suppress(Exception):  # psutil raises more than it documents, such as SystemError on macOS
            if os.getsid(process.pid) in sessions or process.environ().get(MARKER, "").startswith(marker):
                processes.add(process)
                processes.update(process.children(recursive=True))
    return processes


if __name__ == "__main__":
    import psutil  # loaded while the program still runs, so that reaping can start at once

    reap(sys.argv[1], [int(line) for line in sys.stdin])
    os._exit(0)
