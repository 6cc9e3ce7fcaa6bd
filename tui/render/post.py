"""Draw the post screen's checklist and its preview."""

from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from rich.style import Style
from rich.text import Text

from ...core.base.text import flattened
from ...core.model.finding import Finding, in_triage_order
from ...core.model.post_draft import PostDraft, ReviewEvent
from ...core.model.session import Session
from ...core.present import wording
from . import lines
from .lines import Line, RenderTheme, inline, prose

if TYPE_CHECKING:
    from ...core.usecases.post import Post

_LABEL_WIDTH = 11


class Entry(NamedTuple):
    """A row of the checklist."""

    kind: Literal["event", "summary", "model_summary", "finding", "reply"]
    id: str = ""  # of the finding, or of the thread


def entries(session: Session, draft: PostDraft) -> list[Entry]:
    findings = [Entry("finding", finding.id) for finding in in_triage_order(session.findings)]
    replies = [Entry("reply", id) for id in draft.replies]
    return [Entry("event"), Entry("summary"), Entry("model_summary"), *findings, *replies]


def entry_line(entry: Entry, post: "Post", draft: PostDraft, width: int, theme: RenderTheme) -> Line:
    """Draw a row. `draft` is as typed, so it may be a moment ahead of the post."""
    session = post.target.session
    if entry.kind == "event":
        return lines.justified_line(_label("Verdict", theme) + _events(draft.event, theme), Text(), width)
    if entry.kind == "summary":
        text = inline(flattened(draft.summary.text)) if draft.summary else inline(("none of your own", theme.muted))
        return lines.justified_line(_label("Summary", theme) + text, Text(), width)
    if entry.kind == "model_summary":
        name = inline((f"{wording.reviewers(session)}'s summary", Style() if post.has_model_summary else theme.muted))
        fate = inline(("in the body" if post.has_model_summary else "left out", theme.muted))
        return lines.justified_line(_box(post.has_model_summary, theme) + name, fate, width)
    if entry.kind == "reply":
        reply = draft.replies.get(entry.id)
        text = inline(("Your reply ", theme.role["proposer"]), flattened(reply.text) if reply else "")
        return lines.justified_line(_box(True, theme) + text, inline(("in a thread", theme.muted)), width)
    finding = session.finding(entry.id)
    assert finding
    return _finding_line(finding, post, draft, width, theme)


def _finding_line(finding: Finding, post: "Post", draft: PostDraft, width: int, theme: RenderTheme) -> Line:
    edits, fate = draft.of(finding.id), post.fates[finding.id]
    severity = edits.severity or finding.severity
    box = _box(fate.is_sent, theme) if fate.is_sent or edits.is_left_out else inline((" ·  ", theme.muted))
    label = (f"{finding.id} {severity} ".ljust(_LABEL_WIDTH), theme.severity[severity] if fate.is_sent else theme.muted)
    is_edited = edits.text or edits.severity or edits.update or edits.is_without_code
    title = edits.text.strip().partition("\n")[0] or finding.title
    text = inline(label, ("✎ " if is_edited else "", theme.accent), (title, Style() if fate.is_sent else theme.muted))
    return lines.justified_line(box + text, inline((fate.words, theme.muted)), width)


def _label(text: str, theme: RenderTheme) -> Text:
    return inline((text.ljust(_LABEL_WIDTH - 2), theme.bold))


def _box(is_ticked: bool, theme: RenderTheme) -> Text:
    return inline(("[x] ", theme.good) if is_ticked else ("[ ] ", theme.muted))


def _events(chosen: ReviewEvent, theme: RenderTheme) -> Text:
    names = [(event.replace("-", " "), event == chosen) for event in get_args(ReviewEvent)]
    return Text("  ").join(
        inline((f"◉ {name}", theme.accent) if on else (f"○ {name}", theme.muted)) for name, on in names
    )


def text_lines(heading: str, markdown: str, width: int, theme: RenderTheme) -> list[Line]:
    """Draw the Markdown source, because rendering it could hide some of what is sent."""
    title = lines.wrapped(inline((f"── {heading}", theme.accent)), width)
    return [*title, *lines.wrapped(prose(markdown.strip()), width), []]
