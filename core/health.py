"""Whether a review could run here, checked by the same code that a turn uses."""

import asyncio
import re
from pathlib import Path

from . import agents, paths, settings
from .agents.seam import Check
from .errors import Refusal
from .model import AgentChoice
from .snapshots.location import OLDEST_GIT, ask_git
from .store import db

_PATIENCE_SECONDS = 30


def _git() -> list[Check]:
    said = ask_git(Path("/"), "--version").stdout.decode(errors="replace").strip()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        return [Check("git", "failed", f"{said} is too old. Install {'.'.join(map(str, OLDEST_GIT))} or later.")]
    return [Check("git", "ok", said.removeprefix("git version ") + " (tested with 2.39.5)")]


def _store() -> list[Check]:
    with db.writing():
        return [Check("state", "ok", str(paths.home()))]


def _agent(name: str, folder: Path) -> list[Check]:
    try:
        return asyncio.run(asyncio.wait_for(agents.get(name).check(folder), _PATIENCE_SECONDS))
    except TimeoutError:
        return [
            Check(
                name,
                "failed",
                f"`{name}` did not answer in {_PATIENCE_SECONDS} s. Run it by hand to see why.",
            )
        ]


def check(folder: Path, choice: AgentChoice) -> list[Check]:
    try:
        setting, path = settings.load(choice).reviewer, paths.config_file()
        found = Check("settings", "ok", str(path) if path.exists() else f"the defaults; yours would go in {path}")
    except Refusal as refusal:
        setting, found = "auto", Check("settings", "failed", refusal.message)
    reviewer, checks = agents.choose(setting), [found]
    for name, probe in (("state", _store), ("git", _git), (reviewer, lambda: _agent(reviewer, folder))):
        try:
            checks += probe()
        except Refusal as refusal:
            checks.append(Check(name, "failed", refusal.message))
    return checks
