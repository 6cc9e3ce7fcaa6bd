"""Turning what the user asked to review (a `Scope`) into what a new session would store (a `Preview`)."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from .. import settings
from ..agents import installed, registry
from ..base import limits
from ..base.agent_table import Reviewer
from ..diff.changes import Capture, FileChange
from ..errors import Refusal
from ..git import base, index
from ..git.base import Base
from ..git.exclusions import globs_from_root
from ..git.location import Location, locate
from ..git.repository import Repository, display, open_repository
from ..model.finding import PERSON
from ..model.session import AgentChoice, Mode
from ..model.source import (
    TEAM,
    Exclusions,
    LocalCodeKind,
    LocalSource,
    PlanSource,
    PullRequestSource,
    Snapshot,
    Source,
    Subject,
)
from ..model.spec import Spec
from ..present import public_json, source_wording
from ..settings import Settings
from ..sources import code, commits, plan, rounds, team, worktree
from . import proofs


@dataclass(frozen=True)
class Scope:
    """The user's choice of work to review. The default is the work tree's change against the default branch."""

    folder: Path = Path()  # where the command was run
    base_ref: str | None = None
    extent: Literal["branch", "uncommitted", "whole_tree"] = "branch"
    plan: str | None = None
    plan_file: Path | None = None
    exclude: list[str] = field(default_factory=list)
    staged: bool = False
    commit: str | None = None
    range: str | None = None  # A..B
    pull_request: str | None = None  # its number or URL
    paths: list[str] = field(default_factory=list)  # review only these files and folders, relative to `folder`
    index: Path | None = None  # the temporary index that git gives to a commit hook

    @property
    def names_plan(self) -> bool:
        return self.plan is not None or self.plan_file is not None

    @property
    def names_code(self) -> bool:
        """Tell whether the user asked for particular code, and not just whatever has changed in the work tree."""
        return bool(self._source_flags or self.paths)

    @property
    def _source_flags(self) -> list[str]:
        values = {"--commit": self.commit, "--range": self.range, "--pr": self.pull_request}
        flags = [flag for flag, value in values.items() if value is not None]
        return ["--staged", *flags] if self.staged else flags

    @property
    def arguments(self) -> list[str]:
        """Return the arguments of `negotiator review` that ask for this scope of code."""
        values = {"--commit": self.commit, "--range": self.range, "--pr": self.pull_request, "--base": self.base_ref}
        flags = ["--staged"] if self.staged else []
        if self.extent != "branch":
            flags.append(f"--{self.extent.replace('_', '-')}")
        for flag, value in values.items():
            if value is not None:
                flags += [flag, value]
        return source_wording.review_arguments(flags, self.exclude, self.paths)

    def require_one_source(self) -> None:
        given = self._source_flags
        if self.names_plan and self.paths:
            given.append("a path")
        if not given:
            return
        if self.extent != "branch":
            given.append(f"--{self.extent.replace('_', '-')}")
        if self.base_ref is not None and not self.staged:
            given.append("--base")
        if self.names_plan:
            given.append("--plan")
        if len(given) > 1:
            raise Refusal("bad_usage", f"{given[0]} and {given[1]} can't be used together. Choose one.")


@dataclass(frozen=True)
class Preview:
    """A session's first round before `start` stores it, with the notices to show the user first."""

    subject: Subject
    capture: Capture
    team: Settings  # from the repository's own settings file
    base: Base | None = None  # a plan has none
    mode: Mode = "negotiate"  # the mode that the parts were cut for
    merged_commit: str | None = None  # the work up to this commit is on the default branch already

    @property
    def snapshot(self) -> Snapshot:
        return self.capture.snapshot

    @property
    def files(self) -> list[FileChange]:
        return self.capture.files

    @property
    def can_be_reviewed(self) -> bool:
        """Tell whether there is a change. A pull request of only skipped files has one, or it could never pass."""
        return bool(self.files or (self.subject.pull_request and self.snapshot.skipped))

    @property
    def warnings(self) -> list[str]:
        return source_wording.preview_warnings(self.subject, self.snapshot, self.mode)

    def with_spec(self, spec: Spec | None) -> "Preview":
        return replace(self, subject=self.subject.model_copy(update={"spec": spec}))

    def describe(self, choice: AgentChoice | None = None) -> str:
        """Say what would be reviewed, against which base, and by whom."""
        chosen = settings.load(choice or AgentChoice())
        reviewers = []
        for name, model in chosen.models_by_reviewer().items():
            agent, effort = installed.choose(Reviewer.named(name).agent), chosen.effort
            if not effort and (implementation := registry.find(agent.name)):
                effort = implementation.default_effort()
            reviewers.append(source_wording.reviewer_with_settings(agent, model, effort))
        text = source_wording.preview_summary(self.subject, self.snapshot, reviewers)
        if self.base is None:
            return text
        advice = source_wording.base_advice(self.base.ref, self.merged_commit, self.base.nearer, self.base.ahead_of)
        return f"{text}. {advice}" if advice else text

    def proof_notice(self, choice: AgentChoice) -> str | None:
        return proofs.notice(self.subject, choice, self.team)

    def as_json(self) -> dict[str, Any]:
        return {
            **public_json.source(self.subject, self.snapshot),
            "spec": public_json.spec(self.subject),
            "notices": self.subject.ignored_settings,
            "base_ref": self.subject.base_ref,
            "base_commit": self.snapshot.base_commit,
            "files": public_json.file_list(self.files),
            "skipped": public_json.skipped_list(self.snapshot.skipped),
            "parts": public_json.part_list(self.snapshot.parts),
        }


def read_scope(scope: Scope, choice: AgentChoice, mode: Mode) -> Preview:
    scope.require_one_source()
    location = locate(scope.folder)
    text = plan.read(scope.plan_file) if scope.plan_file else scope.plan
    chosen = settings.load(choice)
    if text is None:
        return _read_code(scope, location, chosen, mode)
    return _read_plan(scope, location, chosen, text)


def _read_code(scope: Scope, location: Location, chosen: Settings, mode: Mode) -> Preview:
    paths = _paths_from_root(scope, location.root)
    denied = registry.denied_files(chosen.agents, location.root)
    with open_repository(location) as repo:
        source, chosen_base, tree_only = _resolve_source(repo, scope, paths)
        # The commit under review. It is None for work that is checked out, which the user can edit or rebase.
        head = tree_only.head if tree_only and not scope.staged else None

        # The team's file can exclude files, so it is read before the work tree.
        rules_commit = base.rules_commit(repo, chosen_base, head)
        team_file = team.load(repo, rules_commit, head)
        subject = Subject(
            source=source,
            repo_root=str(location.root),
            git_dir=str(location.common_dir),
            branch=location.branch,
            branch_creation=location.lineage.creation,
            excluded_by=_excluded_globs(scope, location.root, chosen, team_file.settings),
            rules_commit=rules_commit,
            denied=denied,
            review_arguments=_from_the_root(scope, location.root, paths).arguments,
        )
        tree_only = tree_only or worktree.read_work_tree(repo, subject.exclusions)
        own_copy = team.read_from_tree(repo, tree_only.digest)
        subject.ignored_settings = team.check_copies(team_file, own_copy, is_editable=head is None)

        capture = code.capture_change(repo, subject, tree_only, chosen_base.commit)
        _require_known_paths(repo, paths, capture.snapshot)
        merged_commit = base.last_merged_commit(repo, chosen_base) if head is None else None
    capture = rounds.divide(capture, chosen.part_limits(mode))
    return Preview(subject, capture, team_file.settings, chosen_base, mode, merged_commit)


def _from_the_root(scope: Scope, root: Path, paths: list[str]) -> Scope:
    """Return the same scope as it would be asked for in the repository's root."""
    globs = [glob for typed in scope.exclude for glob in globs_from_root(typed.strip(), scope.folder, root)]
    return replace(scope, folder=root, exclude=globs, paths=paths)


def _resolve_source(repo: Repository, scope: Scope, paths: list[str]) -> tuple[Source, Base, Snapshot | None]:
    """Return the source to store, its base, and a tree-only snapshot of anything but the work tree."""
    if scope.pull_request is not None:
        start, head, pull_request = commits.resolve_pull_request(repo, scope.pull_request)
        return PullRequestSource(pull_request=pull_request, base_ref=start.ref, paths=paths), start, head
    kind: LocalCodeKind
    tree_only: Snapshot | None
    if scope.commit is not None:
        kind = "commit"
        start, tree_only = commits.resolve_commit(repo, scope.commit)
    elif scope.range is not None:
        kind = "range"
        start, tree_only = commits.resolve_range(repo, scope.range)
    elif scope.staged:
        kind, start = "staged", _base_of_checked_out_work(repo, scope)
        tree_only = Snapshot(digest=index.write_tree(repo, scope.index), head=repo.head)
    else:
        kind, start, tree_only = "worktree", _base_of_checked_out_work(repo, scope), None
    return LocalSource(kind=kind, base_ref=start.ref, base_branch=start.branch, paths=paths), start, tree_only


def _base_of_checked_out_work(repo: Repository, scope: Scope) -> Base:
    if scope.base_ref is not None:
        return base.from_ref(repo, scope.base_ref)
    if scope.staged or scope.extent == "uncommitted":
        return base.uncommitted(repo)
    if scope.extent == "whole_tree":
        return base.whole_tree(repo)
    return base.from_default_branch(repo)


def _read_plan(scope: Scope, location: Location, chosen: Settings, text: str) -> Preview:
    source = PlanSource(path=plan.path_to_read_again(scope.plan_file))
    head, team_file = None, team.TeamFile()
    if location.git_dir:
        with open_repository(location) as repo:
            head = repo.head
            team_file = team.load(repo, base.rules_commit(repo, base.uncommitted(repo), None), None)
    capture = plan.capture_text(text, head)
    own_copy = team.read_from_disk(location.root) if team_file.error else team_file
    subject = Subject(
        source=source,
        repo_root=str(location.root),
        git_dir=str(location.common_dir) if location.common_dir else None,
        branch=location.branch,
        branch_creation=location.lineage.creation,
        ignored_settings=team.check_copies(team_file, own_copy, is_editable=True),
        excluded_by=_excluded_globs(scope, location.root, chosen, team_file.settings),  # findings may cite files
        review_arguments=["--plan", source.path] if source.path and not scope.exclude else None,
    )
    return Preview(subject, capture, team_file.settings)


def _excluded_globs(scope: Scope, root: Path, chosen: Settings, team_settings: Settings) -> dict[str, str]:
    """Return each excluded glob with its author. If an agent gave the globs, `start` corrects the author."""
    authors = {glob.strip(): PERSON for glob in chosen.exclude}
    for glob in team_settings.exclude:
        authors.setdefault(glob.strip(), TEAM)
    for typed in scope.exclude:
        authors |= dict.fromkeys(globs_from_root(typed.strip(), scope.folder, root), PERSON)
    authors.pop("", None)
    limits.check_text("An --exclude", "".join(authors), limits.MESSAGE_CHARS)
    return authors


def _paths_from_root(scope: Scope, root: Path) -> list[str]:
    """Make the scope's paths relative to the repository's root. Naming the root itself lifts the limit."""
    limits.check_text("A path", display(os.fsencode("".join(scope.paths))), limits.MESSAGE_CHARS)
    paths = {_path_from_root(typed, scope.folder, root) for typed in scope.paths}
    return [] if "." in paths else sorted(paths)


def _path_from_root(typed: str, folder: Path, root: Path) -> str:
    if not typed or "\0" in typed:
        raise Refusal("bad_input", f"{typed!r} is not a path. Name a file or a folder.")
    path = Path(os.path.normpath(folder.resolve() / typed))
    # Follow the links that lead into the repository, but not those inside it, which are files under review.
    for prefix in reversed([path, *path.parents]):
        real_prefix = Path(os.path.realpath(prefix))
        if real_prefix.is_relative_to(root):
            return display(bytes((real_prefix / path.relative_to(prefix)).relative_to(root)))
    raise Refusal("bad_input", f"{typed} is outside the repository, {root}. Name a file or a folder in it.")


def _require_known_paths(repo: Repository, paths: list[str], snapshot: Snapshot) -> None:
    """Refuse a path that matches no file. A typo would otherwise leave files out of the review unnoticed."""
    if not paths:
        return
    names = {*repo.entries(snapshot.digest), *repo.entries(snapshot.base_commit or "")}
    names |= {entry.path for entry in snapshot.skipped}
    for path in paths:
        if path in names or any(map(Exclusions(paths=[path]).is_within_paths, names)):
            continue
        if ".." in path:
            hint = "For a range of commits, use --range."
        elif repo.resolve(path):
            hint = "For a commit use --commit, and for a branch --range or --base."
        else:
            hint = "Check its spelling, and that git does not ignore it. A path is a name, not a pattern."
        raise Refusal("bad_input", f"{path} is no file or folder of what is reviewed. {hint}")
