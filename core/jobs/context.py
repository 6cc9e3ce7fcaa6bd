"""What a job gets from the worker: a workspace, a place to report progress, and a way to finish."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ..agents.protocol import Agent
from ..base.paths import write_state_file
from ..model.turn import Progress, ProgressKind, ProgressState, Turn
from ..store import turns
from ..store.database import Connection, Store
from ..turns import control


class TurnEnded(Exception):
    """The turn was cancelled, or its session closed, so its result must not be posted."""


class TurnContext:
    def __init__(self, store: Store, turn: Turn, agents: Mapping[str, Agent]) -> None:
        self.store = store
        self.turn, self.agents = turn, agents
        self.workspace = store.private_folder("turns", turn.id)
        self.last_error = ""  # an agent's, which a timeout quotes
        self._step_numbers = count(1)
        self._written: dict[str, bytes] = {}
        self._writing = asyncio.Lock()

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int:
        step = Progress(number or next(self._step_numbers), kind, storable(text), state)
        with self.while_running() as (db, _):
            turns.save_progress(db, self.turn.id, step)
        return step.number

    async def write(self, name: str, content: bytes) -> Path:
        """The same file is written once, since another reading's agent may be reading it."""
        async with self._writing:
            if self._written.get(name) != content:
                await write_state_file(self.workspace / name, content)
                self._written[name] = content
        return self.workspace / name

    @contextmanager
    def updating(self) -> Iterator[tuple[Connection, Turn]]:
        """A transaction that also stores what the block does to the turn."""
        with self.while_running() as (db, turn):
            yield db, turn
            turns.save(db, turn)

    def succeed(self, db: Connection, next_turn: Turn | None = None) -> None:
        """Call it in the transaction that posts the job's result. The next turn starts there, so a cancel finds one."""
        control.end(db, self.turn.id, "succeeded")
        if next_turn:
            control.launch(db, next_turn)

    @contextmanager
    def while_running(self) -> Iterator[tuple[Connection, Turn]]:
        """A transaction, with the turn as it is stored now, that happens only if nobody has ended the turn."""
        with self.store.writing() as db:
            turn = turns.load(db, self.turn.id)
            if not turn.running:
                raise TurnEnded
            yield db, turn


def storable(text: str) -> str:
    """Without the lone surrogates that an agent's JSON may hold, which UTF-8 can't."""
    return text.encode(errors="replace").decode()
