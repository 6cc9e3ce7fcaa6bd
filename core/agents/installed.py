"""Which agents are installed on this machine, and which one is calling us."""

import os
import shutil

from ..base import agent_table
from ..base.agent_table import AgentInfo, Reviewer
from ..errors import Refusal
from ..model.finding import PERSON


def choose(setting: str) -> AgentInfo:
    """Return the agent with this name or, for `auto`, the first agent that is installed."""
    if named := agent_table.find(setting):
        return named
    offered = agent_table.offered()
    return next((agent for agent in offered if shutil.which(agent.name)), offered[0])


def panel(setting: str) -> list[str]:
    """Return the names of the reviewers in a `reviewer` setting, with `auto` resolved."""
    names = setting.split(",")
    if agent_table.find(Reviewer.named(names[0]).agent):
        return names
    return [choose(setting).name]


def executable(agent: AgentInfo) -> str:
    """Return the path of the agent's program, or refuse with the command that installs it."""
    if path := shutil.which(agent.name):
        return path
    raise Refusal(
        "not_installed",
        f"{agent.product} is not installed: there is no `{agent.name}` on PATH. Install it with "
        f"`npm install -g {agent.npm_package}`, then run `{agent.login_command}`.",
    )


def calling_agent(client_name: str = "") -> str | None:
    """Return the name of the agent that is calling us, so that a move gets the right author.

    An MCP client says its name. A shell command inherits a variable that the agent sets.
    """
    for agent in agent_table.AGENTS:
        if agent.name in client_name.lower():
            return agent.name
    for agent in agent_table.AGENTS:
        if agent.marker_variable and os.environ.get(agent.marker_variable):
            return agent.name
    return None


def caller() -> str:
    """Return the author of a move: the agent that runs this program, if one does, or else a person."""
    return calling_agent() or PERSON
