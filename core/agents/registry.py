"""The implementation of each agent, and the questions that are put to several agents at once."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.agent_table import CLAUDE, CODEX, GEMINI
from .config_files import Locate, in_place
from .protocol import Agent


def _codex() -> Agent:
    from .codex import agent

    return agent


def _claude() -> Agent:
    from . import claude

    return claude


def _gemini() -> Agent:
    from . import gemini

    return gemini


# Each is imported on first use, because they are slow to import and most commands need one or none.
_IMPLEMENTATIONS = {CODEX.name: _codex, CLAUDE.name: _claude, GEMINI.name: _gemini}


def find(name: str) -> Agent | None:
    """Return an agent's implementation, or None for one that is not listed, such as the demo's."""
    load = _IMPLEMENTATIONS.get(name)
    return load() if load else None


def implementations() -> dict[str, Agent]:
    return {name: load() for name, load in _IMPLEMENTATIONS.items()}


def denied_files(agents: Sequence[str], root: Path, locate: Locate = in_place) -> dict[str, list[str]]:
    """Return each agent's deny rules as .gitignore lines, leaving out agents that have none.

    Callers keep these files out of patches, which would otherwise bypass the agent's own settings.
    """
    rules = {}
    for name in agents:
        agent = find(name)
        if agent and (lines := agent.denied_files(root, locate)):
            rules[name] = lines
    return rules


def login_values() -> Iterator[tuple[str, str, str]]:
    """Yield (file, key, value) for every string in the agents' login files. Not all are secrets."""
    for agent in implementations().values():
        for file, content in agent.login_files().items():
            for key, value in _strings("", content):
                yield file, key, value


def _strings(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for inner_key, item in value.items():
            yield from _strings(inner_key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(key, item)
