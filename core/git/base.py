"""Choosing the base: the commit that a change is measured from.

`from_default_branch` is the usual choice, and `advance` moves the base between rounds. In this module
the "tips" are the commits under review, or, for the work tree, the parents of its next commit.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

from ..errors import Refusal
from ..model.source import Snapshot
from .diffs import raw_entries
from .repository import Repository, nul_split, one_per_line

LOCAL, REMOTE = "refs/heads/", "refs/remotes/"
_USUAL_NAMES = ("main", "master", "trunk", "develop")
# How many commits after the fork point, on each side, are searched for work that was already merged.
_MAX_OWN_COMMITS, _MAX_THEIR_COMMITS = 50, 200


@dataclass(frozen=True)
class Base:
    commit: str  # or the empty tree
    ref: str
    branch: str | None = None  # the full name of the branch that the base follows
    nearer: str | None = None  # a branch with a later merge base, which the work may be stacked on
    ahead_of: str | None = None  # the remote's default branch, if the base has commits not pushed to it
    is_default: bool = False  # the base is the merge base with the default branch


class UnknownBase(Refusal):
    """No default branch was found, so the user must name a base."""


def whole_tree(repo: Repository) -> Base:
    return Base(repo.empty_tree, repo.empty_tree)


def uncommitted(repo: Repository) -> Base:
    return Base(repo.head, "HEAD") if repo.head else whole_tree(repo)


def first_parent(repo: Repository, commit: str) -> Base:
    # Read the raw commit, since git reports no parents for the oldest commits of a shallow clone.
    header = repo.run("cat-file", "commit", commit).partition(b"\n\n")[0].split(b"\n")
    parents = [line.split()[1].decode() for line in header if line.startswith(b"parent ")]
    if not parents:
        return whole_tree(repo)
    if repo.resolve(parents[0]) is None:
        message = f"This clone is shallow, and lacks the parent of {commit[:8]}. Run `git fetch --unshallow`."
        raise Refusal("bad_base", message)
    return Base(parents[0], parents[0][:12])


def from_ref(repo: Repository, ref: str, commit: str | None = None) -> Base:
    """Return the point at which `commit`, or else the work tree, forked from a ref."""
    if ref == repo.empty_tree:
        return whole_tree(repo)
    target = repo.resolve(ref)
    if target is None:
        raise Refusal("bad_base", f"The base {ref!r} is not a commit here. Check its name, or fetch it.")
    fork = repo.merge_base(target, *_tips(repo, commit))
    if fork is None:
        raise no_merge_base_error(repo, ref, commit[:8] if commit else None)
    branch = repo.full_name(ref)
    is_another_branch = branch.startswith((LOCAL, REMOTE)) and branch != f"{LOCAL}{repo.location.branch}"
    return Base(fork, ref, branch if is_another_branch else None)


def from_default_branch(repo: Repository, commit: str | None = None) -> Base:
    """Return the point at which `commit`, or else the work tree, forked from the default branch.

    The default branch can exist both on remotes and locally, and the latest fork point wins. If there
    is no default branch, the branch that the work tracks is used. Failing that, raise UnknownBase.
    """
    tips = _tips(repo, commit)
    if not tips:
        return whole_tree(repo)
    own = _own_branches(repo, commit)
    branches = Branches(repo, own)
    remote_defaults, local_default = branches.remote_defaults(), branches.local_default()
    if local_default in own and not branches.remotes:  # there is nothing else to compare with
        return Base(tips[0], "HEAD" if tips[0] == repo.head else tips[0], is_default=True)

    candidates = list(remote_defaults)
    if local_default and local_default not in own:
        candidates.append(local_default)
    candidates = candidates or branches.tracked()
    if not candidates:
        where = f" on {' or '.join(branches.remotes)}" if branches.remotes else ""
        raise UnknownBase(
            "bad_base",
            f"No default branch is known{where}, so it is not clear where this work begins. "
            "Name the branch that it is for with --base, or review --uncommitted or --whole-tree.",
        )
    forks = _fork_points(repo, candidates, tips)
    if not forks:
        if repo.is_shallow:
            raise no_merge_base_error(repo, _short_name(candidates[0]))
        return whole_tree(repo)  # everything on an orphan branch is new
    chosen = _latest(repo, forks)

    others = [branch for branch in branches.tracked() + branches.with_usual_names() if branch not in candidates]
    nearest = _latest(repo, [chosen, *_fork_points(repo, others, tips)])
    if nearest is not chosen:
        chosen = replace(chosen, nearer=nearest.ref)
    if chosen.branch == local_default:
        for branch in remote_defaults or branches.defaults_by_remote().values():
            if not repo.is_ancestor(chosen.commit, branch):
                return replace(chosen, ahead_of=_short_name(branch), is_default=True)
    return replace(chosen, is_default=True)


def without_unpushed_commits(repo: Repository, base: Base, commit: str | None) -> Base:
    """Move a default base back past the commits of a local default branch that its remote lacks."""
    if base.ahead_of is None:
        return base
    try:
        return from_ref(repo, base.ahead_of, commit)
    except Refusal:  # the work shares no commit with the remote's branch
        return whole_tree(repo)


def rules_commit(repo: Repository, base: Base, head: str | None) -> str | None:
    """Return the commit whose settings, attributes and deny rules may keep files out of a review.

    This is the latest commit before the change that is also on the remote's default branch, so neither
    the change nor an earlier commit of its branch can write those rules. `head` is the commit under
    review, if there is one.
    """
    try:
        default = base if base.is_default else from_default_branch(repo, head)
    except Refusal:
        return base.commit if base.branch else None
    fork = without_unpushed_commits(repo, default, head).commit
    if fork == repo.empty_tree:
        return None
    if base.commit == repo.empty_tree:
        return None if fork == head else fork
    return fork if fork == base.commit else repo.merge_base(fork, base.commit)


def default_tip(repo: Repository) -> str | None:
    """Return the default branch's latest commit, on its remote if it has one."""
    branches = Branches(repo, own=[])
    remote_defaults = branches.remote_defaults()
    branch = remote_defaults[0] if remote_defaults else branches.local_default()
    return repo.resolve(branch) if branch else None


def no_merge_base_error(repo: Repository, ref: str, work: str | None = None) -> Refusal:
    """Explain that a ref shares no commit with the work tree, or with the commit named by `work`."""
    if work:
        fix = "This clone is shallow: run `git fetch --unshallow`." if repo.is_shallow else "Choose another base."
        return Refusal("bad_base", f"{ref} and {work} share no commit. {fix}")
    fix = "This clone is shallow: run `git fetch --unshallow`, or" if repo.is_shallow else "Instead,"
    fix += " give another --base, or review --uncommitted or --whole-tree."
    return Refusal("bad_base", f"{ref} and HEAD share no commit. {fix}")


def _tips(repo: Repository, commit: str | None) -> list[str]:
    return [commit] if commit else repo.parents


def _own_branches(repo: Repository, commit: str | None) -> list[str]:
    """List the local branches that hold the work.

    For a commit that is every branch that contains it, so its base doesn't depend on what is checked out.
    """
    if commit is None and repo.location.branch:
        return [LOCAL + repo.location.branch]
    return repo.line("for-each-ref", "--format=%(refname)", "--contains", commit or "HEAD", LOCAL).split()


def _fork_points(repo: Repository, branches: list[str], tips: list[str]) -> list[Base]:
    forks = {branch: repo.merge_base(branch, *tips) for branch in branches}
    return [Base(fork, _short_name(branch), branch) for branch, fork in forks.items() if fork]


def _latest(repo: Repository, forks: list[Base]) -> Base:
    """Return the most recent fork point. In a tie, the first in the list wins."""
    latest = forks[0]
    for fork in forks[1:]:
        if fork.commit != latest.commit and repo.is_ancestor(latest.commit, fork.commit):
            latest = fork
    return latest


# Moving the base between rounds


def advance(repo: Repository, branch: str | None, last: Snapshot, tree: str, head: str | None = None) -> str:
    """Return the base for the snapshot after `last`, whose content is `tree`.

    The base moves only if a rebase or a merge has brought in other people's commits from `branch`.
    `head` is the commit that holds the tree, or None for the work tree and the index.
    """
    base = last.base_commit or repo.empty_tree
    tips = _tips(repo, head)
    if branch is None or last.head is None or not tips:
        return base
    is_still_an_ancestor = repo.merge_base(base, *tips) == base
    if is_still_an_ancestor and tips == [last.head]:
        return base
    candidates = [branch]
    if not head:
        candidates = Branches(repo, own=[f"{LOCAL}{repo.location.branch}"]).counterparts(branch)
    forks = _fork_points(repo, candidates, tips)
    if forks and not is_still_an_ancestor:
        return _latest(repo, forks).commit
    for fork in forks:
        was_brought_in = repo.is_ancestor(base, fork.commit) and not repo.is_ancestor(fork.commit, last.head)
        if was_brought_in and not has_landed(repo, base, fork.commit, last.digest, tree):
            base = fork.commit
    return base


def has_landed(repo: Repository, old_base: str, new_base: str, reviewed_tree: str, tree: str) -> bool:
    """Tell whether the new base holds some of the work under review, which must stay in the review."""

    def changes(to: str) -> set[tuple[bytes, str]]:
        return {(entry.path, entry.new_id) for entry in raw_entries(repo, old_base, to)}

    reviewed = changes(reviewed_tree)
    reviewed_paths = {path for path, _ in reviewed}
    current = {(path, id) for path, id in changes(tree) if path in reviewed_paths}
    return not changes(new_base).isdisjoint(reviewed | current)


# Recognising work that was already merged


def merge_targets(repo: Repository, branch: str | None, base_branch: str | None) -> list[str]:
    """List the branches that a branch's work is for: the copies of its base, or else of the default branch."""
    own = [LOCAL + branch] if branch else []
    branches = Branches(repo, own)
    if base_branch and not base_branch.endswith(f"/{branch}"):  # a push to its own copy is no merge
        return branches.counterparts(base_branch)
    defaults = [*branches.remote_defaults(), branches.local_default()]
    return [default for default in defaults if default and default not in own]


def merged_up_to(repo: Repository, tip: str, target: str) -> str | None:
    """Return the latest commit up to `tip` that the branch `target` has, by a merge of any kind."""
    fork = repo.merge_base(target, tip)
    if fork is None:
        return None
    return last_merged_commit(repo, Base(fork, target, target), tip) or fork


def last_merged_commit(repo: Repository, base: Base, head: str | None = None) -> str | None:
    """Return the latest commit up to `head`, or HEAD, whose whole change since the base is on the base's branch too."""
    head = head or repo.head
    if base.branch is None or head is None or head == base.commit:
        return None
    theirs = repo.line("rev-list", "--reverse", "--no-merges", f"{base.commit}..{base.branch}").split()
    if not theirs:
        return None
    own = repo.line("rev-list", "--reverse", "--first-parent", f"{base.commit}..{head}").split()
    their_changes = _changed_files(repo, theirs[:_MAX_THEIR_COMMITS])
    their_versions = {version for change in their_changes.values() for version in change.items()}
    own_changes = _changed_files(repo, [f"{commit} {base.commit}" for commit in own[:_MAX_OWN_COMMITS]])
    for commit, change in reversed(own_changes.items()):
        if their_versions.issuperset(change.items()):
            return commit
        # If the default branch had edited the same files, the contents differ but the patches match.
        squashes = [other for other, files in their_changes.items() if files.keys() == change.keys()]
        if squashes and not repo.is_partial_clone:
            own_patch = _patch_id(repo, base.commit, commit)
            if any(_patch_id(repo, f"{other}^", other) == own_patch for other in squashes[:3]):
                return commit
    return None


def _changed_files(repo: Repository, requests: list[str]) -> dict[str, dict[bytes, bytes]]:
    """Map each commit to the paths that it changes and their new blob ids.

    A request is "COMMIT", to compare the commit with its parent, or "COMMIT BASE".
    """
    output = repo.run("diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", stdin=one_per_line(requests))
    fields = iter(nul_split(output))
    changes: defaultdict[str, dict[bytes, bytes]] = defaultdict(dict)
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


class Branches:
    """A repository's branches by full name, with the rules for guessing which are default branches.

    `own` lists the local branches that hold the work under review.
    """

    def __init__(self, repo: Repository, own: list[str]) -> None:
        self._own, self._config = own, repo.config
        rows = repo.line("for-each-ref", "--format=%(refname) %(symref)%(upstream)", LOCAL, REMOTE).splitlines()
        # Every ref is a key. Its value is the upstream of a local branch, or the target of a remote's HEAD.
        self._refs = {name: target for name, _, target in (row.partition(" ") for row in rows)}
        self.remotes = repo.remotes or sorted({name.split("/")[2] for name in self._under(REMOTE)})
        self._default_names = list(_USUAL_NAMES)
        if configured := repo.config.get("init.defaultbranch"):
            self._default_names.append(configured)

    def remote_defaults(self) -> list[str]:
        """List the default branches of the remote that the work is for, and of a remote named `upstream`.

        Other remotes don't count, since they may be backups of unreviewed work.
        """
        defaults = self.defaults_by_remote()
        local = [*self._own, *(LOCAL + name for name in self._default_names)]
        candidates = [*map(self._upstream, local), defaults.get("origin")]
        if len(self.remotes) == 1:
            candidates += defaults.values()
        chosen = [branch for branch in candidates if branch and branch in defaults.values()][:1]
        if "upstream" in defaults and defaults["upstream"] not in chosen:  # a fork may lag behind its upstream
            chosen.append(defaults["upstream"])
        return chosen

    def defaults_by_remote(self) -> dict[str, str]:
        defaults = {remote: self._remote_default(remote) for remote in self.remotes}
        return {remote: branch for remote, branch in defaults.items() if branch}

    def local_default(self) -> str | None:
        """Return the local default branch. If there are remote defaults, it must track one or share its name."""
        remote_defaults = self.remote_defaults()
        remote_names = [self.bare_name(branch) for branch in remote_defaults]
        for name in remote_names + self._default_names:
            branch = LOCAL + name
            matches_a_remote = name in remote_names or self._upstream(branch) in remote_defaults
            if branch in self._refs and (matches_a_remote or not remote_defaults):
                return branch
        local = self._under(LOCAL)
        return local[0] if len(local) == 1 and not remote_defaults else None

    def tracked(self) -> list[str]:
        """List the upstreams of the work's branches, except an upstream that is just a pushed copy."""
        pairs = ((branch, self._upstream(branch)) for branch in self._own)
        return [upstream for branch, upstream in pairs if upstream and self.bare_name(upstream) != _short_name(branch)]

    def with_usual_names(self) -> list[str]:
        """List the other branches that are named like a default branch, such as `develop` beside `main`."""
        names = [name for name in _USUAL_NAMES if LOCAL + name not in self._own]
        branches = (prefix + name for name in names for prefix in (f"{REMOTE}origin/", LOCAL))
        return [branch for branch in branches if branch in self._refs]

    def counterparts(self, branch: str) -> list[str]:
        """List a branch and its local and remote copies. People fork from one copy and rebase onto another."""
        copies = [*self.remote_defaults(), self.local_default()]
        if branch not in copies:
            name = self.bare_name(branch)
            copies = [self._upstream(branch), f"{REMOTE}origin/{name}", LOCAL + name]
        unique = dict.fromkeys([branch, *copies])
        return [copy for copy in unique if copy and copy in self._refs and copy not in self._own]

    def _remote_default(self, remote: str) -> str | None:
        prefix = f"{REMOTE}{remote}/"
        for branch in (self._refs.get(f"{prefix}HEAD"), *(prefix + name for name in self._default_names)):
            if branch in self._refs:
                return branch
        # A remote's only branch is its default, unless it may be just the first work that was pushed there.
        branches = self._under(prefix)
        if len(branches) != 1 or any(LOCAL + name in self._refs for name in self._default_names):
            return None
        if "*" not in self._config.get(f"remote.{remote}.fetch", "*"):  # a single-branch clone sees no others
            return None
        is_own = LOCAL + self.bare_name(branches[0]) in self._own
        has_other_branches = len(self._under(LOCAL)) > 1
        return None if is_own and has_other_branches else branches[0]

    def _upstream(self, branch: str) -> str | None:
        upstream = self._refs.get(branch)
        return upstream if upstream in self._refs else None

    def bare_name(self, branch: str) -> str:
        """Return a branch's name without its remote. A remote's name may itself contain a slash."""
        for remote in self.remotes:
            prefix = f"{REMOTE}{remote}/"
            if branch.startswith(prefix):
                return branch.removeprefix(prefix)
        return _short_name(branch)

    def _under(self, prefix: str) -> list[str]:
        return [name for name in self._refs if name.startswith(prefix) and not name.endswith("/HEAD")]


def _short_name(branch: str) -> str:
    """Turn refs/heads/main into main, and refs/remotes/origin/main into origin/main."""
    return branch.split("/", 2)[2]
