"""Preparing a session's project to be run: its trees, its dependencies and a sandbox that has been probed."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .. import sandboxes, sources, toolchains
from ..agents import registry
from ..base import agent_table
from ..git.location import work_tree_roots
from ..git.repository import Repository
from ..model.job import ProofSettings
from ..model.session import Session
from ..sandboxes.runner import CopyTemplate, Runner
from ..sandboxes.sandbox import Workspace
from .context import TurnContext


@dataclass
class Runners:
    """The runners of one batch, which share a private repository and a probed sandbox."""

    context: TurnContext
    session: Session
    settings: ProofSettings
    folder: Path
    earlier_rounds: Collection[int]  # the rounds whose content may be run too
    with_edits: bool

    def __post_init__(self) -> None:
        self.index_lock = asyncio.Lock()  # for anything that uses the repository's private index
        self.current = asyncio.create_task(self._make_runner())  # for the content that the batch is about

    async def on(self, tree: str) -> Runner:
        """Return a runner for another tree."""
        runner = await self.current
        repo, dependencies = runner.template.repo, runner.template.dependencies
        async with self.index_lock:
            template = await asyncio.to_thread(self._prepare_template, repo, tree, dependencies)
        return replace(runner, template=template)

    async def close(self) -> None:
        """Wait for the probe, which is still going if no run got as far as the sandbox."""
        if not self.current.exception():
            await asyncio.gather(self.current.result().probe, return_exceptions=True)

    async def _make_runner(self) -> Runner:
        template, workspace = await asyncio.to_thread(self._prepare_project)
        sandbox = sandboxes.choose()
        probe = asyncio.create_task(sandboxes.probe(sandbox, workspace, self.settings.readable))
        return Runner(template, sandbox, probe, workspace, self.session.round, self.settings.timeout)

    def _prepare_project(self) -> tuple[CopyTemplate, Workspace]:
        source = sources.code_reader_for(self.context.store, self.session)
        repo = Repository(source.location_to_read(), self.folder / "objects")
        for round in self.earlier_rounds:
            repo.unpack(source.stored_content(round))
        tree = source.tree_to_run(repo, self.with_edits)
        # A linked work tree may share the main work tree's venv, so both count as the project.
        work_trees = work_tree_roots(repo.root)[::-1]
        dependencies = toolchains.find_dependencies(repo)
        folders = [repo.root / path for path in dependencies]
        toolchains.check_dependencies(work_trees, folders)
        workspace = Workspace(self.folder, work_trees, folders, self.context.turn.id)
        return self._prepare_template(repo, tree, dependencies), workspace

    def _prepare_template(self, repo: Repository, tree: str, dependencies: Sequence[Path]) -> CopyTemplate:
        agents = agent_table.agent_names(self.session.reviewers)
        denied = {**self.session.denied, **registry.denied_files(agents, repo.root)}
        return CopyTemplate.prepare(repo, tree, denied, dependencies)
