"""The files that an agent's own settings keep from it, so that a patch does not hand them over after all."""

from collections.abc import Sequence
from pathlib import Path

from . import user_setups
from .tables import Locate, in_place


def of_agents(agents: Sequence[str], root: Path, locate: Locate = in_place) -> dict[str, list[str]]:
    """The rules of each that has any, as the lines of a .gitignore at the repository's root."""
    setups = {agent: user_setups.of(agent) for agent in agents}
    return {agent: lines for agent, setup in setups.items() if setup and (lines := setup.denied_files(root, locate))}
