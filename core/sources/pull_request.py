"""A pull request's head against its merge-base. What the user's clone lacks of it is kept with the session."""

from ..base import limits
from ..base.text import clip
from ..errors import Refusal
from ..forges import pull_requests
from ..forges.pull_requests import PullRequestState
from ..git import base, fetch
from ..git.base import Base, Branches
from ..git.diffs import changed_paths
from ..git.repository import Repository, open_repository
from .code import Target, Version
from .commits import Commits, version_of


def target(repo: Repository, reference: str) -> Target:
    state = pull_requests.find(reference, repo.root)
    pull = state.pull_request
    names = filter(None, [pull.repository, state.head_repository])
    if "/" in reference and not any(fetch.find_remote(repo, pull.host, name) for name in names):
        raise Refusal(
            "bad_input",
            f"No remote of this repository is {pull.repository}. Run this in a clone of it, or add it with "
            f"`git remote add upstream {state.clone_url}`.",
        )
    version = _fetched(repo, state)
    defaults = Branches(repo, own=[]).remote_defaults()
    is_default = any(branch.endswith(f"/{state.base_branch}") for branch in defaults)
    return Target("pull_request", Base(version.base or "", state.base_branch, is_default=is_default), version, pull)


def _fetched(repo: Repository, state: PullRequestState) -> Version:
    pull = state.pull_request
    remote = fetch.find_remote(repo, pull.host, pull.repository) or state.clone_url
    login = f"credential.https://{pull.host}.helper=!gh auth git-credential"  # after the user's own helpers
    try:
        fetch.commits(repo, remote, [state.head, state.base], [login])
    except Refusal as refusal:
        raise Refusal(refusal.code, f"Can't fetch #{pull.number} from {remote}. {refusal.message}") from None
    fork = repo.merge_base(state.base, state.head)
    if fork is None:
        raise base.no_merge_base_error(repo, state.base_branch, f"#{pull.number}")
    return version_of(repo, state.head)._replace(
        title=state.title,
        description=clip(state.body, limits.MESSAGE_CHARS),
        base=fork,
        fetched=fetch.unreferenced_objects(repo, [state.head]),
    )


class PullRequestHead(Commits):
    def read(self, repo: Repository, head_ref: str | None = None) -> Version:
        return _fetched(repo, self._state())

    def tree_to_run(self, repo: Repository, with_edits: bool) -> str:
        """A new head is run only once a reply has brought it in."""
        return super().tree_to_run(repo, with_edits=False)

    def changed_files(self) -> list[str]:
        """Another base branch can add to its change too."""
        state, last = self._state(), self.session.snapshot
        with open_repository(self.location_to_read()) as repo:
            base_only_grew = state.base_branch == self.session.base_ref and repo.resolve(state.base) is None
            if state.head == last.head and base_only_grew:
                return []
            repo.unpack(self.stored_content(self.session.round))
            now = _fetched(repo, state)
            reviewed_from, fork = last.base_commit or "", now.base or ""
            added = [] if repo.is_ancestor(reviewed_from, fork) else changed_paths(repo, fork, reviewed_from)
            return sorted({*self.differences(repo, now.tree), *filter(self.session.exclusions.is_within_paths, added)})

    def _state(self) -> PullRequestState:
        assert self.session.pull_request
        return pull_requests.read(self.session.pull_request, self.locate().root)
