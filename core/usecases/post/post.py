"""A post: the review and the replies that are due on a pull request, exactly as they would be sent."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...base.text import count, series
from ...errors import Refusal
from ...forges.forge import ReviewThread
from ...model.post_draft import PostDraft
from ...model.source import PullRequest
from ...present.markers import without_marker
from ...present.pull_request import PullRequestReview
from ...rules.publishing import Fate
from .target import Target

_REVIEWS = {"comment": "a review", "approve": "an approval", "request-changes": "a request for changes"}


class ThreadReply(NamedTuple):
    thread: ReviewThread
    finding: str | None  # None for a reply that the person wrote
    body: str
    settles: bool | None  # whether the thread should end up resolved or open. With None it is left as it is
    is_a_new_finding: bool = False


class PostText(NamedTuple):
    about: str  # the id of its finding or thread, or "" for the review's body
    heading: str  # says where it goes
    markdown: str


@dataclass(frozen=True)
class Post:
    """The review and replies to post on a pull request or, once `is_sent`, those that were posted."""

    target: Target
    draft: PostDraft  # the person's edits, without any that have been posted
    review: PullRequestReview | None
    replies: list[ThreadReply]
    fates: Mapping[str, Fate]  # by the finding's id
    url: str | None  # of the round's review, once that is on the forge
    cautions: list[str]
    obstacle: Refusal | None = None  # why it can't be sent as it is
    is_sent: bool = False

    @property
    def pull_request(self) -> PullRequest:
        return self.target.pull_request

    @property
    def round(self) -> int:
        return self.target.session.round

    @property
    def has_model_summary(self) -> bool:
        return self.review is not None and self.review.has_summary

    @property
    def is_empty(self) -> bool:
        return self.review is None and not self.replies

    @property
    def bodies(self) -> list[str]:
        """List the bodies of the replies and of the review, with their markers. Inline comments are not among them."""
        bodies = [reply.body for reply in self.replies]
        return [*bodies, self.review.body] if self.review else bodies

    @property
    def summary(self) -> str:
        parts = []
        if self.review:
            comments = f" with {count(len(self.review.comments), 'inline comment')}" if self.review.comments else ""
            parts.append(_REVIEWS[self.review.event] + comments)
        if self.replies:
            parts.append(f"a reply in {count(len({reply.thread.id for reply in self.replies}), 'thread')}")
        return series(parts or ["nothing"])

    @property
    def question(self) -> str:
        return f"Post {self.summary} on {self.pull_request.url}?"

    @property
    def texts(self) -> list[PostText]:
        """List each text of the post, without its hidden marker."""
        texts = []
        if self.review:
            kind = _REVIEWS[self.review.event].partition(" ")[2].capitalize()
            texts.append(PostText("", f"{kind}, at {self.review.commit[:12]}", self.review.body))
            for comment in self.review.comments:
                texts.append(PostText(comment.finding, f"On {comment.anchor.name}", comment.body))
        for reply in self.replies:
            heading = f"In the thread on {reply.thread.place.name}"
            if reply.settles is not None and reply.settles != reply.thread.is_resolved:
                heading += ", to resolve it" if reply.settles else ", to reopen it"
            texts.append(PostText(reply.finding or reply.thread.id, heading, reply.body))
        return [text._replace(markdown=without_marker(text.markdown)) for text in texts]

    @property
    def omissions(self) -> list[str]:
        """List what the session has that this post leaves out on purpose."""
        lines = [f"{id} is {fate.words}." for id, fate in self.fates.items() if fate.is_hidden]
        if self.review and not self.has_model_summary:
            lines.append("the model's summary, unless you pass --keep-summary.")
        return lines

    def with_caution(self, caution: str) -> "Post":
        return replace(self, cautions=[*self.cautions, caution])

    def require_sendable(self) -> None:
        if self.obstacle:
            raise Refusal(self.obstacle.code, self.obstacle.message, self.target.session.status)

    def as_json(self) -> dict[str, Any]:
        return {
            "session_id": self.target.session.session_id,
            "round": self.round,
            "pull_request": self.pull_request.url,
            "posted": self.is_sent and not self.is_empty,
            "url": self.url,
            "review": self.target.forge.review_payload(self.review) if self.review else None,
            "replies": [
                {"finding": reply.finding, "body": reply.body, "settles": bool(reply.settles)} for reply in self.replies
            ],
            "cautions": self.cautions,
        }
