"""Draw what the user sees before making a move: the prompts of dialogs, and previews of the result."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

from ...core.base.text import clip, count
from ...core.diff import highlights
from ...core.diff.changes import Capture
from ...core.model import names
from ...core.model.answer import Reply
from ...core.model.draft import Draft
from ...core.model.finding import Finding, LineEdit, Place, Severity
from ...core.model.round import Response
from ...core.model.session import Session
from ...core.present import source_wording, wording
from ...core.quotes import replacement
from ...core.rules import ledger, readings
from .. import actions
from ..actions import Action
from . import files, lines
from .lines import inline, prose
from .theme import RenderTheme

SEVERITY_CHOICES: tuple[Severity, ...] = ("major", "minor", "nit", "blocker")  # the default comes first
_TITLE_CHARS = 200
_MOST_FILES = 8


class Prompt(NamedTuple):
    """The content of a dialog that asks the user to write something."""

    title: str
    about: Text  # the subject of the move, and its consequence
    hint: str
    choices: Sequence[str] = ()  # the user picks one of these along with the text
    is_optional: bool = False


def _about(finding: Finding, consequence: str, theme: RenderTheme) -> Text:
    title = inline((clip(finding.title, _TITLE_CHARS), theme.bold))
    return Text("\n").join([title, inline((consequence, theme.muted))])


def question_prompt(session: Session, finding: Finding, theme: RenderTheme) -> Prompt:
    title = f"Ask {names.title(readings.judge_of(session, finding))} about {finding.id}"
    about = _about(finding, "It costs one call, and no round.", theme)
    return Prompt(title, about, "What do you want to know?")


def overrule_prompt(finding: Finding, theme: RenderTheme) -> Prompt:
    about = _about(finding, "It stops blocking, and the verdict says that you overruled it.", theme)
    return Prompt(f"Overrule {finding.id}", about, "Why it is wrong, or acceptable")


def defer_prompt(finding: Finding, theme: RenderTheme) -> Prompt:
    about = _about(finding, "It stops blocking, and the verdict says that you deferred it.", theme)
    return Prompt(f"Defer {finding.id}", about, "Why it can wait, or where it is tracked")


def reinstate_prompt(finding: Finding, theme: RenderTheme) -> Prompt:
    about = _about(finding, "It is open again, and wants an answer.", theme)
    return Prompt(f"Take back the waiver of {finding.id}", about, "What changed your mind?")


def hand_off_prompt(session: Session, agent: str, groups: Sequence[Sequence[str]], theme: RenderTheme) -> Prompt:
    """Ask which of `groups`, each a list of finding ids, to hand to the proposer agent."""
    notice = wording.auto_notice(session.repo_root, agent, stages=session.source.kind == "staged")
    about = inline((f"{notice} Its answers go into your draft.", theme.muted))
    choices = [clip(", ".join(ids), 40) for ids in groups]
    what = groups[0][0] if len(groups) == 1 and len(groups[0]) == 1 else "findings"
    return Prompt(
        f"Hand {what} to {names.title(agent)}", about, "An instruction, if you like", choices, is_optional=True
    )


def comment_prompt(place: Place, theme: RenderTheme) -> Prompt:
    where = f"{place.file or 'plan'}:{place.line}"
    if place.side == "old":
        where += " (deleted line)"
    about = inline(("A major or a blocker must be fixed or waived before it can agree.", theme.muted))
    return Prompt(f"Comment on {where}", about, "What is wrong here?", SEVERITY_CHOICES)


def edit_preview(change: LineEdit, theme: RenderTheme) -> Table:
    """Show an edit as a small diff. A table keeps wrapped lines clear of the `-` and `+` column."""
    old, new = highlights.mark_edit(change.before, change.after)
    before, after = list(map(prose, old)), list(map(prose, new))
    changed = highlights.changed_words([text.plain for text in before], [text.plain for text in after])
    for index, text in enumerate(before + after):
        for start, stop in changed.get(index, []):
            text.stylize(theme.bold + Style(underline=True), start, stop)
    table = Table.grid(Column(), Column(overflow="fold"), padding=(0, 1))
    table.add_row("", inline((f"{change.file or 'plan'}:{change.line}", theme.bold)))
    for mark, texts, style in (
        (" ", _context(change.above), theme.muted),
        ("-", before, theme.bad),
        ("+", after, theme.good),
        (" ", _context(change.below), theme.muted),
    ):
        for text in texts:
            table.add_row(mark, text, style=style)
    return table


def _context(code: str) -> list[Text]:
    return [prose(line) for line in replacement.without_line_ends(code)]


def draft_summary(session: Session, draft: Draft, saved: bool, disposition_key: str, theme: RenderTheme) -> Text:
    reply = draft.as_reply(session)
    stance = reply.stance or "none yet"
    parts = [inline("Disposition: ", (stance, theme.bold), (f" ({disposition_key} changes it)", theme.muted))]
    if due := {finding.id for finding in session.unwaived_findings}:
        answered = {
            response.finding for response in reply.responses if response.disposition == "fixed" or response.note.strip()
        }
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


def reply_preview(session: Session, reply: Reply, next_round: Capture, cautions: list[str], theme: RenderTheme) -> Text:
    """Show everything that a reply would send."""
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
    return Text("\n").join(rows)
