"""How the user has set up each agent, as far as that matters outside its turns. It loads no adapter."""

from pathlib import Path
from typing import Protocol

from ..base.agent_table import CLAUDE, CODEX, GEMINI, NAMES
from .claude import user_setup as claude
from .codex import user_setup as codex
from .gemini import user_setup as gemini
from .tables import Locate


class UserSetup(Protocol):
    """A module with these three functions."""

    def denied_files(self, root: Path, locate: Locate) -> list[str]:
        """What its settings keep from it, as the lines of a .gitignore at this root."""

    def login_files(self) -> dict[str, object]:
        """The parsed content of each place that may hold its keys, by what a message calls that place."""

    def default_effort(self) -> str | None:
        """The effort of a turn that asks for none, if that is known."""


USER_SETUPS: dict[str, UserSetup] = {CODEX.name: codex, CLAUDE.name: claude, GEMINI.name: gemini}


def of(agent: str) -> UserSetup | None:
    """None only for one that is not in the table of agents, such as the demo's."""
    return USER_SETUPS[agent] if agent in NAMES else None
