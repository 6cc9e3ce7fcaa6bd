"""A reply that has not been sent."""

from collections.abc import Callable

from rich.text import Text

from ...core.base.text import clip, count
from ...core.diff.changes import Capture
from ...core.model.answer import Reply
from ...core.model.draft import Draft
from ...core.model.session import Response, Session
from ...core.rules import ledger
from .. import actions
from ..actions import Action
from . import files, lines
from .lines import inline
from .theme import RenderTheme

_MOST_FILES = 8


def summary(session: Session, draft: Draft, saved: bool, disposition_key: str, theme: RenderTheme) -> Text:
    reply = draft.as_reply(session)
    stance = reply.stance or "none yet"
    parts = [inline("Disposition: ", (stance, theme.bold), (f" ({disposition_key} changes it)", theme.muted))]
    if due := {finding.id for finding in session.unwaived_findings}:
        answered = {it.finding for it in reply.responses if it.disposition == "fixed" or it.note.strip()}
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
    ids, are = ", ".join(finding_ids), "are" if len(finding_ids) > 1 else "is"
    return f"Note on {ids}" if response and response.disposition == "fixed" else f"Why {ids} {are} wrong"


def note_hint(response: Response | None, is_being_written: bool, key: Callable[[Action], str]) -> str:
    """It names keys only while they work, which is not in the box."""
    if response and response.disposition == "fixed":
        return "What you changed. It is optional." if is_being_written else f"{key(actions.NOTE)} adds a note."
    if is_being_written:
        return "The guard, the caller or the requirement that it misses."
    return f"{key(actions.FIXED)} if you fixed it, or {key(actions.PUSH_BACK)} to say why it is wrong."


def last_look(session: Session, reply: Reply, next_round: Capture, cautions: list[str], theme: RenderTheme) -> Text:
    """All that would be sent."""
    rows = [inline((f"! {caution}", theme.warning)) for caution in cautions]
    if cautions:
        rows.append(Text())

    snapshot, changed = next_round.snapshot, [file for file, _ in next_round.since]
    if session.judges_commits:
        rows.append(inline("Commit: ", ((snapshot.head or "")[:8], theme.bold), f" {clip(snapshot.title, 50)}"))
    how_much = count(len(changed), "file") if changed else "nothing"
    rows.append(inline(f"Changed since round {session.round}: ", (how_much, theme.bold)))
    rows += [inline(f"  {files.name(file)} ") + files.facts(file, theme) for file in changed[:_MOST_FILES]]
    if len(changed) > _MOST_FILES:
        rows.append(inline(f"  … and {len(changed) - _MOST_FILES:,} more"))

    rows += [Text(), inline("Disposition: ", (reply.stance or "revised", theme.bold))]
    for finding in ledger.unanswered(session, reply.responses):
        rows.append(inline((f"  {finding.id} unanswered ", theme.warning), (clip(finding.title, 50), theme.muted)))
    for response in reply.responses:
        is_from_a_thread = bool(response.comment_ids)  # so the person has not read it yet
        note = " ".join(response.note.split()) if is_from_a_thread else clip(response.note, 50)
        rows.append(inline(f"  {response.finding} {response.disposition} ", (note, theme.muted)))
    return Text("\n").join(rows)
