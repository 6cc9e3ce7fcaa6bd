"""What an agent adapter is given, and what it must offer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from ..model import Usage
from ..turns.record import ProgressKind, ProgressState, Turn


@dataclass(frozen=True)
class Request:
    prompt: str  # goes on stdin, so it may be long and hold anyone's text
    instructions: str = ""  # ours alone: it goes on the command line
    schema: dict[str, Any] | None = None
    web: bool = False
    edits: bool = False  # may change files in the turn's folder


class Host(Protocol):
    """The running turn, as an adapter sees it."""

    turn: Turn  # its folder, model and effort
    workspace: Path  # more files that the agent may read

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int: ...
    def trouble(self, text: str) -> None: ...
    def spent(self, usage: Usage) -> None: ...
    async def write(self, name: str, content: bytes) -> Path: ...


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str  # what was found and, unless it is ok, how to mend it


class Agent(Protocol):
    """An adapter is a module with these two functions."""

    async def run(self, request: Request, host: Host) -> str:
        """The agent's last message, or an empty string. A failure is a Refusal with an error code."""

    async def check(self, folder: Path) -> list[Check]:
        """Whether a turn could run here, found without a call to a model."""
