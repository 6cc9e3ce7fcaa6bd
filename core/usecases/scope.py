"""Deciding what is under review, and taking its first snapshot."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .. import settings
from ..agents import registry
from ..base import limits
from ..diff.changes import Capture
from ..errors import Refusal
from ..git import base
from ..git.base import Base
from ..git.exclusions import globs_from_root
from ..git.location import Location, locate
from ..git.repository import Repository, open_repository
from ..model.finding import PERSON
from ..model.session import AgentChoice, Mode
from ..model.source import TEAM, Exclusions, LocalSource, PullRequestSource, Source, Subject
from ..settings import Settings
from ..sources import code, commits, paths, plan, pull_request, showing, staged, team_file, worktree
from ..sources import team as teams
from ..sources.code import Target


@dataclass(frozen=True)
class Scope:
    """What to review: a plan, what is staged, a commit, a range or a pull request; or else the work tree's change."""

    folder: Path = Path()
    base_ref: str | None = None
    extent: worktree.Extent = "branch"
    plan: str | None = None
    plan_file: Path | None = None
    exclude: list[str] = field(default_factory=list)
    staged: bool = False
    commit: str | None = None
    range: str | None = None  # A..B
    pull_request: str | None = None  # its number or URL
    paths: list[str] = field(default_factory=list)  # only these files and folders, from `folder`
    index: Path | None = None  # what is staged, where git has given a hook an index of its own

    @property
    def names_code(self) -> bool:
        """Whether it asks for more than whatever has changed in the work tree."""
        return bool(self._named_sources or self.paths)

    @property
    def _named_sources(self) -> list[str]:
        given = {"--commit": self.commit, "--range": self.range, "--pr": self.pull_request}
        flags = [flag for flag, value in given.items() if value is not None]
        return ["--staged", *flags] if self.staged else flags

    def require_one_source(self) -> None:
        named = self._named_sources
        others = [] if self.extent == "branch" else [f"--{self.extent.replace('_', '-')}"]
        if self.base_ref is not None and not self.staged:
            others.append("--base")
        if self.plan is not None or self.plan_file:
            others.append("--plan")
            named += ["a path"] if self.paths else []
        if named and len(clash := named + others) > 1:
            raise Refusal("bad_usage", f"{clash[0]} and {clash[1]} can't be used together. Choose one.")


class FirstSnapshot(NamedTuple):
    subject: Subject
    bundle: Capture
    base: Base | None  # a plan has none
    team: Settings
    merged_commit: str | None = None  # the work up to this commit is on the default branch already


def first_snapshot(scope: Scope, choice: AgentChoice, mode: Mode) -> FirstSnapshot:
    scope.require_one_source()
    location = locate(scope.folder)
    text = plan.read(scope.plan_file) if scope.plan_file else scope.plan
    chosen = settings.load(choice)
    if text is not None:
        return _of_a_plan(location, text, scope, chosen)
    limited_to = paths.from_the_root(location.root, scope.folder, scope.paths)
    denied = registry.denied_files(chosen.agents, location.root)
    with open_repository(location) as repo:
        target = _target(repo, scope)
        head = target.version.head if target.version and target.source != "staged" else None
        rules_commit = base.rules_commit(repo, target.base, head)
        team = teams.in_force(repo, rules_commit, head)
        globs = _globs(chosen, team.settings, scope, location.root)
        exclusions = Exclusions(list(globs), denied, limited_to, rules_commit)
        version = target.version or worktree.read(repo, exclusions)
        ignored = teams.notices(team, team_file.read(repo, version.tree), is_editable=head is None)
        bundle = code.take_snapshot(repo, version, target.base.commit, exclusions)
        paths.require_known(repo, limited_to, bundle.snapshot)
        is_checked_out = head is None  # so that the advice to rebase is about this work
        merged_commit = base.last_merged_commit(repo, target.base) if is_checked_out else None
    subject = Subject(
        source=_source(target, limited_to),
        repo_root=str(location.root),
        git_dir=str(location.common_dir),
        branch=location.branch,
        excluded_by=globs,
        rules_commit=rules_commit,
        denied=denied,
        ignored_settings=ignored,
    )
    bundle = showing.divided(bundle, chosen.part_limits(mode))
    return FirstSnapshot(subject, bundle, target.base, team.settings, merged_commit)


def _source(target: Target, paths: list[str]) -> Source:
    base_ref, base_branch = target.base.ref, target.base.branch
    if target.source == "pull_request":
        assert target.pull_request
        return PullRequestSource(
            pull_request=target.pull_request, base_ref=base_ref, base_branch=base_branch, paths=paths
        )
    return LocalSource(kind=target.source, base_ref=base_ref, base_branch=base_branch, paths=paths)


def _target(repo: Repository, scope: Scope) -> Target:
    if scope.staged:
        return staged.target(repo, scope.base_ref, scope.index)
    if scope.commit is not None:
        return commits.target_of_commit(repo, scope.commit)
    if scope.range is not None:
        return commits.target_of_range(repo, scope.range)
    if scope.pull_request is not None:
        return pull_request.target(repo, scope.pull_request)
    return worktree.target(repo, scope.base_ref, scope.extent)


def _of_a_plan(location: Location, text: str, scope: Scope, chosen: Settings) -> FirstSnapshot:
    subject, bundle = plan.begin(location, text, scope.plan_file)
    team_settings, ignored = Settings(), []
    if location.git_dir:
        with open_repository(location) as repo:
            team = teams.in_force(repo, base.rules_commit(repo, base.uncommitted(repo), None), None)
        own_copy = team_file.read_from_disk(location.root) if team.fault else team.file
        team_settings, ignored = team.settings, teams.notices(team, own_copy, is_editable=True)
    # It has excludes too, since its findings may cite files.
    globs = _globs(chosen, team_settings, scope, location.root)
    subject = subject.model_copy(update={"excluded_by": globs, "ignored_settings": ignored})
    return FirstSnapshot(subject, bundle, None, team_settings)


def _globs(chosen: Settings, team: Settings, scope: Scope, root: Path) -> dict[str, str]:
    """Return each glob with its author. `start` puts an agent in the person's place, if one gave them."""
    authors = {glob.strip(): PERSON for glob in chosen.exclude}
    for glob in team.exclude:
        authors.setdefault(glob.strip(), TEAM)
    for typed in scope.exclude:
        authors |= dict.fromkeys(globs_from_root(typed.strip(), scope.folder, root), PERSON)
    authors.pop("", None)
    limits.check_text("An --exclude", "".join(authors), limits.MESSAGE_CHARS)
    return authors
