"""What the gate is asked about."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ... import settings
from ...agents import denials
from ...errors import Refusal
from ...git import base, worktree
from ...git import index as staged_index
from ...git.base import Base
from ...git.branches import LOCAL
from ...git.repository import Repository
from ...negotiation.session import Exclusions, Skipped
from ...sources import team_file
from ...store import db, sessions
from ..scope import team_settings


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
        tree, left_out = worktree.write_tree(self.repo, usual_excludes(self.repo, fork))
        return replace(
            self, source="worktree", commit=None, tree=tree, left_out=left_out, base=fork, base_is_known=known
        )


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
    tree, left_out = worktree.write_tree(repo, usual_excludes(repo, fork))
    return Content(repo, "worktree", None, tree, left_out, fork, base_ref, known)


def read_against(content: Content, base_ref: str) -> Content:
    return replace(content, base=base.named(content.repo, base_ref, content.commit), base_ref=base_ref)


def _base(repo: Repository, base_ref: str | None, commit: str | None) -> tuple[Base, bool]:
    if base_ref is not None:
        return base.named(repo, base_ref, commit), True
    try:
        return base.default(repo, commit), True
    except base.UnknownBase:
        return base.whole_tree(repo), False


def usual_excludes(repo: Repository, fork: Base) -> Exclusions:
    """The settings' globs, those that this branch was last reviewed with, and what the usual reviewers are denied."""
    with db.reading() as store:
        last_used = sessions.recent_excludes(store, str(repo.root), repo.location.branch)
    denied = {}
    with suppress(Refusal):
        denied = denials.of_agents(settings.load().agents, repo.root)
    return Exclusions(list(dict.fromkeys(settings_excludes(repo, fork) + last_used)), denied)


def settings_excludes(repo: Repository, fork: Base) -> list[str]:
    """The user's and, where the base is the usual one, the team's."""
    team, _ = team_settings(team_file.read(repo, fork.commit if fork.is_default else None))
    globs = team.exclude
    with suppress(Refusal):  # a judgement does not rest on them
        globs = settings.load().exclude + globs
    return [glob.strip() for glob in globs if glob.strip()]
