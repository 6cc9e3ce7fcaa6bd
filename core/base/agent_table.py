"""The table of agents, and the names by which users choose reviewers from it.

The code that drives each program is in `core/agents/`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from . import limits
from .text import series

AUTO = "auto"  # the `reviewer` setting that means the first agent that is installed
WORKER = "review_negotiator.core.worker"
MODEL_NAME = r"[^\s\x00-][^\s\x00]{0,199}"  # strict, because a model's name goes on a command line


class AgentInfo(NamedTuple):
    """One row of the table of agents."""

    name: str  # used in flags and settings, as an author's name, and as its command on PATH
    title: str  # what screens and messages call it
    vendor: str

    # What it can do, and its defaults. None leaves the choice to the program's own settings.
    can_edit: bool = False  # we can confine its edits to the work tree, so it can be the proposer
    default_model: str | None = None
    consensus_effort: str | None = None
    takes_effort: bool = True
    rejects_loose_answers: bool = False  # its program fails a call whose answer does not fit the schema

    # Facts about its program, for version checks and error messages.
    product: str = ""
    npm_package: str = ""
    tested_version: str = ""
    oldest_version: str = "0"
    login_command: str = ""

    marker_variable: str | None = None  # a variable that the agent sets for the commands that it runs
    worker: str = WORKER  # the module that is started to run its turns
    model_words: tuple[str, ...] = ()  # a model whose name holds one of these belongs to this agent

    def owns(self, model: str) -> bool:
        """Tell whether a model's name shows that it is one of this agent's models."""
        return any(word in model.lower() for word in self.model_words)


CODEX = AgentInfo(
    name="codex",
    title="Codex",
    vendor="openai",
    can_edit=True,
    consensus_effort="xhigh",
    product="Codex",
    npm_package="@openai/codex",
    tested_version="0.177.3",
    oldest_version="0.148.0",
    login_command="codex login",
    model_words=("gpt", "codex"),
    marker_variable="CODEX_THREAD_ID",
)
CLAUDE = AgentInfo(
    name="claude",
    title="Claude",
    vendor="anthropic",
    can_edit=True,
    default_model="opus",
    rejects_loose_answers=True,
    product="Claude Code",
    npm_package="@anthropic-ai/claude-code",
    tested_version="2.1.358",
    oldest_version="2.1.269",
    login_command="claude auth login",
    model_words=("claude", "opus", "sonnet", "haiku", "fable"),
    marker_variable="CLAUDECODE",
)
GEMINI = AgentInfo(
    name="gemini",
    title="Gemini",
    vendor="google",
    product="Gemini CLI",
    npm_package="@google/gemini-cli",
    tested_version="0.72.0",
    oldest_version="0.72.0",  # its isolation rests on undocumented behaviour
    login_command="gemini",
    model_words=("gemini", "gemma"),
    marker_variable="GEMINI_CLI",
    takes_effort=False,
)

AGENTS = (CODEX, CLAUDE, GEMINI)  # in order of preference
NAMES = tuple(agent.name for agent in AGENTS)
PROPOSERS = tuple(agent.name for agent in AGENTS if agent.can_edit)

_offered: tuple[AgentInfo, ...] = AGENTS


def offered() -> tuple[AgentInfo, ...]:
    """Return the agents that this process may start."""
    return _offered


@contextmanager
def offer_only(agent: AgentInfo) -> Iterator[None]:
    """Offer only this agent within the block. The demo uses this for its scripted reviewer."""
    global _offered
    before, _offered = _offered, (agent,)
    try:
        yield
    finally:
        _offered = before


def find(name: str) -> AgentInfo | None:
    """Return the agent with this name, or None for any other author, such as a person."""
    return next((agent for agent in (*_offered, *AGENTS) if agent.name == name), None)


def proposer() -> AgentInfo | None:
    """Return the default proposer. We prefer Claude, because Codex is the default reviewer."""
    editors = [agent for agent in _offered if agent.can_edit]
    return CLAUDE if CLAUDE in editors else next(iter(editors), None)


def other_than(name: str) -> AgentInfo | None:
    return next((agent for agent in _offered if agent.name != name), None)


def fallback_for(name: str) -> AgentInfo | None:
    """Return the agent to suggest if the default reviewer fails. Any other reviewer was chosen on purpose."""
    return other_than(name) if name == _offered[0].name else None


# Reviewers' names: `codex`, `codex:MODEL`, or a comma-separated panel of them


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
    if setting.strip().lower() == AUTO:
        return [AUTO]
    names = [_normalise_name(entry) for entry in setting.split(",")]
    if len(set(names)) < len(names):
        raise ValueError("Name each reviewer once. To use one agent twice, give it two models, as in codex,codex:MODEL")
    if len(names) > limits.REVIEWERS:
        raise ValueError(f"A panel has at most {limits.REVIEWERS} reviewers")
    return names


def _normalise_name(entry: str) -> str:
    agent, colon, model = (part.strip() for part in entry.partition(":"))
    if agent.lower() not in NAMES:
        raise ValueError(f"Give auto, or one or more of {series(NAMES)}, as in codex,claude:MODEL")
    if colon and not re.fullmatch(MODEL_NAME, model):
        raise ValueError(f"Give a model's name after {agent}:, with no spaces or leading dash")
    return f"{agent.lower()}{colon}{model}"


def agent_names(names: Sequence[str]) -> list[str]:
    """Return the distinct agents behind these reviewers, in order."""
    return list(dict.fromkeys(Reviewer.named(name).agent for name in names))
