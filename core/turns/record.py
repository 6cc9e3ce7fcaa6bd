"""What is stored about a turn. Nothing here assumes a role, or a session."""

import secrets
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from pydantic import Field

from ..model import Model, Usage

ProgressKind = Literal["note", "thought", "command", "retry", "warning"]
ProgressState = Literal["running", "done", "failed"]


def now() -> datetime:
    return datetime.now(UTC)


class TurnError(Model):
    code: str
    message: str
    raw_answer: str | None = None


class Turn(Model):
    id: str = Field(default_factory=lambda: secrets.token_hex(6))
    role: str  # names the job that the worker runs
    session_id: str | None = None
    round: int | None = None
    folder: str  # where the agent works
    agent: str
    model: str | None = None
    effort: str | None = None
    timeout: float
    auto: bool = False  # when it succeeds, it starts the other side's turn
    task: dict[str, Any] = {}  # what a job needs beyond its session
    result: dict[str, Any] = {}  # what it made, where that is not a message
    state: Literal["running", "succeeded", "failed", "cancelled"] = "running"
    pid: int | None = None
    error: TurnError | None = None
    usage: Usage = Usage()
    started_at: datetime = Field(default_factory=now)
    ended_at: datetime | None = None

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def ending(self) -> str:
        """In words, for a turn that failed or was cancelled."""
        how = f"failed ({self.error.code})" if self.error else "was cancelled"
        cost = "This is no verdict, and cost no round." if self.session_id else "No plan was written or replaced."
        return f"The turn {how}. {cost}"

    @property
    def seconds(self) -> float:
        return ((self.ended_at or now()) - self.started_at).total_seconds()


class Progress(NamedTuple):
    number: int
    kind: ProgressKind
    text: str
    state: ProgressState = "done"

    @property
    def summary(self) -> str:
        """On one line, and without the bold marks that head a model's thoughts."""
        return " ".join(
            (self.text.replace("**\n", ": ").replace("**", "") if self.kind == "thought" else self.text).split()
        )
