"""Whether an agent's program is new enough."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from ..base.agent_table import Agent
from ..base.text import clip
from ..errors import Refusal
from ..process.supervisor import Supervisor
from . import installed
from .adapter import Check

_PATIENCE_SECONDS = 10


async def check(agent: Agent, processes: Supervisor) -> Check:
    version, output = await _ask(agent, processes)
    if version is None:
        return Check(agent.name, "failed", f"`{agent.name} --version` failed ({output}). {upgrade_advice(agent)}")
    if refusal := too_old(agent, version):
        return Check(agent.name, "failed", refusal.message)
    return Check(agent.name, "ok", f"{version} (tested with {agent.tested_version})")


@asynccontextmanager
async def blamed(agent: Agent, processes: Supervisor) -> AsyncIterator[None]:
    """An old version fails in misleading words, so a failure in the block is put down to its age.

    It is asked only then, since a start of the program would slow every turn.
    """
    try:
        yield
    except Refusal as failure:
        version = None
        with suppress(Refusal, TimeoutError):
            version, _ = await asyncio.wait_for(_ask(agent, processes), _PATIENCE_SECONDS)
        raise (version and too_old(agent, version)) or failure from None


def too_old(agent: Agent, version: str) -> Refusal | None:
    if _numbers(version) >= _numbers(agent.oldest_version):
        return None
    return Refusal("unsupported_version", f"{agent.product} {version} is too old. {upgrade_advice(agent)}")


def upgrade_advice(agent: Agent) -> str:
    return (
        f"The oldest version that works is {agent.oldest_version}. "
        f"Install the tested one with `npm install -g {agent.npm_package}@{agent.tested_version}`."
    )


async def _ask(agent: Agent, processes: Supervisor) -> tuple[str | None, str]:
    """Its version, if it gave one, and what it printed."""
    answer = await processes.run([installed.executable(agent), "--version"])
    version = re.search(r"\d+\.\d+\.\d+", answer.stdout)
    return version[0] if version and not answer.code else None, clip(answer.stderr or answer.stdout, 300)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
