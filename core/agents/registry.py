"""The implementation of each agent, and the questions that are put to several agents at once."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.agent_table import CLAUDE, CODEX, GEMINI
from .config_files import Locate, in_place
from .protocol import Agent


def implementations() -> dict[str, Agent]:
    """Return the implementation of each agent in the table. The demo's scripted reviewer is not listed."""
    # These are slow to import, and most commands need none of them.
    from . import claude, gemini
    from .codex import agent as codex

    return {CODEX.name: codex, CLAUDE.name: claude, GEMINI.name: gemini}


def denied_files(agents: Sequence[str], root: Path, locate: Locate = in_place) -> dict[str, list[str]]:
    """Return each agent's deny rules as .gitignore lines, leaving out agents that have none.

    Callers keep these files out of patches, which would otherwise bypass the agent's own settings.
    """
    rules = {}
    for name in agents:
        agent = implementations().get(name)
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
