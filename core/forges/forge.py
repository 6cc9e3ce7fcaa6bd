"""What a forge must do, and the data that passes between it and the rest of the program."""

from datetime import datetime
from typing import Any, NamedTuple, Protocol

from ..errors import Refusal
from ..model.finding import Place
from ..model.source import PullRequest
from ..present.markers import FindingMarker
from ..present.pull_request import PullRequestReview

DELETED_ACCOUNT = "ghost"  # the name that is shown for one


class ForgeError(Refusal):
    """A request to a forge failed.

    If there is no `http_status`, no answer came, and a write may have arrived all the same.
    """

    def __init__(self, code: str, message: str, http_status: int | None, may_be_bad_content: bool) -> None:
        super().__init__(code, message)
        self.http_status = http_status
        self.may_be_bad_content = may_be_bad_content  # so a simpler request might succeed


class PullRequestState(NamedTuple):
    """A pull request as the forge has it now."""

    pull_request: PullRequest
    head: str  # a commit id
    base: str  # a commit id
    base_branch: str
    title: str
    body: str
    author: str  # spelled as in `Comment.author`
    is_open: bool
    clone_url: str  # of the base repository
    head_repository: str | None  # None if it was a fork that has been deleted


class Issue(NamedTuple):
    url: str
    title: str
    body: str


class OwnReview(NamedTuple):
    """A review that the user's login wrote, whether through us or not."""

    body: str
    url: str
    is_draft: bool
    is_dismissed: bool
    commit: str | None
    at: datetime | None


class Comment(NamedTuple):
    """A comment in a thread, or in the pull request's conversation."""

    id: int
    body: str
    author: str | None  # None for a deleted account
    is_own: bool  # written by the user's login
    is_by_collaborator: bool  # an app's token is not told this of a private member
    is_by_an_app: bool = False
    at: datetime | None = None
    edited_at: datetime | None = None

    @property
    def author_name(self) -> str:
        return self.author or DELETED_ACCOUNT

    @property
    def marker(self) -> FindingMarker | None:
        """Return the marker, if we posted this comment. A marker that someone else pasted does not count."""
        return FindingMarker.parse(self.body) if self.is_own else None


class ReviewThread(NamedTuple):
    id: str
    place: Place  # its last line
    first_line: int | None  # if it covers several
    is_resolved: bool
    may_toggle: bool  # whether the user's login may resolve it or, if it is resolved, reopen it
    comments: list[Comment]  # oldest first, and never empty


class Forge(Protocol):
    """A code host, used with the user's own login. A failed request raises `ForgeError`."""

    name: str  # as shown to the user
    max_title_chars: int

    def require_client(self) -> None:
        """Refuse if the program through which the forge is reached is not installed."""

    def token(self, host: str) -> str:
        """Return the login's secret, so that it can be kept out of posts, or "" if it is unknown."""

    def is_own_login(self, host: str, login: str) -> bool: ...

    def may_write(self, pull: PullRequest, login: str) -> bool:
        """Tell whether a person has write permission on the pull request's repository."""

    def git_config(self, host: str) -> list[str]:
        """Return the NAME=VALUE settings that let git fetch with the user's login."""

    def find_pull_request(self, reference: str) -> PullRequestState:
        """Read a pull request, given its URL or its number in the current repository."""

    def read_pull_request(self, pull: PullRequest) -> PullRequestState: ...

    def patches(self, pull: PullRequest) -> dict[str, str]:
        """Return the forge's own patch for each path. Inline comments must lie in their hunks."""

    def commit_tree(self, pull: PullRequest, commit: str) -> str | None:
        """Return the id of a commit's tree, or None if the forge can't tell."""

    def own_reviews(self, pull: PullRequest) -> list[OwnReview]:
        """List the reviews of the user's login, oldest first."""

    def last_edit_of_own_reviews(self, pull: PullRequest) -> datetime | None:
        """Return when anyone last edited a review of the user's login, if anyone has."""

    def review_payload(self, review: PullRequestReview) -> dict[str, Any]:
        """Return a review in the form in which it is sent, for `post --json`."""

    def create_review(self, pull: PullRequest, review: PullRequestReview) -> str:
        """Post a review together with its inline comments, or none of it, and return its URL."""

    def threads(self, pull: PullRequest) -> list[ReviewThread]:
        """List everyone's threads, without draft comments."""

    def conversation(self, pull: PullRequest) -> list[Comment]:
        """List the comments that belong to no thread, oldest first."""

    def reply(self, pull: PullRequest, thread: ReviewThread, body: str) -> None: ...

    def set_resolved(self, pull: PullRequest, thread: ReviewThread, is_resolved: bool) -> None: ...

    def names_an_issue(self, reference: str) -> bool:
        """Tell whether this is `#NUMBER` or the URL of an issue."""

    def read_issue(self, reference: str, near: PullRequest | None) -> Issue:
        """Read an issue. A number is looked up in the pull request's repository, or else in the current one."""

    def create_issue(self, title: str, body: str) -> str:
        """Create an issue in the current repository, and return its URL."""

    def replace_issue_body(self, number: str, body: str) -> str:
        """Replace the body of an issue in the current repository, and return its URL."""
