"""Draw a pull request's thread as a card in the diff."""

from typing import NamedTuple

from ...core.base.text import clip, count, flattened
from ...core.model.discussion import Remark, Thread
from ...core.model.post_draft import PostDraft
from ...core.model.session import Session
from ...core.rules import discussion
from . import findings, lines, markdown
from .lines import Line, RenderTheme, inline, wrapped


class ShownThread(NamedTuple):
    thread: Thread
    remarks: list[Remark]  # those that no finding's card shows
    reply: str  # the user's, which has not been posted
    is_outdated: bool


def shown_threads(session: Session, draft: PostDraft) -> list[ShownThread]:
    if session.discussion is None:
        return []
    has_moved = session.discussion.head != session.snapshot.head  # so their line numbers are not this round's
    shown = []
    for thread in session.discussion.threads:
        remarks, reply = discussion.new_remarks(session, thread), draft.replies.get(thread.id)
        if remarks or reply:
            shown.append(ShownThread(thread, remarks, reply.text if reply else "", has_moved or thread.place.outdated))
    return shown


def card(shown: ShownThread, is_in_place: bool, is_unfolded: bool, width: int, theme: RenderTheme) -> list[Line]:
    """Draw a thread. One that is not under its own line or finding says where it belongs."""
    thread, inner = shown.thread, width - findings.FRAME
    facts = []
    if not is_in_place:
        facts.append(f"{thread.place.name} (outdated)" if shown.is_outdated else thread.place.name)
    if thread.is_resolved:
        facts.append("resolved")
    title = f"New in {thread.findings[0]}'s thread" if thread.findings else "Thread"
    heading = lines.dotted([inline((text, theme.muted)) for text in (title, *facts)], theme.faint)
    if is_unfolded or not shown.remarks:
        rows = wrapped(heading, inner)
        for remark in shown.remarks:
            rows += wrapped(inline((remark.author, theme.bold)), inner)
            rows += lines.indented(markdown.render(remark.body, inner - 2, theme, marks=True), "  ")
    else:
        first = shown.remarks[0]
        heading += inline((f" · {first.author}: {clip(flattened(first.body), inner)}", theme.muted))
        rows = [lines.justified_line(heading, inline((count(len(shown.remarks), "comment"), theme.muted)), inner)]
    if shown.reply:
        rows += wrapped(inline(("Your reply", theme.accent), (" · not posted", theme.muted)), inner)
        rows += lines.indented(markdown.render(shown.reply, inner - 2, theme, marks=True), "  ")
    return findings.framed(rows, theme.faint if thread.is_resolved else theme.muted, width, theme)
