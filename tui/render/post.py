"""Draw the post screen's checklist and its preview."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from rich.style import Style
from rich.text import Text

from ...core.base.text import flattened
from ...core.model.finding import Finding, in_triage_order
from ...core.model.post_draft import PostDraft, ReviewEvent
from ...core.model.session import Session
from ...core.present import wording
from ...core.present.escaping import without_zero_width_spaces
from ...core.rules.publishing import Fate
from . import lines
from .lines import Line, RenderTheme, inline, prose

_LABEL_WIDTH = 11


class Entry(NamedTuple):
    """A row of the checklist."""

    kind: Literal["event", "summary", "model_summary", "finding", "reply"]
    id: str = ""  # of the finding, or of the thread


class Shown(NamedTuple):
    """The data from which the checklist's rows are drawn.

    The draft changes at each key press. The other fields come from the latest preview, which follows a moment later.
    """

    session: Session
    draft: PostDraft
    fates: Mapping[str, Fate]
    has_model_summary: bool


def entries(session: Session, draft: PostDraft) -> list[Entry]:
    findings = [Entry("finding", finding.id) for finding in in_triage_order(session.findings)]
    replies = [Entry("reply", id) for id in draft.replies]
    return [Entry("event"), Entry("summary"), Entry("model_summary"), *findings, *replies]


def entry_line(entry: Entry, shown: Shown, width: int, theme: RenderTheme) -> Line:
    session, draft = shown.session, shown.draft
    if entry.kind == "event":
        events = [event.replace("-", " ") for event in get_args(ReviewEvent)]
        buttons = lines.radio_buttons(events, draft.event.replace("-", " "), theme)
        return lines.clipped_line(_label("Verdict", theme) + buttons, width)
    if entry.kind == "summary":
        text = inline(flattened(draft.summary.text)) if draft.summary else inline(("none of your own", theme.muted))
        return lines.clipped_line(_label("Summary", theme) + text, width)
    if entry.kind == "model_summary":
        is_kept = shown.has_model_summary
        name = inline((f"{wording.reviewers(session)}'s summary", Style() if is_kept else theme.muted))
        fate = inline(("in the body" if is_kept else "left out", theme.muted))
        return lines.justified_line(_box(is_kept, theme) + name, fate, width)
    if entry.kind == "reply":
        reply = draft.replies.get(entry.id)
        text = inline(("Your reply ", theme.role["proposer"]), flattened(reply.text) if reply else "")
        return lines.justified_line(_box(True, theme) + text, inline(("in a thread", theme.muted)), width)
    finding = session.finding(entry.id)
    assert finding
    return _finding_line(finding, shown, width, theme)


def _finding_line(finding: Finding, shown: Shown, width: int, theme: RenderTheme) -> Line:
    edits, fate = shown.draft.of(finding.id), shown.fates[finding.id]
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


def text_lines(heading: str, markdown: str, width: int, theme: RenderTheme) -> list[Line]:
    """Draw the Markdown source, because rendering it could hide some of what is sent."""
    title = lines.wrapped(inline((f"── {heading}", theme.accent)), width)
    return [*title, *lines.wrapped(prose(without_zero_width_spaces(markdown).strip()), width), []]
