"""One agent's calls within a turn. A turn of several readings has one of these for each."""

from dataclasses import replace
from pathlib import Path

from ..agents.protocol import Request
from ..base import limits
from ..errors import Refusal
from ..model.turn import ProgressKind, ProgressState, Usage
from . import cut_prompts
from .context import TurnContext


class Caller:
    """It is the `Host` that an agent reports to. `reading` is an index into the turn's readings."""

    def __init__(self, context: TurnContext, reading: int | None = None) -> None:
        turn = context.turn
        self._context, self._reading = context, reading
        self.turn_id, self.workspace = turn.id, context.workspace
        self.agent, self.model, self._label = turn.agent, turn.model, ""
        if reading is not None:
            self.agent, self.model = turn.readings[reading].agent, turn.readings[reading].model
            self._label = turn.label(turn.readings[reading])
        self.last_error = ""
        self.could_not_read = False  # a call that tries no tool leaves it as it was, so only a read can clear it
        self.unusable_answer = ""  # the one that was asked for again
        self._first_request = Usage()  # of the latest call

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int:
        if kind in ("retry", "warning"):
            self.note_error(text)
        return self._context.step(kind, f"[{self._label}] {text}" if self._label else text, state, number)

    def note_error(self, text: str) -> None:
        self.last_error = self._context.last_error = text

    def note_tool_use(self, worked: bool) -> None:
        self.could_not_read = not worked

    def note_first_request(self, usage: Usage) -> None:
        self._first_request = usage

    def add_usage(self, usage: Usage) -> None:
        with self._context.updating() as (_, turn):
            turn.usage += usage
            if self._reading is not None:
                turn.readings[self._reading].usage += usage

    async def write(self, name: str, content: bytes) -> Path:
        return await self._context.write(name, content)

    async def ask(self, request: Request) -> str:
        """One fresh call of the agent, with its model and effort. Its last message, or an empty string."""
        if len(request.prompt) > limits.PROMPT_CHARS:
            raise Refusal(
                "too_large",
                f"The prompt has {len(request.prompt):,} characters, and the limit is {limits.PROMPT_CHARS:,}. "
                "Start again with a shorter plan or shorter messages.",
            )
        request = replace(request, model=self.model, effort=self._context.turn.effort)
        self._first_request = Usage()
        answer = await self._context.agents[self.agent].run(request, self)
        cut_prompts.require_whole(self.agent, request, self._first_request)
        return request.without_checkout_path(answer)
