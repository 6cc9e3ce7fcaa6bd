"""Draw what the user sees while making a move: its prompt, and a preview of the result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

from ...core.base.text import clip, without_line_ends
from ...core.diff import highlights
from ...core.model.finding import Finding, LineEdit
from ...core.rules import guards
from .lines import RenderTheme, inline, prose

if TYPE_CHECKING:
    from ...core.rules.inheritance import Bequest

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


def bequest_rows(bequests: Sequence["Bequest"], theme: RenderTheme) -> list[Text]:
    """List the findings of other sessions that a round would inherit."""
    rows = [
        inline((f"Inherits {session.session_id} {finding.id} ", theme.warning), clip(finding.title, 50))
        for session, finding, _ in bequests[:_MOST_BEQUESTS]
    ]
    if len(bequests) > _MOST_BEQUESTS:
        rows.append(inline((f"… and {len(bequests) - _MOST_BEQUESTS:,} more", theme.warning)))
    return rows
