"""The agent programs, each behind the same seam."""

import shutil
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .seam import Agent

_MODULES = {"codex": ".codex", "claude": ".claude", "scripted": "..demo.reviewer"}


def get(name: str) -> "Agent":
    agent: Agent = import_module(_MODULES[name], __package__)
    return agent


def choose(setting: str) -> str:
    """The agent that a `reviewer` setting means here. `auto` goes by what is installed, never by failures."""
    if setting != "auto":
        return setting
    return "claude" if not shutil.which("codex") and shutil.which("claude") else "codex"
