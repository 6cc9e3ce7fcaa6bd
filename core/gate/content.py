"""What the gate is asked about."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from .. import settings
from ..agents import registry
from ..errors import Refusal
from ..git import base, worktree
from ..git import index as staged_index
from ..git.base import LOCAL, REMOTE, Base
from ..git.repository import Repository
from ..model.source import Exclusions, Skipped
from ..sources import team
from ..store.database import default_store
from . import excludes
from .excuses import Excuses


@dataclass(frozen=True)
class Content:
    repo: Repository
    source: Literal["worktree", "staged", "commit"]
    commit: str | None
    tree: str
    left_out: list[Skipped]  # in the work tree, but in no tree
    base: Base
    base_ref: str | None  # as the user gave it
    base_is_known: bool  # if not, `base` is the empty tree
    is_on_another_branch: bool = False  # it was asked for by a name that a new commit would not move
    strict: bool = False
    has_a_hooks_index: bool = False  # what is staged is so only for this commit, as with `git commit -a`

    def in_the_work_tree(self) -> "Content":
        fork, known = _base(self.repo, self.base_ref, None)
        return _of_the_work_tree(self.repo, fork, self.base_ref, known, self.strict)

    @cached_property
    def standing_excludes(self) -> Exclusions:
        """Return what the user's and the team's settings exclude from every review of this change."""
        rules_commit = base.rules_commit(self.repo, self.base, self.commit)
        teams = [glob.strip() for glob in team.in_force(self.repo, rules_commit, self.commit).settings.exclude]
        return Exclusions([*excludes.in_the_users_settings(), *filter(None, teams)], rules_commit=rules_commit)

    @cached_property
    def usual_excludes(self) -> Exclusions:
        """Return what an advised review would skip: also a person's latest globs, and what its reviewers are denied."""
        repo, standing, denied = self.repo, self.standing_excludes, {}
        with suppress(Refusal):
            denied = registry.denied_files(settings.load().agents, repo.root)
        last_used = excludes.last_by_a_person(default_store(), str(repo.root), repo.location.branch)
        return standing._replace(globs=list(dict.fromkeys([*standing.globs, *last_used])), denied=denied)

    @cached_property
    def excuses(self) -> Excuses:
        return Excuses(self.repo, self.base.commit, self.tree, self.standing_excludes)

    @property
    def base_is_on_a_remote(self) -> bool:
        if (self.base.branch or "").startswith(REMOTE):
            return True
        if self.base.commit == self.repo.empty_tree:
            return False
        return bool(self.repo.line("for-each-ref", "--count=1", "--contains", self.base.commit, REMOTE))


def read(repo: Repository, staged: bool, index: Path | None, ref: str | None, base_ref: str | None) -> Content:
    if ref is not None:
        commit = repo.require_commit(ref)
        fork, known = _base(repo, base_ref, commit)
        tree = repo.line("rev-parse", f"{commit}^{{tree}}")
        elsewhere = repo.full_name(ref) not in ("", "HEAD", f"{LOCAL}{repo.location.branch}")
        return Content(repo, "commit", commit, tree, [], fork, base_ref, known, elsewhere)
    fork, known = _base(repo, base_ref, None)
    if staged:
        tree = staged_index.write_tree(repo, index)
        return Content(repo, "staged", None, tree, [], fork, base_ref, known, has_a_hooks_index=index is not None)
    return _of_the_work_tree(repo, fork, base_ref, known)


def _of_the_work_tree(repo: Repository, fork: Base, base_ref: str | None, known: bool, strict: bool = False) -> Content:
    unread = Content(repo, "worktree", None, "", [], fork, base_ref, known, strict=strict)
    tree, left_out = worktree.write_tree(repo, unread.usual_excludes)
    return replace(unread, tree=tree, left_out=left_out)


def with_unpushed_commits(content: Content) -> Content | None:
    """Widen the change to the commits of a local default branch that a push would take along, if there are any."""
    repo, fork = content.repo, content.base
    if fork.ahead_of:
        published = base.without_unpushed_commits(repo, fork, content.commit)
        return replace(content, base=published, base_ref=published.ref)
    can_be_pushed = repo.remotes or "PRE_COMMIT_REMOTE_URL" in os.environ  # a push can also go to a bare URL
    is_the_first_push = content.commit and fork.is_default and can_be_pushed and not content.base_is_on_a_remote
    return replace(content, base=base.whole_tree(repo), base_ref=repo.empty_tree) if is_the_first_push else None


def _base(repo: Repository, base_ref: str | None, commit: str | None) -> tuple[Base, bool]:
    if base_ref is not None:
        return base.from_ref(repo, base_ref, commit), True
    try:
        return base.from_default_branch(repo, commit), True
    except base.UnknownBase:
        return base.whole_tree(repo), False
