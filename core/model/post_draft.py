"""A person's edits of what is posted on a pull request. Like a reply's draft, they are not part of the session."""

from typing import Literal
from uuid import uuid4

from pydantic import Field

from ..base.model import Model
from .finding import Severity

ReviewEvent = Literal["comment", "approve", "request-changes"]


class FindingDraft(Model):
    """How one finding is posted. Each default leaves it as the record has it."""

    is_left_out: bool = False
    severity: Severity | None = None
    text: str = ""  # the person's own wording. Its first line is the title
    is_without_code: bool = False  # its replacement and its reproduction are not posted
    update: str = ""  # the person's own wording of our next reply about it


class ReplyDraft(Model):
    """The person's reply in a thread."""

    text: str
    # This is posted with the reply, so that an interrupted post does not send it twice.
    id: str = Field(default_factory=lambda: uuid4().hex)


class PostDraft(Model):
    findings: dict[str, FindingDraft] = {}  # by the finding's id
    replies: dict[str, ReplyDraft] = {}  # by the thread's id
    summary: str = ""
    # These two are about what the person has read, so they hold for one round.
    round: int = 0
    event: ReviewEvent = "comment"
    keeps_summary: bool | None = None  # the model's. With None, it is kept unless the person has edited the review

    def of(self, finding_id: str) -> FindingDraft:
        return self.findings.get(finding_id) or FindingDraft()

    def with_changes(self, **fields: object) -> "PostDraft":
        return self.model_copy(update=fields)

    def with_finding(self, finding_id: str, **fields: object) -> "PostDraft":
        return self.with_changes(findings=self.findings | {finding_id: self.of(finding_id).model_copy(update=fields)})

    def without_reply(self, thread_id: str) -> "PostDraft":
        return self.with_changes(replies={id: reply for id, reply in self.replies.items() if id != thread_id})

    def with_reply_text(self, thread_id: str, text: str) -> "PostDraft":
        """Write the reply in a thread. Other words are another reply, even if the first has just been posted."""
        if not text:
            return self.without_reply(thread_id)
        return self.with_changes(replies=self.replies | {thread_id: ReplyDraft(text=text)})

    def brought_to(self, round: int) -> "PostDraft":
        return self if round == self.round else self.with_changes(round=round, event="comment", keeps_summary=None)

    def without_the_review(self) -> "PostDraft":
        """Forget what belongs to a single review, once that has been sent."""
        return self.with_changes(summary="", event="comment", keeps_summary=None)
