"""The reviews of a pull request, and what it takes to add one."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from ..model.source import PullRequest
from ..present.pull_request import InlineComment, PullRequestReview, ReviewMarker
from . import gh, shapes


class _Review(BaseModel):
    state: str
    body: str | None = None
    user: shapes.User | None = None
    html_url: shapes.Url | None = None


class _File(BaseModel):
    filename: str
    patch: str | None = None  # a binary or very long file has none


class _Tree(BaseModel):
    sha: shapes.ObjectId


class _Commit(BaseModel):
    tree: _Tree


class _Viewer(BaseModel):
    viewer: shapes.User


class OwnReviews(NamedTuple):
    """What the user's login has on a pull request."""

    urls: dict[ReviewMarker, str]  # of those that we posted, oldest first
    has_pending: bool  # a draft of the user's, beside which GitHub takes no other

    def covering(self, marker: ReviewMarker) -> str | None:
        """The URL of a review that says as much as one with this marker would, or is later."""
        posted = [it for it in self.urls if it.session_id == marker.session_id]
        as_far = [it for it in posted if it.progress == marker.progress]
        if as_far[-1:] == [marker]:  # only the last, since a result of proof may change back
            return self.urls[marker]
        return next((self.urls[it] for it in posted if it.progress > marker.progress), None)

    def has_round(self, marker: ReviewMarker) -> bool:
        return any(it.session_id == marker.session_id and it.round >= marker.round for it in self.urls)


def _path(pull_request: PullRequest, tail: str) -> str:
    return f"repos/{pull_request.repository}/pulls/{pull_request.number}/{tail}"


def own(api: gh.Api, pull_request: PullRequest) -> OwnReviews:
    reviews = [shapes.parse(_Review, item, api) for item in api.get_pages(_path(pull_request, "reviews"))]
    logins = _own_logins(api) if reviews else ()
    urls: dict[ReviewMarker, str] = {}
    has_pending = False
    for review in reviews:
        if review.user is None or review.user.login not in logins:
            continue
        if review.state == "PENDING":
            has_pending = True
        elif marker := ReviewMarker.parse(review.body or ""):
            urls.pop(marker, None)  # so that it comes last
            urls[marker] = review.html_url or pull_request.url
    return OwnReviews(urls, has_pending)


def _own_logins(api: gh.Api) -> tuple[str, ...]:
    try:
        return (shapes.parse(shapes.User, api.get("user"), api).login,)
    except gh.Failed as failure:
        if failure.http_status != 403:
            raise
    # The token is an app's, as in Actions. GraphQL may leave out the suffix that its name has in REST.
    login = shapes.parse(_Viewer, api.graphql("query { viewer { login } }"), api).viewer.login
    return login, f"{login}[bot]"


def patches(api: gh.Api, pull_request: PullRequest) -> dict[str, str]:
    """GitHub's own, by path. It takes comments only inside their hunks."""
    files = [shapes.parse(_File, item, api) for item in api.get_pages(_path(pull_request, "files"))]
    return {file.filename: file.patch or "" for file in files}


def tree_of(api: gh.Api, pull_request: PullRequest, commit: str) -> str | None:
    try:
        return shapes.parse(_Commit, api.get(f"repos/{pull_request.repository}/git/commits/{commit}"), api).tree.sha
    except gh.Failed as failure:
        if failure.http_status != 404:
            raise
    return None


def fields(review: PullRequestReview) -> dict[str, Any]:
    """The event is never a verdict: that is a person's to give, and GitHub refuses one on their own pull request."""
    comments = [_comment_fields(comment) for comment in review.comments]
    return {"commit_id": review.commit, "event": "COMMENT", "body": review.body, "comments": comments}


def _comment_fields(comment: InlineComment) -> dict[str, Any]:
    anchor = comment.anchor
    side = "RIGHT" if anchor.side == "new" else "LEFT"
    start = {"start_line": anchor.first, "start_side": side} if anchor.first < anchor.last else {}
    return {"path": anchor.path, **start, "line": anchor.last, "side": side, "body": comment.body}


def create(api: gh.Api, pull_request: PullRequest, review: PullRequestReview) -> str:
    """Returns its URL."""
    created = shapes.parse(_Review, api.post(_path(pull_request, "reviews"), fields(review)), api)
    return created.html_url or pull_request.url
