"""A finding's thread. Each remark has its speaker above it, and a bar in that side's colour."""

from rich.style import Style
from rich.text import Text

from ...core.model import names
from ...core.model.finding import RULINGS
from ...core.present.conversation import Remark
from . import lines, writing
from .lines import Line, inline, wrapped
from .theme import RenderTheme


def latest(remarks: list[Remark]) -> list[Remark]:
    """What a folded card shows. An answer comes with its question."""
    return remarks[-2:] if remarks and remarks[-1].step.action == "answered" else remarks[-1:]


def thread(remarks: list[Remark], width: int, theme: RenderTheme) -> list[Line]:
    rows: list[Line] = []
    for remark in remarks:
        step, style = remark.step, _style(remark, theme)
        when = (f" · round {step.round}", theme.muted)
        heading = inline((names.of(step.author), style + theme.bold), (f" {remark.deed}", style), when)
        is_markdown = step.action == "answered"  # a note is shown with every mark that was typed
        rows += _spoken(heading, step.note, style, width, theme, marks=not is_markdown)
    return rows


def drafted_note(note: str, width: int, theme: RenderTheme) -> list[Line]:
    heading = inline(("Your draft", theme.primary + theme.bold), (" · not sent", theme.muted))
    return _spoken(heading, note, theme.faint, width, theme, marks=True)


def _style(remark: Remark, theme: RenderTheme) -> Style:
    if remark.lapsed:
        return theme.muted
    return theme.warning if remark.step.action in RULINGS else theme.role[remark.step.role]


def _spoken(heading: Text, words: str, bar: Style, width: int, theme: RenderTheme, marks: bool) -> list[Line]:
    rows = wrapped(heading, width - 2)
    if words.strip():
        rows += writing.formatted(words, width - 2, theme, marks)
    return [[], *lines.indented(rows, "▎ ", bar)]
