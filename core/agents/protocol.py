"""The interface that every agent implements, and the types that cross it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from ..base.paths import Access
from ..model.turn import ProgressKind, ProgressState, Usage
from .config_files import Locate


class Agent(Protocol):
    """The driver for one agent program. Each implementation is a module with these functions."""

    async def run(self, request: "Request", host: "Host") -> str:
        """Call the agent once, and return its whole final answer, or "" if it gave none.

        A failure raises a `Refusal` with an error code.
        """

    async def check(self, folder: Path, model: str | None = None) -> list["Check"]:
        """Check whether a turn could run in this folder, without calling a model."""

    def denied_files(self, root: Path, locate: Locate) -> list[str]:
        """Return the files that the agent's own settings hide from it, as .gitignore lines."""

    def login_files(self) -> dict[str, object]:
        """Return the parsed content of each file that may hold its keys, by display name."""

    def default_effort(self) -> str | None:
        """Return the effort of a turn that does not ask for one, or None if that is unknown."""


@dataclass(frozen=True)
class Request:
    """The input for one call of an agent."""

    prompt: str  # goes on stdin, so it may be long and hold untrusted text
    folder: Path  # where the agent works
    instructions: str = ""  # only our own text, since it goes on the command line
    schema: dict[str, Any] | None = None
    web: bool = False
    edits: bool = False  # whether it may change files in `folder`; needs `AgentInfo.can_edit`
    model: str | None = None
    effort: str | None = None
    work_tree: Path | None = None  # the user's work tree, when `folder` is a private checkout
    access: Access = field(default_factory=Access)

    @property
    def project(self) -> Path:
        """Return the folder to read project settings from. A checkout's settings are not trusted."""
        return self.work_tree or self.folder

    def without_checkout_path(self, answer: str) -> str:
        """Make paths into the private checkout relative, since it is deleted after the turn.

        >>> request = Request("", Path("/turn/shop"), work_tree=Path("/shop"))
        >>> request.without_checkout_path("[a](/turn/shop/a.py:3)")
        '[a](a.py:3)'
        """
        if self.folder == self.project:
            return answer
        return answer.replace(f"file://{self.folder}/", "").replace(f"{self.folder}/", "")


class Host(Protocol):
    """The running turn, to which an agent reports its progress."""

    turn_id: str  # marks the agent's processes, so that they can be found and ended
    workspace: Path  # a folder of extra files that the agent may read, such as the patch

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int:
        """Record a progress step, or update the step with this number. Return its number."""

    def note_error(self, text: str) -> None:
        """Keep the agent's latest error message, which a timeout will quote."""

    def note_tool_use(self, worked: bool) -> None:
        """Report whether any tool call worked. Call this only if the agent tried its tools."""

    def note_first_request(self, usage: Usage) -> None:
        """Report the first request's token count, which shows whether the prompt was cut."""

    def add_usage(self, usage: Usage, cost_usd: float | None = None) -> None:
        """Report the tokens that a call used, even if it failed, and its price if the agent itself gives one."""

    async def write(self, name: str, content: bytes) -> Path:
        """Write a file in the workspace, and return its path."""


@dataclass(frozen=True)
class Check:
    """One line of the `negotiator setup` report."""

    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str  # what was found and, unless it is ok, how to fix it


LOGIN_FOUND = "found; the first turn shows whether it is still valid"
