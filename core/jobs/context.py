"""What a job gets from the worker: its turn in the store, and folders for its agent."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from pathlib import Path

from .. import turn_control
from ..agents import registry
from ..agents.protocol import Agent
from ..base import agent_table, paths
from ..model.session import Session
from ..model.turn import Progress, ProgressKind, ProgressState, Turn
from ..process.temporary import discard_if_large, removed_afterwards
from ..prompts.sections import Attachments
from ..sandboxes import probe
from ..sandboxes.sandbox import Sandbox, Workspace
from ..store import sessions, turns
from ..store.database import Connection, Store
from ..usecases import briefing


class TurnEnded(Exception):
    """The turn has ended, perhaps by being cancelled, so nothing more may be stored for it."""


class TurnContext:
    def __init__(self, store: Store, turn: Turn, agents: Mapping[str, Agent], sandbox: Sandbox | None = None) -> None:
        self.store = store
        self.turn = turn  # as it was when the worker started
        self.agents = agents
        self._sandbox = sandbox  # only the demo brings its own
        self.workspace = store.private_folder("turns", turn.id)
        self.last_error = ""  # the latest error from any agent, which a timeout quotes
        self._step_numbers = count(1)
        self._written: dict[str, bytes] = {}
        self._write_lock = asyncio.Lock()

    async def choose_sandbox(self, workspace: Workspace) -> Sandbox:
        return self._sandbox or await probe.choose(workspace)

    def load_session(self, session_id: str) -> Session:
        with self.store.reading() as db:
            return sessions.load(db, session_id)

    @contextmanager
    def while_running(self) -> Iterator[tuple[Connection, Turn]]:
        """Open a write transaction with the turn as it is stored now, or raise `TurnEnded`."""
        with self.store.writing() as db:
            turn = turns.load(db, self.turn.id)
            if not turn.running:
                raise TurnEnded
            yield db, turn

    @contextmanager
    def updating(self) -> Iterator[tuple[Connection, Turn]]:
        """Open a transaction like `while_running`, and save the block's changes to the turn."""
        with self.while_running() as (db, turn):
            yield db, turn
            turns.save(db, turn)

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int:
        """Record a progress step, or update the step with this number. Return its number."""
        step = Progress(number or next(self._step_numbers), kind, storable(text), state)
        with self.while_running() as (db, _):
            turns.save_progress(db, self.turn.id, step)
        return step.number

    def succeed(self, db: Connection, next_turn: Turn | None = None) -> None:
        """End the turn. Call this in the transaction that stores the job's result.

        The next turn starts in the same transaction, so that `cancel` always finds a turn to stop.
        """
        turn_control.end(db, self.turn.id, "succeeded")
        if next_turn:
            turn_control.launch(db, next_turn)

    async def write(self, name: str, content: bytes) -> Path:
        """Write a file in the workspace only if it has changed, since another agent may be reading it."""
        async with self._write_lock:
            if self._written.get(name) != content:
                await paths.write_state_file(self.workspace / name, content)
                self._written[name] = content
        return self.workspace / name

    @contextmanager
    def checkout_folder(self) -> Iterator[Path]:
        """Yield the path for a private checkout, and remove the checkout afterwards."""
        folder = turn_control.checkout_folder(self.store, self.turn.id)
        with removed_afterwards(folder, self.turn.id):
            yield folder
            discard_if_large(folder, paths.folder("scratch"))  # so that the verdict need not wait for the disk

    @asynccontextmanager
    async def reviewer_attachments(self, session: Session) -> AsyncIterator[Attachments]:
        """Write what a reviewer may read: a private checkout, and the round's files."""
        agents = list(dict.fromkeys([*agent_table.agent_names(session.reviewers), self.turn.agent]))
        denied = await asyncio.to_thread(registry.denied_files, agents, Path(session.repo_root))
        await asyncio.to_thread(briefing.require_nothing_denied, self.store, session, denied)
        with self.checkout_folder() as folder:
            yield await briefing.attach_with_checkout(self.store, session, folder, self.workspace, denied)


def storable(text: str) -> str:
    """Replace lone surrogates, which an agent's JSON can hold but UTF-8 can't."""
    return text.encode(errors="replace").decode()
