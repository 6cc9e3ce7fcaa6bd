"""What an agent's adapter is given, and what it must offer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from ..base.access import Access
from ..model.turn import ProgressKind, ProgressState, Usage


@dataclass(frozen=True)
class Request:
    """One call of an agent."""

    prompt: str  # goes on stdin, so it may be long and hold anyone's text
    folder: Path  # where the agent works
    instructions: str = ""  # ours alone, since it goes on the command line
    schema: dict[str, Any] | None = None
    web: bool = False
    edits: bool = False  # may change files in its folder. Only an agent that `can_edit` is asked to
    model: str | None = None
    effort: str | None = None
    work_tree: Path | None = None  # the user's own, of which `folder` may be a private checkout
    access: Access = field(default_factory=Access)

    @property
    def project(self) -> Path:
        """Where the user's settings for this repository are. A checkout's could be anyone's."""
        return self.work_tree or self.folder

    def without_checkout_path(self, answer: str) -> str:
        """Make the paths in a private checkout relative, since it is removed when the turn ends.

        >>> Request("", Path("/turn/shop"), work_tree=Path("/shop")).without_checkout_path("[a](/turn/shop/a.py:3)")
        '[a](a.py:3)'
        """
        if self.folder == self.project:
            return answer
        return answer.replace(f"file://{self.folder}/", "").replace(f"{self.folder}/", "")


class Host(Protocol):
    """The running turn, as an adapter sees it."""

    turn_id: str  # marks the agent's processes, so that they can be found and ended
    workspace: Path  # more files that the agent may read

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int:
        """Record a step of progress or, given its number, update one. Returns its number."""

    def note_error(self, text: str) -> None:
        """Keep the agent's latest complaint, which a timeout will quote."""

    def note_reading(self, worked: bool) -> None:
        """Say whether the agent could read, once a call in which it tried its tools has ended."""

    def note_first_request(self, usage: Usage) -> None:
        """Report the provider's count for a call's first request, which shows whether it read the whole prompt."""

    def add_usage(self, usage: Usage) -> None: ...

    async def write(self, name: str, content: bytes) -> Path:
        """Put a file in the workspace."""


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str  # what was found and, unless it is ok, how to mend it


class Adapter(Protocol):
    """A module with these two functions."""

    async def run(self, request: Request, host: Host) -> str:
        """The agent's final answer, whole, or an empty string. A failure is a Refusal with an error code."""

    async def check(self, folder: Path, model: str | None = None) -> list[Check]:
        """Whether a turn could run here, found without a call to a model."""
