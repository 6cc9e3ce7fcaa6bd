"""Starting, following and stopping turns, from any process."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ..base import agent_table, clock, paths
from ..process import reaper
from ..process.temporary import remove_tree
from ..records.turn import Progress, Turn, TurnError
from ..store import db, turns
from .workers import alive, assign, log_file

POLL_SECONDS = 0.03
_STOP_SECONDS = 10


def workspace(turn_id: str) -> Path:
    """The folder for the files that a turn hands to its agent."""
    return paths.home() / "turns" / turn_id


def checkout_folder(turn_id: str) -> Path:
    """Return the folder in which a turn writes the private checkout that its agent reads."""
    return workspace(turn_id).with_name(f"{turn_id}.checkout")


def proof_folder(turn_id: str) -> Path:
    """Where a turn makes the copies that claims are run in."""
    return workspace(turn_id).with_name(f"{turn_id}.proof")


def launch(store: db.Db, turn: Turn) -> Turn:
    """Start a turn. Call it in a write transaction: the worker waits for that, and leaves if it fails."""
    agent = agent_table.find(turn.agent)
    turn.pid = assign(turn.id, agent.worker if agent else agent_table.WORKER)
    turns.save(store, turn)
    return turn


def end(
    store: db.Db,
    turn_id: str,
    state: Literal["succeeded", "failed", "cancelled"],
    error: TurnError | None = None,
) -> bool:
    """Record a turn's end. False if it had ended already."""
    turn = turns.load(store, turn_id)
    if turn.running:
        for run in turn.readings:
            if run.state in ("waiting", "running"):
                run.state = "stopped"
        ending = {"state": state, "error": error, "pid": None, "proving": False, "ended_at": clock.now()}
        turns.save(store, turn.model_copy(update=ending))
    return turn.running


def clean_up(turn_id: str) -> None:
    """The log goes last, so that it tells whether this was finished."""
    folder = workspace(turn_id)
    # Beside the workspace lie the checkout, and folders that an adapter keeps from its model.
    for path in (folder, *folder.parent.glob(f"{turn_id}.*/")):
        remove_tree(path)
    with suppress(OSError):
        log_file(turn_id).unlink()


def notice_if_lost(turn: Turn) -> Turn:
    """The turn, marked as failed if its worker has died. What a dead worker left is removed."""
    if not turn.running and log_file(turn.id).exists() and not alive(turn.id):  # it died after its turn had ended
        clean_up(turn.id)
    if not turn.running or alive(turn.id):
        return turn
    message = "The worker ended without an answer: it was killed, or the machine restarted. Run the turn again."
    log = log_file(turn.id)
    if log.exists() and (logged := log.read_text(errors="replace").strip()):
        message += f" Its last words: {logged.splitlines()[-1]}"
    with db.writing() as store:
        lost = end(store, turn.id, "failed", TurnError(code="worker_lost", message=message))
        turn = turns.load(store, turn.id)
    if lost:
        reaper.reap(turn.id)
        clean_up(turn.id)
    return turn


def get(turn_id: str) -> Turn:
    with db.reading() as store:
        turn = turns.load(store, turn_id)
    return notice_if_lost(turn)


def progress(turn_id: str, after: int = 0) -> list[Progress]:
    with db.reading() as store:
        return turns.progress(store, turn_id, after)


def poll(turn_id: str) -> Iterator[list[Progress]]:
    """The steps that are new at each look, often none, until the turn's worker has gone."""
    last_seen = 0
    while True:
        was_alive = alive(turn_id)  # asked first, so that its last steps are not missed
        steps = progress(turn_id, last_seen)
        yield steps
        if not was_alive:
            return
        if steps:
            last_seen = steps[-1].number
        time.sleep(POLL_SECONDS)


def follow(turn_id: str) -> Iterator[Progress]:
    """Each step of a turn, from its first, until its worker has gone."""
    for steps in poll(turn_id):
        yield from steps


def cancel(turn_id: str) -> Turn:
    with db.writing() as store:
        cancelled = end(store, turn_id, "cancelled")
    if cancelled:
        await_exit(turn_id)
    return get(turn_id)


def await_exit(turn_id: str) -> None:
    """Return once nothing is left of a turn that the store no longer shows as running."""
    deadline = time.monotonic() + _STOP_SECONDS
    while alive(turn_id) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    reaper.reap(turn_id)
    clean_up(turn_id)
