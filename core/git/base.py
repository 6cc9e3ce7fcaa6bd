"""Choosing the commit that a change is measured from."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ..errors import Refusal
from ..model.source import Snapshot
from .diffs import raw_entries
from .repository import Repository, nul_split, one_per_line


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


def from_ref(repo: Repository, ref: str, commit: str | None = None) -> Base:
    """Where a commit, or else the work tree, left a ref."""
    if ref == repo.empty_tree:
        return whole_tree(repo)
    target = repo.resolve(ref)
    if target is None:
        raise Refusal("bad_base", f"The base {ref!r} is not a commit here. Check its name, or fetch it.")
    fork = repo.merge_base(target, *([commit] if commit else repo.parents))
    if fork is None:
        raise no_merge_base_error(repo, ref, commit and commit[:8])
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


def from_default_branch(repo: Repository, commit: str | None = None) -> Base:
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
            raise no_merge_base_error(repo, _short_name(candidates[0]))
        return whole_tree(repo)  # an orphan branch, all of which is its own
    chosen = _latest(repo, forks)
    others = [branch for branch in (*branches.tracked(), *branches.usual()) if branch not in candidates]
    nearest = _latest(repo, [chosen, *_forks(repo, others, tips)])
    published = (on_remotes or branches.defaults_of_every_remote()) if chosen.branch == local else []
    lagging = (_short_name(branch) for branch in published if not repo.is_ancestor(chosen.commit, branch))
    nearer = None if nearest is chosen else nearest.ref
    return replace(chosen, nearer=nearer, ahead_of=next(lagging, None), is_default=True)


def without_unpushed_commits(repo: Repository, fork: Base, commit: str | None = None) -> Base:
    """Move a default base back past the commits of a local default branch that its remote lacks."""
    if fork.ahead_of is None:
        return fork
    try:
        return from_ref(repo, fork.ahead_of, commit)
    except Refusal:  # they share no commit
        return whole_tree(repo)


def rules_commit(repo: Repository, reviewed_from: Base, head: str | None) -> str | None:
    """Return the commit whose settings, attributes and deny rules may keep files out of a review.

    It is the latest one that lies under the change and is on the default branch as others have it. So neither the
    change nor an earlier commit of its branch can write those rules. `head` is the commit under review, if any.
    """
    try:
        usual = reviewed_from if reviewed_from.is_default else from_default_branch(repo, head)
    except Refusal:
        return reviewed_from.commit if reviewed_from.branch else None
    fork = without_unpushed_commits(repo, usual, head).commit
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
    return [Base(fork, _short_name(branch), branch) for branch in branches if (fork := repo.merge_base(branch, *tips))]


def _latest(repo: Repository, forks: list[Base]) -> Base:
    """Of equals, the first."""
    latest = forks[0]
    for fork in forks[1:]:
        if fork.commit != latest.commit and repo.is_ancestor(latest.commit, fork.commit):
            latest = fork
    return latest


def _no_default_branch(branches: "Branches") -> Refusal:
    where = f" on {' or '.join(branches.remotes)}" if branches.remotes else ""
    return UnknownBase(
        "bad_base",
        f"No default branch is known{where}, so it is not clear where this work begins. "
        "Name the branch that it is for with --base, or review --uncommitted or --whole-tree.",
    )


def no_merge_base_error(repo: Repository, ref: str, other: str | None = None) -> Refusal:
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
        if brought_in and not has_landed(repo, commit, fork.commit, last.digest, tree):
            commit = fork.commit
    return commit


def has_landed(repo: Repository, commit: str, fork: str, reviewed: str, tree: str) -> bool:
    """Whether the base branch moved by taking in the work under review, which must stay in scope."""
    before = {(entry.path, entry.new_id) for entry in raw_entries(repo, commit, reviewed)}
    paths = {path for path, _ in before}
    now = {(entry.path, entry.new_id) for entry in raw_entries(repo, commit, tree) if entry.path in paths}
    our_versions = before | now
    return any((entry.path, entry.new_id) in our_versions for entry in raw_entries(repo, commit, fork))


# Which of a repository's branches are its default ones: those that hold everybody's work, and not the user's own.


LOCAL, REMOTE = "refs/heads/", "refs/remotes/"
_USUAL_NAMES = ("main", "master", "trunk", "develop")


def _short_name(branch: str) -> str:
    return branch.split("/", 2)[2]


class Branches:
    """Branches are known by their full names. `own` are the local ones that hold the work in question."""

    def __init__(self, repo: Repository, own: list[str]) -> None:
        self._own = own
        rows = repo.line("for-each-ref", "--format=%(refname) %(symref)%(upstream)", LOCAL, REMOTE).splitlines()
        # What a local branch tracks, and what a remote's HEAD points to.
        self._targets = {name: target for name, _, target in (row.partition(" ") for row in rows)}
        self.remotes = repo.remotes or sorted({name.split("/")[2] for name in self._under(REMOTE)})
        self._config = repo.config
        self._names = [*_USUAL_NAMES, *filter(None, [repo.config.get("init.defaultbranch")])]

    def remote_defaults(self) -> list[str]:
        """That of the remote which the work is for. Not every remote's: one may be a backup of unreviewed work."""
        defaults = {remote: branch for remote in self.remotes if (branch := self._default_of(remote))}
        followers = [*self._own, *(LOCAL + name for name in self._names)]
        candidates = [*map(self._upstream, followers), defaults.get("origin")]
        if len(self.remotes) == 1:
            candidates += defaults.values()
        home = next((branch for branch in candidates if branch in defaults.values()), None)
        return list(dict.fromkeys(filter(None, [home, defaults.get("upstream")])))  # a fork's own may lag

    def defaults_of_every_remote(self) -> list[str]:
        return [branch for remote in self.remotes if (branch := self._default_of(remote))]

    def local_default(self) -> str | None:
        on_remotes = self.remote_defaults()
        names = [self._name(branch) for branch in on_remotes] + self._names
        for branch in (LOCAL + name for name in names):
            if branch in self._targets and (not on_remotes or self._stands_for(branch, on_remotes)):
                return branch
        local = self._under(LOCAL)
        return local[0] if len(local) == 1 and not on_remotes else None

    def tracked(self) -> list[str]:
        """What the own branches were made from. A branch's copy on a remote is not that."""
        pairs = ((branch, self._upstream(branch)) for branch in self._own)
        return [upstream for branch, upstream in pairs if upstream and self._name(upstream) != _short_name(branch)]

    def usual(self) -> list[str]:
        """Those of a default branch's usual names, such as a `develop` beside `main`, other than the own."""
        names = [name for name in _USUAL_NAMES if LOCAL + name not in self._own]
        branches = (prefix + name for name in names for prefix in (f"{REMOTE}origin/", LOCAL))
        return [branch for branch in branches if branch in self._targets]

    def counterparts(self, branch: str) -> list[str]:
        """A branch, then its local or remote self. People branch from the one and rebase onto the other."""
        defaults = [*self.remote_defaults(), self.local_default()]
        name = self._name(branch)
        others = defaults if branch in defaults else [self._upstream(branch), f"{REMOTE}origin/{name}", LOCAL + name]
        return [it for it in dict.fromkeys([branch, *others]) if it and it in self._targets and it not in self._own]

    def _default_of(self, remote: str) -> str | None:
        prefix = f"{REMOTE}{remote}/"
        for branch in (self._targets.get(f"{prefix}HEAD"), *(prefix + name for name in self._names)):
            if branch in self._targets:
                return branch
        # A remote's only branch is its default, unless it may be just the first work that was pushed there.
        branches = self._under(prefix)
        if len(branches) != 1 or any(LOCAL + name in self._targets for name in self._names):
            return None
        if "*" not in self._config.get(f"remote.{remote}.fetch", "*"):  # a clone of one branch knows no others
            return None
        is_own = LOCAL + self._name(branches[0]) in self._own
        has_others = len(self._under(LOCAL)) > 1
        return None if is_own and has_others else branches[0]

    def _stands_for(self, local: str, on_remotes: list[str]) -> bool:
        return self._upstream(local) in on_remotes or _short_name(local) in map(self._name, on_remotes)

    def _upstream(self, branch: str) -> str | None:
        upstream = self._targets.get(branch)
        return upstream if upstream in self._targets else None

    def _name(self, branch: str) -> str:
        """Without its remote, whose own name may hold a slash."""
        for remote in self.remotes:
            if branch.startswith(prefix := f"{REMOTE}{remote}/"):
                return branch.removeprefix(prefix)
        return _short_name(branch)

    def _under(self, prefix: str) -> list[str]:
        return [name for name in self._targets if name.startswith(prefix) and not name.endswith("/HEAD")]


# Finding a branch's commits whose work the default branch has already taken in, by a squash or a rebase.


_OWN_COMMITS, _THEIR_COMMITS = 50, 200  # the earliest ones after the fork, on each side

Versions = dict[bytes, bytes]  # the id of each changed file's new content, by its path


def last_merged_commit(repo: Repository, fork: Base) -> str | None:
    """Return the latest commit up to HEAD whose whole change from the fork is on the base's branch too."""
    head = repo.head
    if fork.branch is None or head is None or head == fork.commit:
        return None
    theirs = _commits(repo, fork.commit, fork.branch, "--no-merges")[:_THEIR_COMMITS]
    if not theirs:
        return None
    own = _commits(repo, fork.commit, head, "--first-parent")[:_OWN_COMMITS]
    their_changes = _changes(repo, theirs)
    their_versions = {version for change in their_changes.values() for version in change.items()}
    for commit, change in reversed(_changes(repo, [f"{commit} {fork.commit}" for commit in own]).items()):
        if their_versions.issuperset(change.items()):
            return commit
        # Where the default branch had edited the same files, only the changed lines are the same.
        squashes = [other for other, their_change in their_changes.items() if their_change.keys() == change.keys()]
        if squashes and not repo.is_partial_clone:
            own_patch = _patch_id(repo, fork.commit, commit)
            if any(_patch_id(repo, f"{other}^", other) == own_patch for other in squashes[:3]):
                return commit
    return None


def _commits(repo: Repository, fork: str, tip: str, selection: str) -> list[str]:
    return repo.line("rev-list", "--reverse", selection, f"{fork}..{tip}").split()


def _changes(repo: Repository, lines: list[str]) -> dict[str, Versions]:
    """Compare each commit with its parent, or with the commit that follows it on its line."""
    asked = one_per_line(lines)
    fields = iter(nul_split(repo.run("diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", stdin=asked)))
    changes: defaultdict[str, Versions] = defaultdict(dict)
    commit = ""
    for field in fields:
        if field.startswith(b":"):
            changes[commit][next(fields)] = field.split()[3]
        else:
            commit = field.decode()
    return changes


def _patch_id(repo: Repository, old: str, new: str) -> list[bytes]:
    patch = repo.run_without_attributes("diff-tree", "-r", "--patch", "--unified=0", repo.require_commit(old), new)
    return repo.run("patch-id", "--stable", stdin=patch).split()[:1]
