"""The checks behind `negotiator setup`. They use the same code as a real turn."""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import notifications, settings
from ..agents import registry
from ..agents.protocol import Check
from ..base import paths
from ..base.agent_table import Reviewer
from ..errors import Refusal
from ..git.location import OLDEST_GIT, ask_git, locate
from ..model.session import AgentChoice
from ..sandboxes import probe
from ..sandboxes.sandbox import Workspace
from ..store.database import Store
from ..toolchains.project import IgnoredNeeds
from . import access

_TIMEOUT_SECONDS = 30


def health(store: Store, folder: Path, choice: AgentChoice) -> list[Check]:
    """Check whether a review could run in this folder, without calling a model."""
    try:
        chosen = settings.load(choice)
        access.agent_read_folders(chosen.agent_read)
        path = paths.config_file()
        checks = [Check("settings", "ok", str(path) if path.exists() else f"the defaults; yours would go in {path}")]
    except Refusal as refusal:
        chosen = settings.Settings()
        checks = [Check("settings", "failed", refusal.message)]
    probes: dict[str, Callable[[], list[Check]]] = {"state": partial(_check_store, store), "git": _check_git}
    for name, model in chosen.models_by_reviewer().items():
        agent = Reviewer.named(name).agent
        probes.setdefault(agent, partial(_check_agent, agent, folder, model))
    probes["proof"] = partial(_check_proof, folder, chosen)
    if chosen.notify:
        probes["notify"] = partial(_check_notify, folder, chosen.notify)
    for name, run_checks in probes.items():
        try:
            checks += run_checks()
        except Refusal as refusal:
            checks.append(Check(name, "failed", refusal.message))
    return checks


def _check_store(store: Store) -> list[Check]:
    with store.writing():
        return [Check("state", "ok", str(store.folder))]


def _check_git() -> list[Check]:
    version = ask_git(Path("/"), "--version").stdout.decode(errors="replace").strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        return [Check("git", "failed", f"{version} is too old. Install {'.'.join(map(str, OLDEST_GIT))} or later.")]
    return [Check("git", "ok", version.removeprefix("git version ") + " (tested with 2.39.5)")]


def _check_proof(folder: Path, chosen: settings.Settings) -> list[Check]:
    """Check the sandbox. A failure is only a warning, unless the settings turn proof on."""
    try:
        with paths.scratch() as place:
            location = locate(folder)
            project = location.root if location.git_dir else place / "project"
            workspace = Workspace.create(place.resolve(), [project], IgnoredNeeds(), chosen.prove_read)
            sandbox = asyncio.run(probe.choose(workspace))
    except Refusal as refusal:
        return [Check("proof", "failed" if chosen.prove else "warning", f"`--prove` can't run here. {refusal.message}")]
    state = "It is on" if chosen.prove else "Ask for it with `negotiator review --prove`"
    return [Check("proof", "ok", f"the sandbox holds: {sandbox.description}. {state}.")]


def _check_notify(folder: Path, command: list[str]) -> list[Check]:
    """Send a test. A failure is only a warning, since it never affects a turn."""
    if problem := notifications.send_test(command, locate(folder).root):
        advice = f"Fix it, or `notify` in {paths.config_file()}."
        return [Check("notify", "warning", f"`{command[0]}` {problem}. {advice}")]
    return [Check("notify", "ok", f"`{command[0]}` was sent a test")]


def _check_agent(name: str, folder: Path, model: str | None) -> list[Check]:
    agent = registry.implementations()[name]
    try:
        return asyncio.run(asyncio.wait_for(agent.check(folder, model), _TIMEOUT_SECONDS))
    except TimeoutError:
        return [Check(name, "failed", f"`{name}` did not answer in {_TIMEOUT_SECONDS} s. Run it yourself to see why.")]
