"""What a person is shown before a move on a finding or a line."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

from ...core.base.text import clip
from ...core.diff import blanks, words
from ...core.model import names
from ...core.model.finding import Finding, LineEdit, Place, Severity
from ...core.model.session import Session
from ...core.present import wording
from ...core.quotes import replacement
from ...core.rules import panel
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


def question(session: Session, finding: Finding, theme: RenderTheme) -> Prompt:
    title = f"Ask {names.of(panel.judge_of(session, finding))} about {finding.id}"
    return Prompt(title, _about(finding, "It costs one call, and no round.", theme), "What do you want to know?")


def overruling(finding: Finding, theme: RenderTheme) -> Prompt:
    about = _about(finding, "It stops blocking, and the verdict says that you overruled it.", theme)
    return Prompt(f"Overrule {finding.id}", about, "Why it is wrong, or acceptable")


def deferral(finding: Finding, theme: RenderTheme) -> Prompt:
    about = _about(finding, "It stops blocking, and the verdict says that you deferred it.", theme)
    return Prompt(f"Defer {finding.id}", about, "Why it can wait, or where it is tracked")


def taking_back(finding: Finding, theme: RenderTheme) -> Prompt:
    about = _about(finding, "It is open again, and wants an answer.", theme)
    return Prompt(f"Take back the waiver of {finding.id}", about, "What changed your mind?")


def handing(session: Session, agent: str, groups: Sequence[Sequence[str]], theme: RenderTheme) -> Prompt:
    """`groups` are the sets of findings to choose from."""
    notice = wording.auto_notice(session.repo_root, agent, stages=session.source == "staged")
    about = inline((f"{notice} Its answers go into your draft.", theme.muted))
    choices = [clip(", ".join(ids), 40) for ids in groups]
    what = groups[0][0] if len(groups) == 1 and len(groups[0]) == 1 else "findings"
    return Prompt(f"Hand {what} to {names.of(agent)}", about, "An instruction, if you like", choices, True)


def comment(place: Place, theme: RenderTheme) -> Prompt:
    where = f"{place.file or 'plan'}:{place.line}{' (deleted line)' if place.side == 'old' else ''}"
    about = inline(("A major or a blocker must be fixed or waived before it can agree.", theme.muted))
    return Prompt(f"Comment on {where}", about, "What is wrong here?", SEVERITIES)


def edit(change: LineEdit, theme: RenderTheme) -> Table:
    """A table, so that a line that wraps stays clear of the marks."""
    old, new = blanks.of_edit(change.before, change.after)
    above, before, after, below = (
        _texts(change.above),
        list(map(prose, old)),
        list(map(prose, new)),
        _texts(change.below),
    )
    for index, ranges in words.changed([it.plain for it in before], [it.plain for it in after]).items():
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
