"""What a job gets from the worker: its agent, a place to report progress, and a way to finish."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from ..agents.adapter import Adapter, Request
from ..base import limits, paths
from ..errors import Refusal
from ..records.turn import Progress, ProgressKind, ProgressState, Turn, Usage
from ..service import briefing
from ..store import db, turns
from ..turns import control


class TurnEnded(Exception):
    """The turn was cancelled, or its session closed, so its result must not be posted."""


class TurnContext:
    """It is also the `Host` that adapters see."""

    def __init__(self, turn: Turn, adapters: Mapping[str, Adapter]) -> None:
        self.turn, self.turn_id = turn, turn.id
        self.workspace = paths.folder("turns", turn.id)
        self.last_error = ""
        self.could_not_read = False  # by the latest call of the agent that tried its tools
        self.unusable_answer = ""  # the one that was asked for again
        self.next_turn: Turn | None = None  # starts in the transaction that ends this one, so a cancel always finds one
        self._adapters = adapters
        self._step_numbers = count(1)
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        """How long the job has run, whatever has happened to the clock."""
        return time.monotonic() - self._started

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int:
        if kind in ("retry", "warning"):
            self.note_error(text)
        step = Progress(number or next(self._step_numbers), kind, storable(text), state)
        with self._while_running() as (store, _):
            turns.save_progress(store, self.turn.id, step)
        return step.number

    def note_error(self, text: str) -> None:
        self.last_error = text

    def note_reading(self, worked: bool) -> None:
        self.could_not_read = not worked

    def add_usage(self, usage: Usage) -> None:
        with self._while_running() as (store, turn):
            turn.usage += usage
            turns.save(store, turn)

    async def write(self, name: str, content: bytes) -> Path:
        return await briefing.write(self.workspace / name, content)

    async def ask(self, request: Request) -> str:
        """One fresh call of the turn's agent, with its model and effort. Its last message, or an empty string."""
        if len(request.prompt) > limits.PROMPT_CHARS:
            raise Refusal(
                "too_large",
                f"The prompt has {len(request.prompt):,} characters, and the limit is {limits.PROMPT_CHARS:,}. "
                "Start again with a shorter plan or shorter messages.",
            )
        request = replace(request, model=self.turn.model, effort=self.turn.effort)
        return await self._adapters[self.turn.agent].run(request, self)

    @contextmanager
    def finishing(self) -> Iterator[tuple[db.Db, Turn]]:
        """The transaction in which a job posts its result, and with which the turn succeeds."""
        with self._while_running() as (store, turn):
            yield store, turn
            turns.save(store, turn)
            control.end(store, turn.id, "succeeded")
            if self.next_turn:
                control.launch(store, self.next_turn)

    @contextmanager
    def _while_running(self) -> Iterator[tuple[db.Db, Turn]]:
        """A transaction, with the turn as it is stored now, that happens only if nobody has ended the turn."""
        with db.writing() as store:
            turn = turns.load(store, self.turn.id)
            if not turn.running:
                raise TurnEnded
            yield store, turn


def storable(text: str) -> str:
    """Without the lone surrogates that an agent's JSON may hold, which UTF-8 can't."""
    return text.encode(errors="replace").decode()
