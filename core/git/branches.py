"""Which of a repository's branches are its default ones: those that hold everybody's work, and not the user's own."""

from .repository import Repository

LOCAL, REMOTE = "refs/heads/", "refs/remotes/"
_USUAL_NAMES = ("main", "master", "trunk", "develop")


def short(branch: str) -> str:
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
        return [upstream for branch, upstream in pairs if upstream and self._name(upstream) != short(branch)]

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
        return self._upstream(local) in on_remotes or short(local) in map(self._name, on_remotes)

    def _upstream(self, branch: str) -> str | None:
        upstream = self._targets.get(branch)
        return upstream if upstream in self._targets else None

    def _name(self, branch: str) -> str:
        """Without its remote, whose own name may hold a slash."""
        for remote in self.remotes:
            if branch.startswith(prefix := f"{REMOTE}{remote}/"):
                return branch.removeprefix(prefix)
        return short(branch)

    def _under(self, prefix: str) -> list[str]:
        return [name for name in self._targets if name.startswith(prefix) and not name.endswith("/HEAD")]
