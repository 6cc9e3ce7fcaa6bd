"""Stopping a command that would exhaust the machine's memory, processes or disk.

We measure from outside, since the kernel's own limits count each process alone, break Java and the sanitizers, and
don't apply to root. This way we also know why a run ended.
"""

import asyncio
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from ..process.supervisor import Supervisor

MOST_PROCESSES = 1_024
MOST_MEMORY_BYTES = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2
_POLL_SECONDS = 0.25


async def stop_if_excessive(supervisor: Supervisor, disk: Path, memory_folders: Sequence[Path]) -> str:
    """Watch the processes of a supervisor. If they take too much, kill them all, and say what they took.

    `memory_folders` are the folders inside the sandbox whose files are kept in memory.
    """
    least_free_bytes = shutil.disk_usage(disk).free // 2
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        with suppress(psutil.Error):
            launchers = [psutil.Process(transport.get_pid()) for transport in supervisor.transports]
            processes = [process for launcher in launchers for process in launcher.children(recursive=True)]
            if len(processes) > MOST_PROCESSES:
                excess = f"more than {MOST_PROCESSES:,} processes"
            elif shutil.disk_usage(disk).free < least_free_bytes:
                excess = "half of the free disk space"
            elif await asyncio.to_thread(_takes_too_much_memory, processes, memory_folders):
                excess = f"more than {MOST_MEMORY_BYTES / 2**30:.1f} GB of memory, which is half of this machine's"
            else:
                continue
            for process in processes:
                with suppress(psutil.Error):
                    process.kill()
            return excess


def _takes_too_much_memory(processes: Sequence[psutil.Process], memory_folders: Sequence[Path]) -> bool:
    room = MOST_MEMORY_BYTES - (_bytes_in(memory_folders, processes[0]) if processes else 0)
    resident = 0
    for process in processes:
        with suppress(psutil.Error):
            resident += process.memory_info().rss
    if resident <= room:
        return False
    # That sum counts shared pages once for each process. The exact figure is much slower to get.
    exact = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            exact += getattr(memory, "pss", memory.uss)
    return exact > room


def _bytes_in(folders: Sequence[Path], process: psutil.Process) -> int:
    """Add up the space that is used in folders as a process sees them, but only in those that are its own."""
    used = {}
    for folder in folders:
        inside = Path(f"/proc/{process.pid}/root{folder}")
        with suppress(OSError):
            if (device := inside.stat().st_dev) != folder.stat().st_dev:  # else the sandbox is still being set up
                used[device] = shutil.disk_usage(inside).used
    return sum(used.values())
