"""What is to be posted on a pull request, or has been."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...base.text import count, series
from ...forges import gh, reviews
from ...model.source import PullRequest
from ...present.pull_request import PullRequestReview, ThreadReply, without_marker
from ...rules.seen import Seen


@dataclass(frozen=True)
class Post:
    """Only what the pull request lacks."""

    session_id: str
    seen: Seen  # the session as it was when this was prepared
    pull_request: PullRequest
    folder: Path
    review: PullRequestReview | None
    replies: list[ThreadReply]
    cautions: list[str]
    url: str | None = None  # of the round's review, once that is on GitHub
    is_sent: bool = False

    @property
    def round(self) -> int:
        return self.seen.round

    @property
    def api(self) -> gh.Api:
        return gh.Api(self.pull_request.host, self.folder)

    @property
    def is_empty(self) -> bool:
        return self.review is None and not self.replies

    @property
    def summary(self) -> str:
        parts = []
        if self.review:
            comments = self.review.comments
            parts.append(f"a review with {count(len(comments), 'inline comment')}" if comments else "a review")
        if self.replies:
            parts.append(f"a reply in {count(len(self.replies), 'thread')}")
        return series(parts or ["nothing"])

    @property
    def question(self) -> str:
        return f"Post {self.summary} on {self.pull_request.url}?"

    @property
    def texts(self) -> list[tuple[str, str]]:
        """Where each goes, and its Markdown."""
        texts = []
        if self.review:
            texts.append((f"Review of {self.review.commit[:12]}", self.review.body))
            texts += [(f"On {it.anchor.path}:{it.anchor.last}", it.body) for it in self.review.comments]
        for reply in self.replies:
            texts.append(
                (f"In {reply.marker.finding}'s thread{', to resolve it' if reply.settles else ''}", reply.body)
            )
        return [(place, without_marker(body)) for place, body in texts]

    def as_json(self) -> dict[str, Any]:
        return {
            "session_id": self.session_id,
            "round": self.round,
            "pull_request": self.pull_request.url,
            "posted": self.is_sent and not self.is_empty,
            "url": self.url,
            "review": reviews.fields(self.review) if self.review else None,
            "replies": [{"finding": it.marker.finding, "body": it.body, "settles": it.settles} for it in self.replies],
            "cautions": self.cautions,
        }
