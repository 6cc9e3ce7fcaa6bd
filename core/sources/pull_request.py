"""A pull request as a source: its head, compared with its merge-base.

Whatever the user's clone lacks of it is fetched and stored with the session.
"""

from .. import forges
from ..base import limits
from ..base.text import clip
from ..errors import Refusal
from ..forges.forge import PullRequestState
from ..git import base, fetch
from ..git.base import Base, Branches
from ..git.diffs import changed_paths
from ..git.repository import Repository, open_repository
from .code import Target, Version
from .commits import Commits, version_of


def target(repo: Repository, reference: str) -> Target:
    """Find and fetch a pull request, given its number or URL."""
    state = forges.connect(repo.root).find_pull_request(reference)
    pull = state.pull_request
    is_url = "/" in reference
    names = filter(None, [pull.repository, state.head_repository])
    if is_url and not any(fetch.find_remote(repo, pull.host, name) for name in names):
        raise Refusal(
            "bad_input",
            f"No remote of this repository is {pull.repository}. Run this in a clone of it, "
            f"or add it with `git remote add upstream {state.clone_url}`.",
        )
    version = _fetch_head(repo, state)
    defaults = Branches(repo, own=[]).remote_defaults()
    is_default = any(branch.endswith(f"/{state.base_branch}") for branch in defaults)
    merge_base = Base(version.base or "", state.base_branch, is_default=is_default)
    return Target("pull_request", merge_base, version, pull)


class PullRequestHead(Commits):
    def read(self, repo: Repository, head_ref: str | None = None) -> Version:
        return _fetch_head(repo, self._read_state())

    def tree_to_run(self, repo: Repository, with_edits: bool) -> str:
        """Return the reviewed tree. A newly pushed head is never run before a reply brings it in."""
        return super().tree_to_run(repo, with_edits=False)

    def changed_files(self) -> list[str]:
        """List the files that differ from the reviewed round, because of a push or of a new base."""
        state, reviewed = self._read_state(), self.session.snapshot
        with open_repository(self.location_to_read()) as repo:
            # A base commit that we don't have, on the same branch, means that the branch moved on.
            base_only_grew = state.base_branch == self.session.base_ref and repo.resolve(state.base) is None
            if state.head == reviewed.head and base_only_grew:
                return []
            repo.unpack(self.stored_content(self.session.round))
            current = _fetch_head(repo, state)
            changed = set(self.differences(repo, current.tree))
            old_base, new_base = reviewed.base_commit or "", current.base or ""
            if not repo.is_ancestor(old_base, new_base):  # more commits are now part of the change
                added = changed_paths(repo, new_base, old_base)
                changed.update(filter(self.session.exclusions.is_within_paths, added))
            return sorted(changed)

    def _read_state(self) -> PullRequestState:
        assert self.session.pull_request
        return forges.connect(self.locate().root).read_pull_request(self.session.pull_request)


def _fetch_head(repo: Repository, state: PullRequestState) -> Version:
    pull = state.pull_request
    remote = fetch.find_remote(repo, pull.host, pull.repository) or state.clone_url
    login = forges.connect(repo.root).git_config(pull.host)
    try:
        fetch.commits(repo, remote, [state.head, state.base], login)
    except Refusal as refusal:
        message = f"Can't fetch #{pull.number} from {remote}. {refusal.message}"
        raise Refusal(refusal.code, message) from None
    merge_base = repo.merge_base(state.base, state.head)
    if merge_base is None:
        raise base.no_merge_base_error(repo, state.base_branch, f"#{pull.number}")
    return version_of(repo, state.head)._replace(
        title=state.title,
        description=clip(state.body, limits.MESSAGE_CHARS),
        base=merge_base,
        fetched=fetch.unreferenced_objects(repo, [state.head]),
    )
