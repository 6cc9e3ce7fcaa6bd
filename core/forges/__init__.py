"""Choosing a forge, such as GitHub, and reading back what we have posted on it.

We keep no record of our posts. Each starts with a hidden marker, so the forge itself tells what
has been posted. To add a forge, implement `Forge`, add it to `FORGES`, and pick it in `connect`.
"""

from collections.abc import Callable
from pathlib import Path

from ..model.source import PullRequest
from ..present.pull_request import ReviewMarker
from .forge import Forge, ReviewThread
from .github import GitHub

FORGES: dict[str, Callable[[Path], Forge]] = {"github": GitHub}


def connect(folder: Path) -> Forge:
    """Return the forge of the repository that a folder is in. This makes no request."""
    return FORGES["github"](folder)


class PostedReviews:
    """The reviews that we have posted on a pull request, and any draft of the user's own."""

    def __init__(self, forge: Forge, pull: PullRequest) -> None:
        self.urls: dict[ReviewMarker, str] = {}  # oldest first
        self.draft_url: str | None = None
        for review in forge.own_reviews(pull):
            if review.is_draft:
                self.draft_url = review.url
            elif marker := ReviewMarker.parse(review.body):
                self.urls.pop(marker, None)  # so that a repeated marker moves to the end
                self.urls[marker] = review.url

    def url_covering(self, marker: ReviewMarker) -> str | None:
        """Return the URL of a review that has this marker or a later one, if there is one."""
        markers = [posted for posted in self.urls if posted.session_id == marker.session_id]
        same_progress = [posted for posted in markers if posted.progress == marker.progress]
        # Only the latest of these counts, because a proof result can change and then change back.
        if same_progress and same_progress[-1] == marker:
            return self.urls[marker]
        for posted in markers:
            if posted.progress > marker.progress:
                return self.urls[posted]
        return None

    def has_round(self, marker: ReviewMarker) -> bool:
        """Tell whether the marker's round, or a later one, has been posted."""
        return any(posted.session_id == marker.session_id and posted.round >= marker.round for posted in self.urls)


def finding_threads(forge: Forge, pull: PullRequest, session_id: str) -> dict[str, ReviewThread]:
    """Return the threads that we started for a session, by the id of their finding."""
    threads: dict[str, ReviewThread] = {}
    for thread in forge.threads(pull):
        marker = thread.comments[0].marker
        if marker and marker.session_id == session_id:
            threads.setdefault(marker.finding, thread)
    return threads
