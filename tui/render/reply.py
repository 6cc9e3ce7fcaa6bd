"""Draw a reply before it is sent: the answer to each finding, and what has changed in the work."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...core.base.text import clip, count, series
from ...core.model.finding import in_triage_order
from ...core.model.round import Response
from ...core.model.session import Session
from ...core.present import source_wording
from . import files, lines
from .lines import Line, RenderTheme, inline
from .moves import bequest_rows

if TYPE_CHECKING:
    from ...core.views import PreparedReply

_MOST_FILES = 8
_ANSWER_WIDTH = 16


def answers(session: Session, responses: Sequence[Response], width: int, theme: RenderTheme) -> list[Line]:
    """Draw a row for each open finding. Those that are waived share a row."""
    by_id = {response.finding: response for response in responses}
    rows: list[Line] = []
    waived: dict[str, list[str]] = {}
    for finding in in_triage_order(session.open_findings):
        response, waiver = by_id.get(finding.id), session.waiver(finding)
        if waiver:
            waived.setdefault(waiver, []).append(finding.id)
        if response is None and waiver:
            continue
        word, style = "unanswered", theme.warning
        if response:
            word = response.disposition.replace("pushback", "push back")
            style = theme.good if response.disposition == "fixed" else theme.primary
        label = f"{finding.id} {word}".ljust(_ANSWER_WIDTH)
        rows.append(lines.clipped_line(inline((label, style), finding.title), width))
        if response and response.note.strip():
            rows += _note(response, width, theme)
    for how, ids in waived.items():
        rows += lines.wrapped(inline((f"{series(ids)} {how}", theme.muted)), width)
    return rows


def _note(response: Response, width: int, theme: RenderTheme) -> list[Line]:
    note = lines.prose(response.note.strip(), theme.muted)
    return lines.hanging(note, width, " " * _ANSWER_WIDTH, theme.muted)


def changes(session: Session, prepared: "PreparedReply", width: int, theme: RenderTheme) -> list[Line]:
    """Draw what the next round would read, and the findings that it would inherit."""
    snapshot, changed = prepared.capture.snapshot, [file for file, _ in prepared.capture.since]
    rows = []
    if session.judges_commits:
        rows.append(inline("Commit: ", ((snapshot.head or "")[:8], theme.bold), f" {clip(snapshot.title, 50)}"))
    how_much = count(len(changed), "file") if changed else "nothing"
    rows.append(inline(f"Changed since round {session.round}: ", (how_much, theme.bold)))
    for file in changed[:_MOST_FILES]:
        rows.append(inline(f"  {source_wording.file_name(file)} ") + files.facts(file, theme))
    if len(changed) > _MOST_FILES:
        rows.append(inline(f"  … and {len(changed) - _MOST_FILES:,} more"))
    return [line for row in (*rows, *bequest_rows(prepared.bequests, theme)) for line in lines.wrapped(row, width)]
