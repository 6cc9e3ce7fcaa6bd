"""Reading a pull request."""

from typing import NamedTuple

from ..negotiation.subject import PullRequest


class PullRequestState(NamedTuple):
    """A pull request as GitHub has it now."""

    pull_request: PullRequest
    head: str  # a commit's id, as is `base`
    base: str
    base_branch: str
    title: str
    body: str
    author: str
    is_open: bool
    clone_url: str  # of its base repository
    head_repository: str | None  # OWNER/NAME, or None where a fork was deleted
