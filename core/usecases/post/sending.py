"""Sending a post that a person has approved, and nothing of it twice."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from ...base import ci
from ...errors import Refusal
from ...forges.forge import ForgeError, ReviewThread
from ...forges.posted import Posted
from ...model.post_draft import PostDraft
from ...present.markers import without_marker, words_in
from ...present.pull_request import PullRequestReview
from ...rules.seen import Seen
from ...store.database import Store
from .. import discussion, personal, queries
from . import obstacles
from .composing import compose
from .post import Post, ThreadReply
from .target import Target


class PreviewOutdated(Refusal):
    """Another review was posted after the preview, so that other texts are now due."""

    def __init__(self) -> None:
        problem = "Another review was posted on the pull request just now, so nothing was sent."
        super().__init__("invalid_transition", f"{problem} Post again, to add what that lacks.")


def send_post(store: Store, approved: Post) -> Post:
    """Send a post, and return what was sent. That is less than was approved if some has arrived in the meantime."""
    approved.require_sendable()
    target, session_id = approved.target, approved.target.session.session_id
    if approved.is_empty:
        return replace(approved, is_sent=True)
    with _posting_lock(store):
        Seen.of(target.session).require_unchanged(queries.get(store, session_id).session)
        post = compose(target, approved.draft, _read_posted(target))
        if not _contents(post) <= _contents(approved):
            raise PreviewOutdated
        replies = post.replies
        if review := post.review:
            _require_same_head(post, review)
            # A finding that joins a thread goes first, since the review's marker will say that it has been posted.
            post = _send_replies(post, [reply for reply in replies if reply.is_a_new_finding])
            post = _send_review(post, review)
            replies = [reply for reply in replies if not reply.is_a_new_finding]
        try:
            post = _send_replies(post, replies)
        except Refusal as refusal:
            raise Refusal(refusal.code, f"{refusal.message} {_how_to_finish(target)}") from None
    personal.change_post_draft(store, session_id, partial(_without_what_was_sent, approved))
    discussion.refresh_after_a_post(store, queries.get(store, session_id).session, target.forge)
    return replace(post, is_sent=True)


def _contents(post: Post) -> set[tuple[object, str]]:
    """Return each text with where it goes. The markers are left out, since they may name another session's finding."""
    texts: list[tuple[object, str]] = [(reply.thread.id, reply.body) for reply in post.replies]
    if post.review:
        texts.append((post.review.event, post.review.body))
        texts += [(comment.anchor.name, comment.body) for comment in post.review.comments]
    return {(place, without_marker(body)) for place, body in texts}


def _how_to_finish(target: Target) -> str:
    command = f"negotiator post {target.session.session_id}"
    if target.pull_request != target.session.pull_request:
        command += f" --pr {target.pull_request.url}"
    step = "re-running the job" if ci.is_on_a_runner() else f"`{command}`"
    return f"The review is posted, but not every reply: {step} adds the rest."


def _without_what_was_sent(sent: Post, draft: PostDraft) -> PostDraft:
    """Clear the person's verdict, and those of their words that are now on the pull request."""
    ids = sent.target.posted.words | {id for body in sent.bodies for id in words_in(body)}
    return draft.without_words(ids).with_changes(event="comment", keeps_summary=None)


@contextmanager
def _posting_lock(store: Store) -> Iterator[None]:
    """Let one post be sent at a time, or two could both find the review missing and add it.

    The forge's client inherits the lock, so it is still held if we are killed during a request.
    """
    with store.open_lock_file("post.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.set_inheritable(lock.fileno(), True)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)


def _read_posted(target: Target) -> Posted:
    posted = Posted.read(target.forge, target.pull_request)
    if posted.draft_url:
        raise obstacles.pending_review(target, posted.draft_url)
    return posted


def _send_review(post: Post, review: PullRequestReview) -> Post:
    """Send the review, and return the post with the review as it was sent.

    If the review is rejected, send it once more with every finding in its body. One comment that
    the forge can't place fails the whole review, and the error does not say which.
    """
    try:
        return replace(post, url=_create_review(post, review))
    except ForgeError as error:
        if not error.may_be_bad_content:
            raise
        rejection = f"{post.target.forge.name} answered {error.http_status} to the inline comments"
    _require_same_head(post, review)
    if review.comments:
        post = post.with_caution(f"{rejection}, so the findings are in the body.")
    fallback = review._replace(body=review.fallback_body, comments=[])
    return replace(post, review=fallback, url=_create_review(post, fallback))


def _require_same_head(post: Post, review: PullRequestReview) -> None:
    if post.target.forge.read_pull_request(post.pull_request).head != review.commit:
        problem = f"#{post.pull_request.number} was pushed to just now, so nothing was posted."
        advice = "The job for its new head reviews that." if ci.is_on_a_runner() else "Run `post` again."
        raise Refusal("head_moved", f"{problem} {advice}")


def _create_review(post: Post, review: PullRequestReview) -> str:
    try:
        return post.target.forge.create_review(post.pull_request, review)
    except ForgeError as error:
        try:
            posted = _read_posted(post.target)
        except ForgeError:
            # A ForgeError would make the caller send the fallback, which could be a second review.
            step = "Re-run the job" if ci.is_on_a_runner() else "Run `post` again"
            advice = f"Can't tell whether the review arrived. {step}: it adds only what is missing."
            raise Refusal(error.code, f"{error.message} {advice}") from None
        for _, latest in posted.reviews_by(post.target.session.session_id)[-1:]:
            if latest.body.split("-->")[0] == review.body.split("-->")[0]:
                return latest.url  # the review arrived despite the error
        raise


def _send_replies(post: Post, replies: list[ThreadReply]) -> Post:
    left_open = []
    for reply in replies:
        # The reply goes last, because its marker says that we are done with the thread. If a
        # person resolves or reopens the thread after that, posting again leaves it so.
        if reply.settles is not None:
            has_worked = _try_to_set_resolved(post, reply.thread, reply.settles)
            if reply.settles and not has_worked:
                left_open.append(str(reply.finding))
        post.target.forge.reply(post.pull_request, reply.thread, reply.body)
    if left_open:
        names = ", ".join(left_open)
        return post.with_caution(f"{post.target.forge.name} did not let this login resolve the threads of {names}.")
    return post


def _try_to_set_resolved(post: Post, thread: ReviewThread, is_resolved: bool) -> bool:
    """Resolve or reopen a thread, and tell whether that worked. It takes more rights than a reply."""
    if thread.is_resolved == is_resolved:
        return True
    if not thread.may_toggle:
        return False
    try:
        post.target.forge.set_resolved(post.pull_request, thread, is_resolved)
    except ForgeError:
        return False
    return True
