"""Parsing reviewers' names: `codex`, `codex:MODEL`, or a comma-separated panel of them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from . import agent_table, limits
from .text import series

MODEL_NAME = r"[^\s\x00-][^\s\x00]{0,199}"  # strict, because a model's name goes on a command line


class Reviewer(NamedTuple):
    agent: str
    model: str | None = None

    @classmethod
    def named(cls, name: str) -> "Reviewer":
        """Split a reviewer's name into its agent and its model.

        >>> Reviewer.named("codex:qwen3:8b")
        Reviewer(agent='codex', model='qwen3:8b')
        """
        agent, _, model = name.partition(":")
        return cls(agent, model or None)


def parse_panel(setting: str) -> list[str]:
    """Return the normalised names in a `reviewer` setting, or raise a ValueError that says what is wrong.

    >>> parse_panel("Codex:GPT-5.5, claude"), parse_panel("auto")
    (['codex:GPT-5.5', 'claude'], ['auto'])
    """
    if setting.strip().lower() == agent_table.AUTO:
        return [agent_table.AUTO]
    names = [_normalise_name(entry) for entry in setting.split(",")]
    if len(set(names)) < len(names):
        raise ValueError("Name each reviewer once. To use one agent twice, give it two models, as in codex,codex:MODEL")
    if len(names) > limits.REVIEWERS:
        raise ValueError(f"A panel has at most {limits.REVIEWERS} reviewers")
    return names


def _normalise_name(entry: str) -> str:
    agent, colon, model = (part.strip() for part in entry.partition(":"))
    if agent.lower() not in agent_table.NAMES:
        raise ValueError(f"Give auto, or one or more of {series(agent_table.NAMES)}, as in codex,claude:MODEL")
    if colon and not re.fullmatch(MODEL_NAME, model):
        raise ValueError(f"Give a model's name after {agent}:, with no spaces or leading dash")
    return f"{agent.lower()}{colon}{model}"


def agent_names(names: Sequence[str]) -> list[str]:
    """Return the distinct agents behind these reviewers, in order."""
    return list(dict.fromkeys(Reviewer.named(name).agent for name in names))
