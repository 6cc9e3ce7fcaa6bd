"""Which agents this machine has."""

import shutil

from ..base import agent_table
from ..base.agent_table import Agent
from ..base.reviewers import Reviewer
from ..errors import Refusal


def choose(setting: str) -> Agent:
    """The agent that a `reviewer` setting means here. `auto` goes by what is installed, never by failures."""
    if named := agent_table.find(setting):
        return named
    offered = agent_table.offered()
    return next((agent for agent in offered if shutil.which(agent.name)), offered[0])


def panel(setting: str) -> list[str]:
    """The names of the reviewers that a `reviewer` setting means here."""
    names = setting.split(",")
    return names if agent_table.find(Reviewer.named(names[0]).agent) else [choose(setting).name]


def executable(agent: Agent) -> str:
    if path := shutil.which(agent.name):
        return path
    raise Refusal(
        "not_installed",
        f"{agent.product} is not installed: there is no `{agent.name}` on PATH. Install it with "
        f"`npm install -g {agent.npm_package}`, then run `{agent.login_command}`.",
    )
