"""What a job gets from the worker: its agent, a place to report progress, and a way to finish."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from .. import agents, limits, paths
from ..agents.seam import Request
from ..errors import Refusal
from ..model import Usage
from ..store import db, turns
from . import control, material
from .record import Progress, ProgressKind, ProgressState, Turn


class Overtaken(Exception):
    """The turn was cancelled, or its session closed, so its result must not be posted."""


class Run:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.workspace = paths.folder("turns", turn.id)
        self.last_trouble = ""
        self.successor: Turn | None = None  # starts as this turn ends, so that a cancel always finds one
        self._numbers = count(1)

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int:
        """Record a step or, given its number, update one."""
        if kind in ("retry", "warning"):
            self.trouble(text)
        step = Progress(number or next(self._numbers), kind, text.encode(errors="replace").decode(), state)
        with self.recording() as (store, _):
            turns.save_progress(store, self.turn.id, step)
        return step.number

    def trouble(self, text: str) -> None:
        self.last_trouble = text

    def spent(self, usage: Usage) -> None:
        with self.recording() as (store, turn):
            turn.usage += usage
            turns.save(store, turn)

    async def write(self, name: str, content: bytes) -> Path:
        """Put a file where the agent can read it."""
        return await material.write(self.workspace / name, content)

    async def ask(self, request: Request) -> str:
        """One fresh call of the turn's agent. Its last message, or an empty string."""
        if len(request.prompt) > limits.PROMPT_CHARS:
            raise Refusal(
                "too_large",
                f"The prompt has {len(request.prompt):,} characters, and the limit is {limits.PROMPT_CHARS:,}. "
                "Start again with a shorter plan or shorter messages.",
            )
        return await agents.get(self.turn.agent).run(request, self)

    @contextmanager
    def recording(self) -> Iterator[tuple[db.Db, Turn]]:
        """A transaction, with the stored turn, that happens only if the turn is still running."""
        with db.writing() as store:
            turn = turns.load(store, self.turn.id)
            if not turn.running:
                raise Overtaken
            yield store, turn

    @contextmanager
    def finishing(self) -> Iterator[tuple[db.Db, Turn]]:
        """The transaction in which a job posts its result, and with which the turn succeeds."""
        with self.recording() as (store, turn):
            yield store, turn
            turns.save(store, turn)
            control.end(store, turn.id, "succeeded")
            if self.successor:
                control.launch(store, self.successor)
