"""Finding out which of a copy's files a command never read."""

import ctypes
import os
import struct
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_IN_OPEN, _IN_ONESHOT = 0x20, 0x80000000
_INOTIFY_EVENT = struct.Struct("iIII")  # it starts with the number of the watch
_MOST_WATCHES = 5_000  # each gives two events, and Linux queues 16,384

ListUnread = Callable[[], set[Path]]


@contextmanager
def watching(files: Collection[Path], scratch: Path) -> Iterator[ListUnread]:
    """Provide a function that lists the files which nothing has read since. One that can't be watched is left out.

    `scratch` is a folder of ours on the same disk.
    """
    if _records_reads(scratch):
        yield _by_access_time(files)
    elif sys.platform == "linux":  # the disk is mounted with `noatime`
        with _by_inotify(files) as list_unread:
            yield list_unread
    else:
        yield lambda: set()  # nothing can be watched, so no file is known to be unread


def _records_reads(folder: Path) -> bool:
    trial = folder / "trial"
    trial.write_text("Is a read of this file recorded?")
    list_unread = _by_access_time([trial])
    trial.read_text()
    return not list_unread()


def _by_access_time(files: Collection[Path]) -> ListUnread:
    for file in files:
        os.utime(file, ns=(0, file.stat().st_mtime_ns))

    def list_unread() -> set[Path]:
        unread = set()
        for file in files:
            with suppress(OSError):
                if file.lstat().st_atime_ns == 0:
                    unread.add(file)
        return unread

    return list_unread


@contextmanager
def _by_inotify(files: Collection[Path]) -> Iterator[ListUnread]:
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    with os.fdopen(descriptor, "rb", buffering=0) as events:
        mask = ctypes.c_uint32(_IN_OPEN | _IN_ONESHOT)
        watches = {libc.inotify_add_watch(descriptor, bytes(file), mask): file for file in list(files)[:_MOST_WATCHES]}
        watches.pop(-1, None)  # the user has run out of watches

        def list_unread() -> set[Path]:
            for watch, *_ in _INOTIFY_EVENT.iter_unpack(events.read() or b""):
                watches.pop(watch, None)
            return set(watches.values())

        yield list_unread
