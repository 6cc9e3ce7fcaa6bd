"""Choosing the commit that a change is measured from."""

from dataclasses import dataclass, replace

from ..errors import Refusal
from ..model.source import Snapshot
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
    is_default: bool = False  # it is the merge-base with the default branch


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
        raise no_merge_base(repo, ref, commit and commit[:8])
    full = repo.full_name(ref)
    is_another_branch = full.startswith((LOCAL, REMOTE)) and full != f"{LOCAL}{repo.location.branch}"
    return Base(fork, ref, full if is_another_branch else None)


def first_parent(repo: Repository, commit: str) -> Base:
    """Read from the commit itself, since git shows the oldest ones of a shallow clone as if they had none."""
    header = repo.run("cat-file", "commit", commit).partition(b"\n\n")[0].split(b"\n")
    parent = next((line.split()[1].decode() for line in header if line.startswith(b"parent ")), None)
    if parent is None:
        return whole_tree(repo)
    if repo.resolve(parent) is None:
        message = f"This clone is shallow, and lacks the parent of {commit[:8]}. Run `git fetch --unshallow`."
        raise Refusal("bad_base", message)
    return Base(parent, parent[:12])


def default(repo: Repository, commit: str | None = None) -> Base:
    """Where a commit, or else the work tree, left the default branch. Where nothing says which that is, it asks."""
    tips = [commit] if commit else repo.parents
    if not tips:
        return whole_tree(repo)
    own = _own_branches(repo, commit)
    branches = Branches(repo, own)
    on_remotes, local = branches.remote_defaults(), branches.local_default()
    if local in own and not branches.remotes:  # there is nothing else to compare with
        return Base(tips[0], "HEAD" if tips[0] == repo.head else tips[0], is_default=True)
    candidates = [*on_remotes, local] if local and local not in own else on_remotes
    candidates = candidates or branches.tracked()
    if not candidates:
        raise _no_default_branch(branches)
    forks = _forks(repo, candidates, tips)
    if not forks:
        if repo.is_shallow:
            raise no_merge_base(repo, short(candidates[0]))
        return whole_tree(repo)  # an orphan branch, all of which is its own
    chosen = _latest(repo, forks)
    others = [branch for branch in (*branches.tracked(), *branches.usual()) if branch not in candidates]
    nearest = _latest(repo, [chosen, *_forks(repo, others, tips)])
    published = (on_remotes or branches.defaults_of_every_remote()) if chosen.branch == local else []
    lagging = (short(branch) for branch in published if not repo.is_ancestor(chosen.commit, branch))
    nearer = None if nearest is chosen else nearest.ref
    return replace(chosen, nearer=nearer, ahead_of=next(lagging, None), is_default=True)


def published(repo: Repository, fork: Base, commit: str | None = None) -> Base:
    """Move a default base back past the commits of a local default branch that its remote lacks."""
    if fork.ahead_of is None:
        return fork
    try:
        return named(repo, fork.ahead_of, commit)
    except Refusal:  # they share no commit
        return whole_tree(repo)


def rules_commit(repo: Repository, reviewed_from: Base, head: str | None) -> str | None:
    """Return the commit whose settings, attributes and deny rules may keep files out of a review.

    It is the latest one that lies under the change and is on the default branch as others have it. So neither the
    change nor an earlier commit of its branch can write those rules. `head` is the commit under review, if any.
    """
    try:
        usual = reviewed_from if reviewed_from.is_default else default(repo, head)
    except Refusal:
        return reviewed_from.commit if reviewed_from.branch else None
    fork = published(repo, usual, head).commit
    if fork == repo.empty_tree:
        return None
    if reviewed_from.commit == repo.empty_tree:
        return None if fork == head else fork
    return fork if fork == reviewed_from.commit else repo.merge_base(fork, reviewed_from.commit)


def default_tip(repo: Repository) -> str | None:
    """Return the default branch's latest commit, on its remote if it has one."""
    branches = Branches(repo, own=[])
    branch = next(iter(branches.remote_defaults()), None) or branches.local_default()
    return repo.resolve(branch) if branch else None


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


def _no_default_branch(branches: Branches) -> Refusal:
    where = f" on {' or '.join(branches.remotes)}" if branches.remotes else ""
    return UnknownBase(
        "bad_base",
        f"No default branch is known{where}, so it is not clear where this work begins. "
        "Name the branch that it is for with --base, or review --uncommitted or --whole-tree.",
    )


def no_merge_base(repo: Repository, ref: str, other: str | None = None) -> Refusal:
    """`other` names the work, if that is not the work tree."""
    if other:
        mend = "This clone is shallow: run `git fetch --unshallow`." if repo.is_shallow else "Choose another base."
        return Refusal("bad_base", f"{ref} and {other} share no commit. {mend}")
    mend = "This clone is shallow: run `git fetch --unshallow`, or" if repo.is_shallow else "Instead,"
    return Refusal(
        "bad_base",
        f"{ref} and HEAD share no commit. {mend} give another --base, or review --uncommitted or --whole-tree.",
    )


def advance(repo: Repository, branch: str | None, last: Snapshot, tree: str, head: str | None = None) -> str:
    """The base for a later snapshot: it moves only when a rebase or merge has changed what the work stands on.

    `head` is the commit that holds the tree, unless that is the work tree or the index.
    """
    commit, tips = last.base_commit or repo.empty_tree, [head] if head else repo.parents
    if branch is None or last.head is None or not tips:
        return commit
    stands_on_it = repo.merge_base(commit, *tips) == commit
    if stands_on_it and tips == [last.head]:
        return commit
    counterparts = [branch] if head else Branches(repo, [f"{LOCAL}{repo.location.branch}"]).counterparts(branch)
    forks = _forks(repo, counterparts, tips)
    if forks and not stands_on_it:
        return _latest(repo, forks).commit
    for fork in forks:
        brought_in = repo.is_ancestor(commit, fork.commit) and not repo.is_ancestor(fork.commit, last.head)
        if brought_in and not landed(repo, commit, fork.commit, last.digest, tree):
            commit = fork.commit
    return commit


def landed(repo: Repository, commit: str, fork: str, reviewed: str, tree: str) -> bool:
    """Whether the base branch moved by taking in the work under review, which must stay in scope."""
    before = {(entry.path, entry.new_id) for entry in raw_entries(repo, commit, reviewed)}
    paths = {path for path, _ in before}
    now = {(entry.path, entry.new_id) for entry in raw_entries(repo, commit, tree) if entry.path in paths}
    our_versions = before | now
    return any((entry.path, entry.new_id) in our_versions for entry in raw_entries(repo, commit, fork))
