"""Choosing the commit that a change is measured from."""

from dataclasses import dataclass

from ..errors import Refusal
from ..negotiation.session import Snapshot
from .diffs import raw_entries
from .repository import Repository

_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")


@dataclass(frozen=True)
class Base:
    commit: str  # or the empty tree
    ref: str
    branch: str | None = None  # the full name of the branch that it follows


def whole_tree(repo: Repository) -> Base:
    return Base(repo.empty_tree, repo.empty_tree)


def uncommitted(repo: Repository) -> Base:
    return Base(repo.head, "HEAD") if repo.head else whole_tree(repo)


def named(repo: Repository, ref: str, tip: str = "HEAD") -> Base:
    if ref == repo.empty_tree:
        return whole_tree(repo)
    commit = repo.resolve(ref)
    if commit is None:
        raise Refusal("bad_base", f"The base {ref!r} is not a commit here. Check its name, or fetch it.")
    fork = repo.merge_base(commit, tip)
    if fork is None:
        raise _no_merge_base(repo, ref)
    full = repo.line("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", ref)
    return Base(fork, ref, _branch_to_follow(repo, full))


def default(repo: Repository, tip: str = "HEAD") -> Base:
    """Where the tip left the default branch: origin's, or the local one if that was later."""
    branches = _default_branches(repo) if repo.head else []
    forks = [(fork, branch) for branch in branches if (fork := repo.merge_base(branch, tip))]
    if not forks:
        if branches and _shallow(repo):
            raise _no_merge_base(repo, _short(branches[0]))
        shared = repo.merge_base("HEAD", tip)
        return Base(shared, "HEAD") if shared else whole_tree(repo)
    fork, branch = forks[0]
    local_fork, local_branch = forks[-1]
    # A tip that is itself on the local default branch is measured from origin's, whatever is checked out.
    if local_fork not in (fork, tip) and repo.is_ancestor(fork, local_fork):
        fork, branch = local_fork, local_branch
    return Base(fork, _short(branch), _branch_to_follow(repo, branch))


def _default_branches(repo: Repository) -> list[str]:
    """The default branch on origin, then the local one. On that branch itself, origin's alone counts."""
    origin = "refs/remotes/origin/"
    origins_head = repo.line("symbolic-ref", "--quiet", f"{origin}HEAD", allow=(1, 128)).removeprefix(origin)
    pairs = [[origin + name, f"refs/heads/{name}"] for name in (origins_head, *_USUAL_DEFAULT_BRANCHES) if name]
    existing = repo.line("for-each-ref", "--format=%(refname)", *(ref for pair in pairs for ref in pair)).split()
    for pair in pairs:
        if refs := [ref for ref in pair if ref in existing]:
            return [ref for ref in refs if _branch_to_follow(repo, ref)]
    return []


def _short(branch: str) -> str:
    return branch.split("/", 2)[2]


def _branch_to_follow(repo: Repository, full: str) -> str | None:
    """A ref's full name, if it is a branch other than the one that is checked out."""
    other = full.startswith(("refs/heads/", "refs/remotes/")) and full != f"refs/heads/{repo.location.branch}"
    return full if other else None


def _shallow(repo: Repository) -> bool:
    return repo.line("rev-parse", "--is-shallow-repository") == "true"


def _no_merge_base(repo: Repository, ref: str) -> Refusal:
    mend = "This clone is shallow: run `git fetch --unshallow`, or" if _shallow(repo) else "Instead,"
    return Refusal(
        "bad_base",
        f"{ref} and HEAD share no commit. {mend} give another --base, --uncommitted or --whole-tree.",
    )


def advance(repo: Repository, branch: str | None, last: Snapshot, tree: str) -> str:
    """The base for a later snapshot: it moves only when a rebase or merge brought in more of its branch."""
    commit = last.base_commit or repo.empty_tree
    if branch is None or last.head in (None, repo.head):
        return commit
    # People branch from the local base branch and rebase onto the remote one, and the other way round.
    name = _short(branch).removeprefix("origin/")
    for ref in dict.fromkeys((branch, f"refs/remotes/origin/{name}", f"refs/heads/{name}")):
        fork = repo.merge_base(ref, "HEAD") if _branch_to_follow(repo, ref) else None
        if fork is None:
            continue
        brought_in = repo.is_ancestor(commit, fork) and not repo.is_ancestor(fork, last.head or "")
        if brought_in and not _landed(repo, commit, fork, last.digest, tree):
            commit = fork
    return commit


def _landed(repo: Repository, commit: str, fork: str, reviewed: str, tree: str) -> bool:
    """Whether the base branch moved by taking in the work under review, which must stay in scope."""
    before = {(entry.path, entry.new_id) for entry in raw_entries(repo, commit, reviewed)}
    paths = {path for path, _ in before}
    now = {(entry.path, entry.new_id) for entry in raw_entries(repo, commit, tree) if entry.path in paths}
    our_versions = before | now
    return any((entry.path, entry.new_id) in our_versions for entry in raw_entries(repo, commit, fork))
