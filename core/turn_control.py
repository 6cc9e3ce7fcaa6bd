"""Starting, following and stopping turns, from any process.

Each turn runs in a detached worker (see `process/workers.py`). There is no daemon: other processes
follow a turn by polling the store, and stop it by marking it as ended there.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from .base import agent_table, clock
from .model.turn import Progress, Turn, TurnError
from .process import reaper
from .process.temporary import remove_tree
from .process.workers import alive, assign, log_file
from .store import turns
from .store.database import Connection, Store

POLL_SECONDS = 0.03
_STOP_SECONDS = 10


def launch(db: Connection, turn: Turn) -> Turn:
    """Start a turn in a worker, which waits for this transaction and exits if it is rolled back."""
    agent = agent_table.find(turn.agent) or agent_table.offered()[0]  # `prove` has no agent
    turn.pid = assign(db.store, turn.id, agent.worker)
    turns.save(db, turn)
    return turn


def get(store: Store, turn_id: str) -> Turn:
    with store.reading() as db:
        turn = turns.load(db, turn_id)
    return fail_if_worker_died(store, turn)


def fail_if_worker_died(store: Store, turn: Turn) -> Turn:
    """Return the turn, marked as failed if its worker has died. Remove a dead worker's files."""
    if alive(store, turn.id):
        return turn
    log = log_file(store, turn.id)
    if not turn.running:
        if log.exists():  # the worker died after its turn had ended
            clean_up(store, turn.id)
        return turn
    message = (
        "The worker ended without an answer: it was killed, the machine restarted, or "
        "review-negotiator was upgraded while it ran. Run the turn again."
    )
    if log.exists() and (logged := log.read_text(errors="replace").strip()):
        message += f" Its last words: {logged.splitlines()[-1]}"
    with store.writing() as db:
        lost = end(db, turn.id, "failed", TurnError(code="worker_lost", message=message))
        turn = turns.load(db, turn.id)
    if lost:
        from . import notifications  # it loads the settings, which the dashboard starts without

        notifications.send(store, turn.id)
        reaper.reap(turn.id)
        clean_up(store, turn.id)
    return turn


def progress(store: Store, turn_id: str, after: int = 0) -> list[Progress]:
    with store.reading() as db:
        return turns.progress(db, turn_id, after)


def poll(store: Store, turn_id: str) -> Iterator[list[Progress]]:
    """Yield the new steps at each poll, often none, until the turn's worker has exited."""
    last_seen = 0
    while True:
        was_alive = alive(store, turn_id)  # checked first, so that the worker's last steps are not missed
        steps = progress(store, turn_id, last_seen)
        yield steps
        if not was_alive:
            return
        if steps:
            last_seen = steps[-1].number
        time.sleep(POLL_SECONDS)


def follow(store: Store, turn_id: str) -> Iterator[Progress]:
    """Yield every step of a turn, from the first, until its worker has exited."""
    for steps in poll(store, turn_id):
        yield from steps


def cancel(store: Store, turn_id: str) -> Turn:
    with store.writing() as db:
        cancelled = end(db, turn_id, "cancelled")
    if cancelled:
        await_exit(store, turn_id)
    return get(store, turn_id)


def end(
    db: Connection,
    turn_id: str,
    state: Literal["succeeded", "failed", "cancelled"],
    error: TurnError | None = None,
) -> bool:
    """Record that a turn has ended. Return False if it had already ended."""
    turn = turns.load(db, turn_id)
    if turn.running:
        for reading in turn.readings:
            if reading.state in ("waiting", "running"):
                reading.state = "stopped"
        ending = {"state": state, "error": error, "pid": None, "proving": False, "ended_at": clock.now()}
        turns.save(db, turn.model_copy(update=ending))
    return turn.running


def await_exit(store: Store, turn_id: str) -> None:
    """Wait for the worker of an ended turn to exit, then remove its processes and files."""
    deadline = time.monotonic() + _STOP_SECONDS
    while alive(store, turn_id) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    reaper.reap(turn_id)
    clean_up(store, turn_id)


def clean_up(store: Store, turn_id: str) -> None:
    """Remove a turn's files. The log goes last, so a remaining log means an unfinished clean-up."""
    folder = store.folder / "turns" / turn_id
    # Next to the workspace are the checkout, and folders that we hide from the agent's model.
    for path in (folder, *folder.parent.glob(f"{turn_id}.*/")):
        remove_tree(path)
    with suppress(OSError):
        log_file(store, turn_id).unlink()


def checkout_folder(store: Store, turn_id: str) -> Path:
    """Return the folder in which a turn writes the private checkout that its agent reads."""
    return store.folder / "turns" / f"{turn_id}.checkout"


def proof_folder(store: Store, turn_id: str) -> Path:
    """Return the folder for the copies of the work in which tests and scripts run."""
    return store.folder / "turns" / f"{turn_id}.proof"
