"""Starting worker processes, and telling whether they are alive.

A worker holds a lock on its log file for as long as it lives. We check that lock, because a pid
may be reused. For the same reason a worker is stopped through the store, never by a signal.

The command line starts a spare worker before its own imports, so this module must import quickly.
"""

import atexit
import fcntl
import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from ..base import paths
from ..base.agent_table import WORKER
from ..errors import Refusal
from ..git.location import environment_outside_hooks
from ..store.database import Store
from . import reaper, without_github_tokens

_Started = tuple["subprocess.Popen[bytes]", Path]  # a worker, and its log
_spares: list[_Started] = []


def assign(store: Store, turn_id: str, module: str) -> int:
    """Give a turn to the spare worker or to a new one, and return the worker's pid."""
    try:
        worker, log = _spares.pop() if _spares and module == WORKER else _start(store, module)
        log.rename(log_file(store, turn_id))
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    assert worker.stdin is not None
    with suppress(BrokenPipeError), worker.stdin as pipe:  # a dead worker shows as `worker_lost`
        pipe.write(turn_id.encode())
    threading.Thread(target=worker.wait, daemon=True).start()  # so that the worker does not linger as a zombie
    return worker.pid


def start_spare(store: Store) -> None:
    """Start a worker early, so that its imports overlap the command's. If unused, it is killed at exit."""
    with suppress(OSError, Refusal):  # `assign` will hit the same error, and report it
        _spares.append(_start(store, WORKER))
        atexit.register(_end_spares)


def _end_spares() -> None:
    for worker, log in _spares:
        worker.kill()
        worker.wait()
        log.unlink(missing_ok=True)


def _start(store: Store, module: str) -> _Started:
    path = store.private_folder("turns") / f"spare-{os.urandom(6).hex()}.log"
    environment = without_github_tokens(environment_outside_hooks()) | {
        "NEGOTIATOR_HOME": str(store.folder),
        "NEGOTIATOR_CONFIG": str(paths.config_file()),
    }
    environment.pop(reaper.MARKER, None)
    command = [*reaper.isolated_python(), "-m", module, str(path)]
    with path.open("w") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, cwd="/", env=environment, start_new_session=True
        )
    return worker, path


def alive(store: Store, turn_id: str) -> bool:
    try:
        with log_file(store, turn_id).open() as log:
            fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def log_file(store: Store, turn_id: str) -> Path:
    return store.folder / "turns" / f"{turn_id}.log"
