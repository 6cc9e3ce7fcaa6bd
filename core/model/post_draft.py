"""A person's edits of what is posted on a pull request. Like a reply's draft, they are not part of the session."""

from collections.abc import Collection
from typing import Literal

from ..base.model import Model
from ..base.text import checksum
from .finding import Severity
from .session import Session

ReviewEvent = Literal["comment", "approve", "request-changes"]


class Words(Model):
    """A text of the person's own that is posted once."""

    text: str
    occasion: str  # what it was written in answer to, since the same text may be meant again later

    @classmethod
    def on_the_round(cls, session: Session, text: str, finding_id: str = "") -> "Words | None":
        occasion = f"{session.round} {session.snapshot.digest} {finding_id}"
        return cls(text=text, occasion=occasion) if text else None

    @classmethod
    def in_a_thread(cls, session: Session, text: str, thread_id: str) -> "Words | None":
        threads = session.discussion.threads if session.discussion else []
        remarks = [remark.id for thread in threads if thread.id == thread_id for remark in thread.remarks]
        return cls(text=text, occasion=f"{thread_id} {max(remarks, default=0)}") if text else None

    @property
    def id(self) -> str:
        """Return what is posted with the text, so that an interrupted post does not send it twice."""
        return checksum(self.text, self.occasion)


class FindingDraft(Model):
    """How one finding is posted. Each default leaves it as the record has it."""

    is_left_out: bool = False
    severity: Severity | None = None
    text: str = ""  # the person's own wording. Its first line is the title
    is_without_code: bool = False  # its replacement and its reproduction are not posted
    update: Words | None = None  # in place of our next reply about it


class PostDraft(Model):
    findings: dict[str, FindingDraft] = {}  # by the finding's id
    replies: dict[str, Words] = {}  # by the thread's id
    summary: Words | None = None
    # These two are about what the person has read, so they hold for one round.
    round: int = 0
    event: ReviewEvent = "comment"
    keeps_summary: bool | None = None  # whether the model's is posted. If None, it is unless the review was edited

    def of(self, finding_id: str) -> FindingDraft:
        return self.findings.get(finding_id) or FindingDraft()

    def update_on(self, session: Session, finding_id: str) -> Words | None:
        """Return the person's wording of a finding's news, unless a later round has brought other news."""
        update = self.of(finding_id).update
        return update if update and update == Words.on_the_round(session, update.text, finding_id) else None

    @property
    def words(self) -> list[Words]:
        updates = (edits.update for edits in self.findings.values())
        return [words for words in (self.summary, *self.replies.values(), *updates) if words]

    def with_changes(self, **fields: object) -> "PostDraft":
        return self.model_copy(update=fields)

    def with_finding(self, finding_id: str, **fields: object) -> "PostDraft":
        return self.with_changes(findings=self.findings | {finding_id: self.of(finding_id).model_copy(update=fields)})

    def with_reply(self, thread_id: str, reply: Words | None) -> "PostDraft":
        replies = self.replies | {thread_id: reply}
        return self.with_changes(replies={id: words for id, words in replies.items() if words})

    def brought_to(self, round: int) -> "PostDraft":
        return self if round == self.round else self.with_changes(round=round, event="comment", keeps_summary=None)

    def without_words(self, ids: Collection[str]) -> "PostDraft":
        """Forget the texts that have been posted."""
        draft = self.with_changes(replies={id: words for id, words in self.replies.items() if words.id not in ids})
        if self.summary and self.summary.id in ids:
            draft = draft.with_changes(summary=None)
        for id, edits in self.findings.items():
            if edits.update and edits.update.id in ids:
                draft = draft.with_finding(id, update=None)
        return draft
