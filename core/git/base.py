"""Choosing the commit that a change is measured from."""

from dataclasses import dataclass, replace

from ..errors import Refusal
from ..negotiation.session import Snapshot
from .branches import LOCAL, REMOTE, Branches, short
from .diffs import raw_entries
from .repository import Repository


@dataclass(frozen=True)
class Base:
    commit: str  # or the empty tree
    ref: str
    branch: str | None = None  # the full name of the branch that it follows
    nearer: str | None = None  # a branch that the work may be stacked on
    ahead_of: str | None = None  # the remote's default branch, where the base holds commits that it lacks


class UnknownBase(Refusal):
    """Nothing says which branch the work is for."""


def whole_tree(repo: Repository) -> Base:
    return Base(repo.empty_tree, repo.empty_tree)


def uncommitted(repo: Repository) -> Base:
    return Base(repo.head, "HEAD") if repo.head else whole_tree(repo)


def named(repo: Repository, ref: str, commit: str | None = None) -> Base:
    """Where a commit, or else the work tree, left a ref."""
    if ref == repo.empty_tree:
        return whole_tree(repo)
    target = repo.resolve(ref)
    if target is None:
        raise Refusal("bad_base", f"The base {ref!r} is not a commit here. Check its name, or fetch it.")
    fork = repo.merge_base(target, *([commit] if commit else repo.parents))
    if fork is None:
        raise _no_merge_base(repo, ref)
    full = repo.full_name(ref)
    is_another_branch = full.startswith((LOCAL, REMOTE)) and full != f"{LOCAL}{repo.location.branch}"
    return Base(fork, ref, full if is_another_branch else None)


def default(repo: Repository, commit: str | None = None) -> Base:
    """Where a commit, or else the work tree, left the default branch. Where nothing says which that is, it asks."""
    tips = [commit] if commit else repo.parents
    if not tips:
        return whole_tree(repo)
    own = _own_branches(repo, commit)
    branches = Branches(repo, own)
    on_remotes, local = branches.remote_defaults(), branches.local_default()
    if local in own and not branches.remotes:
        return Base(tips[0], "HEAD" if tips[0] == repo.head else tips[0])  # there is nothing else to compare with
    candidates = [*on_remotes, local] if local and local not in own else on_remotes
    candidates = candidates or branches.tracked()
    if not candidates:
        raise _no_default_branch(branches)
    forks = _forks(repo, candidates, tips)
    if not forks:
        if _shallow(repo):
            raise _no_merge_base(repo, short(candidates[0]))
        return whole_tree(repo)  # an orphan branch, all of which is its own
    chosen = _latest(repo, forks)
    others = [branch for branch in (*branches.tracked(), *branches.usual()) if branch not in candidates]
    nearest = _latest(repo, [chosen, *_forks(repo, others, tips)])
    published = (on_remotes or branches.defaults_of_every_remote()) if chosen.branch == local else []
    lagging = (short(branch) for branch in published if not repo.is_ancestor(chosen.commit, branch))
    return replace(chosen, nearer=None if nearest is chosen else nearest.ref, ahead_of=next(lagging, None))


def _own_branches(repo: Repository, commit: str | None) -> list[str]:
    """A commit's are all that hold it, so that it has one base whichever branch is checked out."""
    if commit is None and repo.location.branch:
        return [LOCAL + repo.location.branch]
    return repo.line("for-each-ref", "--format=%(refname)", "--contains", commit or "HEAD", LOCAL).split()


def _forks(repo: Repository, branches: list[str], tips: list[str]) -> list[Base]:
    return [Base(fork, short(branch), branch) for branch in branches if (fork := repo.merge_base(branch, *tips))]


def _latest(repo: Repository, forks: list[Base]) -> Base:
    """Of equals, the first."""
    latest = forks[0]
    for fork in forks[1:]:
        if fork.commit != latest.commit and repo.is_ancestor(latest.commit, fork.commit):
            latest = fork
    return latest


def _shallow(repo: Repository) -> bool:
    return repo.line("rev-parse", "--is-shallow-repository") == "true"


def _no_default_branch(branches: Branches) -> Refusal:
    where = f" on {' or '.join(branches.remotes)}" if branches.remotes else ""
    return UnknownBase(
        "bad_base",
        f"No default branch is known{where}, so it is not clear where this work begins. "
        "Name the branch that it is for with --base, or review --uncommitted or --whole-tree.",
    )


def _no_merge_base(repo: Repository, ref: str) -> Refusal:
    mend = "This clone is shallow: run `git fetch --unshallow`, or" if _shallow(repo) else "Instead,"
    return Refusal(
        "bad_base",
        f"{ref} and HEAD share no commit. {mend} give another --base, or review --uncommitted or --whole-tree.",
    )


def advance(repo: Repository, branch: str | None, last: Snapshot, tree: str) -> str:
    """The base for a later snapshot: it moves only when a rebase or merge has changed what the work stands on."""
    commit = last.base_commit or repo.empty_tree
    if branch is None or last.head is None or not repo.parents:
        return commit
    stands_on_it = repo.merge_base(commit, *repo.parents) == commit
    if stands_on_it and repo.parents == [last.head]:
        return commit
    counterparts = Branches(repo, [f"{LOCAL}{repo.location.branch}"]).counterparts(branch)
    forks = _forks(repo, counterparts, repo.parents)
    if forks and not stands_on_it:
        return _latest(repo, forks).commit
    for fork in forks:
        brought_in = repo.is_ancestor(commit, fork.commit) and not repo.is_ancestor(fork.commit, last.head)
        if brought_in and not _landed(repo, commit, fork.commit, last.digest, tree):
            commit = fork.commit
    return commit


def _landed(repo: Repository, commit: str, fork: str, reviewed: str, tree: str) -> bool:
    """Whether the base branch moved by taking in the work under review, which must stay in scope."""
    before = {(entry.path, entry.new_id) for entry in raw_entries(repo, commit, reviewed)}
    paths = {path for path, _ in before}
    now = {(entry.path, entry.new_id) for entry in raw_entries(repo, commit, tree) if entry.path in paths}
    our_versions = before | now
    return any((entry.path, entry.new_id) in our_versions for entry in raw_entries(repo, commit, fork))
