"""Sending a prepared post. GitHub's own state says what is done, so sending it again finishes it, and adds no more."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...base import paths
from ...errors import Refusal
from ...forges import gh, pull_requests, reviews, threads
from ...model.source import PullRequest
from ...present.pull_request import PullRequestReview, ThreadReply
from ...store.database import Store
from .. import queries
from .prepared import Post


def send_post(store: Store, post: Post) -> Post:
    """Call it only with a person's approval. Returns what was sent, which is less if some had arrived meanwhile."""
    if post.is_empty:
        return replace(post, is_sent=True)
    with _one_at_a_time():
        post.seen.require_unchanged(queries.get(store, post.session_id).session)
        sent = replace(post, review=None, replies=[], cautions=list(post.cautions), is_sent=True)
        own = _own_reviews(post)
        if post.review and (url := own.covering(post.review.marker)):
            sent = replace(sent, url=url)
        elif post.review:
            _require_the_same_head(post, post.review)
            sent = _with_review(sent, post.review)
        try:
            return _with_replies(sent, post.replies)
        except Refusal as refusal:
            rest = f"The review is posted, but not every reply: `negotiator post {post.session_id}` adds the rest."
            raise Refusal(refusal.code, f"{refusal.message} {rest}") from None


def pending_review(pull_request: PullRequest) -> Refusal:
    return Refusal(
        "pending_review",
        f"You have a pending review on #{pull_request.number}, and GitHub takes no other beside it. It is untouched. "
        f"Submit or discard it at {pull_request.url}/files, then post again.",
    )


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Or two would both find that the review is missing. A `gh` that outlives a kill holds the lock until it ends."""
    try:
        lock = (paths.folder() / "post.lock").open("w")
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.set_inheritable(lock.fileno(), True)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)


def _own_reviews(post: Post) -> reviews.OwnReviews:
    own = reviews.own(post.api, post.pull_request)
    if own.has_pending:
        raise pending_review(post.pull_request)
    return own


def _require_the_same_head(post: Post, review: PullRequestReview) -> None:
    if pull_requests.read(post.pull_request, post.folder).head != review.commit:
        message = f"#{post.pull_request.number} was pushed to just now, so nothing was posted. Run `post` again."
        raise Refusal("head_moved", message)


def _with_review(sent: Post, review: PullRequestReview) -> Post:
    """One comment that GitHub won't place fails the whole review, and the error does not say which."""
    try:
        return _with_review_tried_once(sent, review)
    except gh.Failed as failure:
        status = failure.http_status
        if status is None or not (status == 422 or status >= 500):
            raise
    _require_the_same_head(sent, review)
    if review.comments:
        sent.cautions.append(f"GitHub answered {status} to the inline comments, so the findings are in the body.")
    return _with_review_tried_once(sent, review.without_comments)


def _with_review_tried_once(sent: Post, review: PullRequestReview) -> Post:
    try:
        return replace(sent, review=review, url=reviews.create(sent.api, sent.pull_request, review))
    except gh.Failed:
        if url := _own_reviews(sent).covering(review.marker):  # it arrived all the same
            return replace(sent, review=review, url=url)
        raise


def _with_replies(sent: Post, replies: list[ThreadReply]) -> Post:
    posted = threads.of_findings(sent.api, sent.pull_request, sent.session_id) if replies else {}
    left_open = []
    for reply in replies:
        thread = posted.get(reply.marker.finding)
        if thread is None or not reply.marker.is_newer_than(thread.last_marker):
            continue
        # Before the reply, which marks the thread as done: what a person does to it afterwards then stays.
        if not _set_resolved(sent.api, thread, reply.settles) and reply.settles:
            left_open.append(reply.marker.finding)
        threads.reply(sent.api, sent.pull_request, thread, reply.body)
        sent.replies.append(reply)
    if left_open:
        sent.cautions.append(f"GitHub did not let this login resolve the threads of {', '.join(left_open)}.")
    return sent


def _set_resolved(api: gh.Api, thread: threads.Thread, is_resolved: bool) -> bool:
    """Whether it is so now. It takes more rights than a comment does."""
    if thread.is_resolved == is_resolved:
        return True
    if not thread.may_toggle:
        return False
    try:
        threads.set_resolved(api, thread, is_resolved)
    except gh.Failed:
        return False
    return True
