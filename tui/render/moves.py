"""What a person is shown before a move on a finding or a line."""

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
from ...core.model.session import Response, Session
from ...core.present import wording
from ...core.quotes import replacement
from ...core.rules import ledger, panel
from .. import actions
from ..actions import Action
from . import files, lines
from .lines import inline, prose
from .theme import RenderTheme

SEVERITIES: tuple[Severity, ...] = ("major", "minor", "nit", "blocker")  # the usual one first
_TITLE_CHARS = 200


class Prompt(NamedTuple):
    """What a `Compose` dialog asks for."""

    title: str
    about: Text  # what it is about, and what will come of it
    hint: str
    choices: Sequence[str] = ()  # one of them goes with the text
    is_optional: bool = False


def _about(finding: Finding, consequence: str, theme: RenderTheme) -> Text:
    title = inline((clip(finding.title, _TITLE_CHARS), theme.bold))
    return Text("\n").join([title, inline((consequence, theme.muted))])


def question_prompt(session: Session, finding: Finding, theme: RenderTheme) -> Prompt:
    title = f"Ask {names.of(panel.judge_of(session, finding))} about {finding.id}"
    return Prompt(title, _about(finding, "It costs one call, and no round.", theme), "What do you want to know?")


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
    """`groups` are the sets of findings to choose from."""
    notice = wording.auto_notice(session.repo_root, agent, stages=session.source == "staged")
    about = inline((f"{notice} Its answers go into your draft.", theme.muted))
    choices = [clip(", ".join(ids), 40) for ids in groups]
    what = groups[0][0] if len(groups) == 1 and len(groups[0]) == 1 else "findings"
    return Prompt(f"Hand {what} to {names.of(agent)}", about, "An instruction, if you like", choices, True)


def comment_prompt(place: Place, theme: RenderTheme) -> Prompt:
    where = f"{place.file or 'plan'}:{place.line}{' (deleted line)' if place.side == 'old' else ''}"
    about = inline(("A major or a blocker must be fixed or waived before it can agree.", theme.muted))
    return Prompt(f"Comment on {where}", about, "What is wrong here?", SEVERITIES)


def edit_preview(change: LineEdit, theme: RenderTheme) -> Table:
    """A table, so that a line that wraps stays clear of the marks."""
    old, new = highlights.mark_edit(change.before, change.after)
    above, before, after, below = (
        _texts(change.above),
        list(map(prose, old)),
        list(map(prose, new)),
        _texts(change.below),
    )
    for index, ranges in highlights.changed_words([it.plain for it in before], [it.plain for it in after]).items():
        for start, stop in ranges:
            [*before, *after][index].stylize(theme.bold + Style(underline=True), start, stop)
    table = Table.grid(Column(), Column(overflow="fold"), padding=(0, 1))
    table.add_row("", inline((f"{change.file or 'plan'}:{change.line}", theme.bold)))
    for mark, texts, style in (
        (" ", above, theme.muted),
        ("-", before, theme.bad),
        ("+", after, theme.good),
        (" ", below, theme.muted),
    ):
        for text in texts:
            table.add_row(mark, text, style=style)
    return table


def _texts(lines: str) -> list[Text]:
    return [prose(line) for line in replacement.without_line_ends(lines)]


# A reply that has not been sent.


_MOST_FILES = 8


def draft_summary(session: Session, draft: Draft, saved: bool, disposition_key: str, theme: RenderTheme) -> Text:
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


def reply_preview(session: Session, reply: Reply, next_round: Capture, cautions: list[str], theme: RenderTheme) -> Text:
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
