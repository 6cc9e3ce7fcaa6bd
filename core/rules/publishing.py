"""What of a session may be shown on a pull request, and how a person's edits change that. The record stays as it is."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..base import limits
from ..base.text import clip
from ..errors import Refusal
from ..model.finding import Finding
from ..model.post_draft import FindingDraft, PostDraft, Words
from ..model.session import Session
from . import checklist, guards

_TITLE_CHARS = 200


class Fate(NamedTuple):
    """Says whether a post sends a finding and, if so, where on the pull request it goes."""

    words: str  # for the user, such as "inline" or "left out"
    is_sent: bool = False
    is_hidden: bool = False  # it is private, or left out
    update: str | None = None  # the news about a finding that was posted before, as text that a person can edit


def why_private(session: Session, finding: Finding, posted_ids: Collection[str]) -> str | None:
    """Say why a finding can't be posted. `posted_ids` are those that are on the pull request already."""
    if finding.id in posted_ids:
        return None
    if session.waiver(finding) == "overruled":
        return "overruled"
    return "withdrawn" if finding.state == "withdrawn" else None


def is_hidden(session: Session, finding: Finding, draft: PostDraft, posted_ids: Collection[str]) -> bool:
    return draft.of(finding.id).is_left_out or why_private(session, finding, posted_ids) is not None


def is_edited(session: Session, draft: PostDraft, posted_ids: Collection[str]) -> bool:
    """Tell whether the findings to post differ from the reviewer's, so that its verdict may not fit them."""
    for finding in session.findings:
        edits = draft.of(finding.id)
        is_reworded = bool(edits.text or edits.severity) and not finding.is_comment
        if is_reworded or is_hidden(session, finding, draft, posted_ids):
            return True
    return False


def keeps_summary(session: Session, draft: PostDraft, posted_ids: Collection[str]) -> bool:
    """Tell whether the model's summary is posted. It would repeat whatever the person has taken out or reworded."""
    if draft.keeps_summary is not None:
        return draft.keeps_summary
    return not (draft.summary or is_edited(session, draft, posted_ids))


def edited_copy(session: Session, draft: PostDraft, posted_ids: Collection[str]) -> Session:
    """Return a copy without the findings that are private or left out, and with the others as they were edited."""
    hidden = {finding.id for finding in session.findings if is_hidden(session, finding, draft, posted_ids)}
    copy = session.model_copy(deep=True)
    for round in copy.rounds:
        requirements, round.requirements = round.requirements, []
        for requirement in requirements:
            finding = checklist.finding_for(session, requirement)
            if finding and draft.of(finding.id).text:  # the note is a part of the words that were replaced
                requirement.note = ""
            if not (finding and finding.id in hidden):
                round.requirements.append(requirement)
        if is_edited(session, draft, posted_ids):  # warnings would name these, and they may be the same faults
            round.lapsed_objections = []
            for reading in round.readings:
                reading.dropped = []
    copy.findings = [finding for finding in copy.findings if finding.id not in hidden]
    for finding in copy.findings:
        finding.same_place = [id for id in finding.same_place if id not in hidden]
        _edit(finding, draft.of(finding.id))
    return copy


def _edit(finding: Finding, edits: FindingDraft) -> None:
    finding.severity = edits.severity or finding.severity
    if edits.text:
        replaced = [text for text in (finding.body, finding.suggestion) if text]
        for step in finding.argument:  # a reviewer may report it again, instead of ruling on it
            if step.action == "raised" or (step.action == "upheld" and any(text in step.note for text in replaced)):
                step.note = ""
        title, _, body = edits.text.strip().partition("\n")
        finding.title, finding.suggestion = clip(title.strip(), _TITLE_CHARS), None
        finding.body = body.strip() if finding.title == title.strip() else edits.text.strip()
    if edits.is_without_code:
        finding.replacement = finding.reproduction = finding.why_no_reproduction = None
        finding.runs, finding.comparisons = [], {}


def text_to_reword(finding: Finding) -> str:
    """Return a finding's words in the form of `FindingDraft.text`."""
    if finding.is_comment:  # its title is the start of its body
        return finding.body
    suggestion = f"\n\nSuggestion: {finding.suggestion}" if finding.suggestion else ""
    return f"{finding.title}\n\n{finding.body}{suggestion}"


class Choices(NamedTuple):
    """The edits that can be given on the command line. Each default leaves the saved edit as it is."""

    without: Sequence[str] = ()
    included: Sequence[str] = ()
    summary: str | None = None
    keeps_summary: bool | None = None

    def only_omissions(self) -> "Choices":
        """Return the choices that take something out of a post, without those that add to it."""
        summary = "" if self.summary == "" else None
        return Choices(self.without, summary=summary, keeps_summary=False if self.keeps_summary is False else None)

    def applied_to(self, session: Session, draft: PostDraft) -> PostDraft:
        draft = draft.brought_to(session.round)
        left_out = [guards.require_finding(session, id).id for id in self.without]
        included = [guards.require_finding(session, id).id for id in self.included]
        if both := [id for id in left_out if id in included]:
            raise Refusal("bad_usage", f"{both[0]} can't be both left out and posted. Choose one.")
        for id in (*left_out, *included):
            draft = draft.with_finding(id, is_left_out=id in left_out)
        if self.summary is not None:
            limits.check_text("The summary", self.summary, limits.POSTED_CHARS)
            draft = draft.with_changes(summary=Words.on_the_round(session, self.summary.strip()))
        if self.keeps_summary is not None:
            draft = draft.with_changes(keeps_summary=self.keeps_summary)
        return draft
