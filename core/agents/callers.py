"""Telling which agent, if any, is calling us, so that the record names the right author."""

import os

from ..base import agent_table


def calling_agent(client_name: str = "") -> str | None:
    """By the name that an MCP client gives itself, or else by the variable that an agent sets for its commands."""
    for agent in agent_table.AGENTS:
        if agent.name in client_name.lower():
            return agent.name
    for agent in agent_table.AGENTS:
        if agent.marker_variable and os.environ.get(agent.marker_variable):
            return agent.name
    return None
