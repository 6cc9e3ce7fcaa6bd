"""Whether a review could run here, checked by the same code that a turn uses."""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import sandboxes, settings
from ..agents.protocol import Check
from ..agents.registry import IMPLEMENTATIONS
from ..base import paths
from ..base.reviewers import Reviewer
from ..errors import Refusal
from ..git.location import OLDEST_GIT, ask_git, locate
from ..model.session import AgentChoice
from ..sandboxes.sandbox import Workspace
from ..store.database import Store
from . import access

_TIMEOUT_SECONDS = 30


def health(store: Store, folder: Path, choice: AgentChoice) -> list[Check]:
    try:
        chosen = settings.load(choice)
        access.agent_read_folders(chosen.agent_read)
        checks = [Check("settings", "ok", _where_settings_are())]
    except Refusal as refusal:
        chosen = settings.Settings()
        checks = [Check("settings", "failed", refusal.message)]
    probes: dict[str, Callable[[], list[Check]]] = {"state": partial(_store, store), "git": _git}
    for name, model in chosen.models_by_reviewer().items():
        agent = Reviewer.named(name).agent
        probes.setdefault(agent, partial(_agent, agent, folder, model))
    probes["proof"] = partial(_proof, folder, chosen)
    for name, probe in probes.items():
        try:
            checks += probe()
        except Refusal as refusal:
            checks.append(Check(name, "failed", refusal.message))
    return checks


def _where_settings_are() -> str:
    path = paths.config_file()
    return str(path) if path.exists() else f"the defaults; yours would go in {path}"


def _store(store: Store) -> list[Check]:
    with store.writing():
        return [Check("state", "ok", str(paths.home()))]


def _git() -> list[Check]:
    version = ask_git(Path("/"), "--version").stdout.decode(errors="replace").strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        return [Check("git", "failed", f"{version} is too old. Install {'.'.join(map(str, OLDEST_GIT))} or later.")]
    return [Check("git", "ok", version.removeprefix("git version ") + " (tested with 2.39.5)")]


def _proof(folder: Path, chosen: settings.Settings) -> list[Check]:
    """Only a warning, unless the settings ask for proof, since a review needs none."""
    try:
        with paths.scratch() as place:
            workspace = Workspace(place, _work_trees(folder), dependencies=(), turn_id="")
            asyncio.run(sandboxes.probe(sandboxes.choose(), workspace, chosen.prove_read))
    except Refusal as refusal:
        return [Check("proof", "failed" if chosen.prove else "warning", f"`--prove` can't run here. {refusal.message}")]
    state = "It is on" if chosen.prove else "Ask for it with `negotiator review --prove`"
    return [Check("proof", "ok", f"the sandbox holds. {state}.")]


def _work_trees(folder: Path) -> list[Path]:
    location = locate(folder)
    return [location.root] if location.git_dir else []


def _agent(name: str, folder: Path, model: str | None) -> list[Check]:
    try:
        return asyncio.run(asyncio.wait_for(IMPLEMENTATIONS[name]().check(folder, model), _TIMEOUT_SECONDS))
    except TimeoutError:
        return [Check(name, "failed", f"`{name}` did not answer in {_TIMEOUT_SECONDS} s. Run it by hand to see why.")]
