"""Draw what the user sees while making a move: the state of a draft, and previews of the result."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

from ...core.base.text import clip, count, without_line_ends
from ...core.diff import highlights
from ...core.model.draft import Draft
from ...core.model.finding import Finding, LineEdit
from ...core.model.round import Response
from ...core.model.session import Session
from ...core.present import source_wording
from ...core.rules import guards, ledger
from .. import actions
from ..actions import Action
from . import files, lines
from .lines import RenderTheme, inline, prose

if TYPE_CHECKING:
    from ...core.rules.inheritance import Bequest
    from ...core.views import PreparedReply

_MOST_FILES = 8
_MOST_BEQUESTS = 5


class Prompt(NamedTuple):
    """The content of a dialog that asks the user to write something."""

    title: str
    hint: str = ""
    about: Text | None = None  # the subject of a move, and its consequence
    choices: Sequence[str] = ()  # the user picks one of these along with the text
    is_optional: bool = False


def reason_prompt(title: str, hint: str, findings: Sequence[Finding], about: Text | None = None) -> Prompt:
    """Ask for the reason of a decision on these findings, and say so if it can be left out."""
    if guards.why_a_reason_is_needed(findings):
        return Prompt(title, hint, about)
    return Prompt(title, f"{hint} (optional)", about, is_optional=True)


def edit_preview(change: LineEdit, warning: str | None, theme: RenderTheme) -> Table:
    """Show an edit as a small diff, under any warning. A table keeps wrapped lines clear of the `-` and `+` column."""
    old, new = highlights.mark_edit(change.before, change.after)
    before, after = list(map(prose, old)), list(map(prose, new))
    changed = highlights.changed_words([text.plain for text in before], [text.plain for text in after])
    for index, text in enumerate(before + after):
        for start, stop in changed.get(index, []):
            text.stylize(theme.bold + Style(underline=True), start, stop)
    table = Table.grid(Column(), Column(overflow="fold"), padding=(0, 1))
    if warning:
        table.add_row("!", inline(warning), style=theme.warning + theme.bold)
    table.add_row("", inline((f"{change.file or 'plan'}:{change.line}", theme.bold)))
    for mark, texts, style in (
        (" ", map(prose, without_line_ends(change.above)), theme.muted),
        ("-", before, theme.bad),
        ("+", after, theme.good),
        (" ", map(prose, without_line_ends(change.below)), theme.muted),
    ):
        for text in texts:
            table.add_row(mark, text, style=style)
    return table


def draft_summary(session: Session, draft: Draft, saved: bool, disposition_key: str, theme: RenderTheme) -> Text:
    reply = draft.as_reply(session)
    stance = reply.stance or "none yet"
    parts = [inline("Disposition: ", (stance, theme.bold), (f" ({disposition_key} changes it)", theme.muted))]
    if due := {finding.id for finding in session.unwaived_findings}:
        answered = {response.finding for response in reply.responses if not response.lacks_a_reason}
        parts.append(inline(f"{len(answered & due)} of {len(due)} answered"))
    if draft.plan:
        parts.append(inline("plan revised"))
    if reply.body.strip():
        parts.append(inline("with a message"))
    if not draft.empty:
        parts.append(inline(("saved" if saved else "saving", theme.muted)))
    return lines.dotted(parts, theme.faint)


def note_title(finding_ids: list[str], response: Response | None) -> str:
    if not finding_ids:
        return "Note"
    ids = ", ".join(finding_ids)
    if response and response.disposition == "fixed":
        return f"Note on {ids}"
    return f"Why {ids} {'are' if len(finding_ids) > 1 else 'is'} wrong"


def note_hint(response: Response | None, is_being_written: bool, key: Callable[[Action], str]) -> str:
    """Return the note box's placeholder. It names no keys while the box has focus, as they would be typed."""
    if response and response.disposition == "fixed":
        return "What you changed. It is optional." if is_being_written else f"{key(actions.NOTE)} adds a note."
    if is_being_written:
        return "The guard, the caller or the requirement that it misses."
    return f"{key(actions.FIXED)} if you fixed it, or {key(actions.PUSH_BACK)} to say why it is wrong."


def bequest_rows(bequests: Sequence["Bequest"], theme: RenderTheme) -> list[Text]:
    """List the findings of other sessions that a round would inherit."""
    rows = [
        inline((f"Inherits {session.session_id} {finding.id} ", theme.warning), clip(finding.title, 50))
        for session, finding, _ in bequests[:_MOST_BEQUESTS]
    ]
    if len(bequests) > _MOST_BEQUESTS:
        rows.append(inline((f"… and {len(bequests) - _MOST_BEQUESTS:,} more", theme.warning)))
    return rows


def reply_preview(session: Session, prepared: "PreparedReply", theme: RenderTheme) -> Text:
    """Show everything that a reply would send."""
    reply, next_round, cautions, bequests = prepared
    rows = [inline((f"! {caution}", theme.warning)) for caution in cautions]
    if cautions:
        rows.append(Text())

    snapshot, changed = next_round.snapshot, [file for file, _ in next_round.since]
    if session.judges_commits:
        rows.append(inline("Commit: ", ((snapshot.head or "")[:8], theme.bold), f" {clip(snapshot.title, 50)}"))
    how_much = count(len(changed), "file") if changed else "nothing"
    rows.append(inline(f"Changed since round {session.round}: ", (how_much, theme.bold)))
    rows += [
        inline(f"  {source_wording.file_name(file)} ") + files.facts(file, theme) for file in changed[:_MOST_FILES]
    ]
    if len(changed) > _MOST_FILES:
        rows.append(inline(f"  … and {len(changed) - _MOST_FILES:,} more"))

    rows += [Text(), inline("Disposition: ", (reply.stance or "revised", theme.bold))]
    for finding in ledger.unanswered(session, reply.responses):
        rows.append(inline((f"  {finding.id} unanswered ", theme.warning), (clip(finding.title, 50), theme.muted)))
    for response in reply.responses:
        # Show a note from a pull request's thread in full, because the user has not read it yet.
        note = " ".join(response.note.split()) if response.comment_ids else clip(response.note, 50)
        rows.append(inline(f"  {response.finding} {response.disposition} ", (note, theme.muted)))
    return Text("\n").join(rows + bequest_rows(bequests, theme))
