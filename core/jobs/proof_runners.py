"""Preparing a session's project to be run: its trees, its dependencies and a sandbox that has been probed."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from .. import sources
from ..agents import registry
from ..base import agent_table
from ..errors import Refusal
from ..git.location import work_tree_roots
from ..git.repository import Repository, open_repository
from ..model.job import ProofSettings
from ..model.session import Session
from ..sandboxes.copies import CopyTemplate
from ..sandboxes.runner import Runner
from ..sandboxes.sandbox import Sandbox, Workspace
from ..store.database import Store
from ..toolchains.installed import find_tools
from ..toolchains.project import IgnoredNeeds, find_needs
from .context import TurnContext


def sandbox_programs(store: Store, session: Session, settings: ProofSettings) -> list[str]:
    """List the compilers, interpreters and test runners that a reproduction can start."""
    try:
        with open_repository(sources.code_reader_for(store, session).location_to_read()) as repo:
            return find_tools([repo.root], find_needs(repo), settings.readable).programs(repo.root)
    except Refusal:  # the runs will report it, and it must not keep the round from its reviewer
        return []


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
        self._source = sources.code_reader_for(self.context.store, self.session)
        self._templates: dict[str, CopyTemplate] = {}
        self._probe: asyncio.Future[Sandbox] | None = None

    async def on(self, tree: str) -> Runner:
        """Return a runner for another tree."""
        runner = await self.current
        repo, needs = runner.template.repo, runner.template.needs
        async with self.index_lock:
            template = await asyncio.to_thread(self._template, repo, tree, needs)
        if tree == self.session.snapshot.base_commit:
            return replace(runner, template=template, changed=())
        latest = _changed_files(repo, runner.template.tree, tree)
        earlier = [name for name in runner.changed if name not in latest]
        return replace(runner, template=template, changed=[*earlier, *latest])

    async def close(self) -> None:
        """Wait for the probe, which is still going if no run got as far as the sandbox."""
        if self._probe:
            await asyncio.gather(self._probe, return_exceptions=True)

    async def _make_runner(self) -> Runner:
        repo, needs, workspace = await asyncio.to_thread(self._look_at_the_project)
        self._probe = asyncio.ensure_future(self.context.choose_sandbox(workspace))
        template, changed = await asyncio.to_thread(self._prepare_the_content, repo, needs)
        return Runner(template, changed, self._probe, workspace, self.session.round, self.settings.timeout)

    def _look_at_the_project(self) -> tuple[Repository, IgnoredNeeds, Workspace]:
        repo = Repository(self._source.location_to_read(), self.folder / "objects")
        needs, work_trees = find_needs(repo), work_tree_roots(repo.root)[::-1]
        workspace = Workspace.create(self.folder, work_trees, needs, self.settings.readable, self.context.turn.id)
        return repo, needs, workspace

    def _prepare_the_content(self, repo: Repository, needs: IgnoredNeeds) -> tuple[CopyTemplate, list[str]]:
        for round in self.earlier_rounds:
            self._source.unpack(repo, round)
        tree = self._source.tree_to_run(repo, self.with_edits)
        # A fix may put a file back as it is on the base, and yet an old build of it is still about.
        rounds = [self.session.round_at(number) for number in (*self.earlier_rounds, self.session.round)]
        old_trees = {self.session.snapshot.base_commit, *(round.snapshot.digest for round in rounds)}
        changed = sorted({name for old_tree in old_trees for name in _changed_files(repo, old_tree, tree)})
        return self._template(repo, tree, needs), sorted(changed, key=lambda name: _edit_time(repo.root / name))

    def _template(self, repo: Repository, tree: str, needs: IgnoredNeeds) -> CopyTemplate:
        if tree not in self._templates:
            agents = agent_table.agent_names(self.session.reviewers)
            denied = {**self.session.denied, **registry.denied_files(agents, repo.root)}
            self._templates[tree] = CopyTemplate.prepare(repo, tree, denied, needs)
        return self._templates[tree]


def _changed_files(repo: Repository, old_tree: str | None, tree: str) -> list[str]:
    """List the files of a tree that the old tree lacks, or has with other content."""
    old = repo.entries(old_tree)
    return [name for name, entry in repo.entries(tree).items() if name not in old or old[name].id != entry.id]


def _edit_time(file: Path) -> int:
    try:
        return file.lstat().st_mtime_ns
    except OSError:
        return 0
