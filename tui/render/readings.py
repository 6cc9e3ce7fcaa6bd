"""A round's readings: how far they have come, and what each one said."""

from collections.abc import Callable

from rich.style import Style
from rich.text import Text

from ...core.model import names
from ...core.model.session import Message, Session
from ...core.model.turn import ReadingRun, ReadingState, Turn
from ...core.present import wording
from .lines import Line, inline, wrapped
from .theme import RenderTheme

_MARKS: dict[ReadingState, str] = {
    "waiting": "○",
    "running": "◉",
    "done": "✓",
    "kept": "✓",
    "failed": "✗",
    "stopped": "○",
}
_WORDS: dict[ReadingState, str] = {"running": "reading", "kept": "done"}
_MOST_NUMBERED, _MOST_MARKED = 12, 30  # parts, so that a line fits in 80 columns


def summaries(
    session: Session,
    message: Message,
    render: Callable[[str, int, RenderTheme], list[Line]],
    width: int,
    theme: RenderTheme,
) -> list[Line]:
    """Each under its reviewer's name and verdict."""
    parts = len(session.snapshots[message.round - 1].parts)
    rows: list[Line] = []
    for reading in wording.objections_first(message.readings):
        colour = theme.good if reading.verdict == "approve" else theme.warning
        rows += wrapped(inline((wording.reading_title(reading, parts), colour + theme.bold)), width)
        rows += [*render(reading.summary, width, theme), []]
    return rows[:-1]


def board(turn: Turn, theme: RenderTheme) -> list[Text]:
    """One line for each reviewer, with a mark for each part. Nothing for a turn of one reading."""
    if len(turn.readings) < 2:
        return []
    by_reviewer: dict[str, list[ReadingRun]] = {}
    for run in turn.readings:
        by_reviewer.setdefault(run.reviewer, []).append(run)
    if all(len(runs) == 1 for runs in by_reviewer.values()):
        return [Text("   ").join(_whole_change(runs[0], theme) for runs in by_reviewer.values())]
    width = max(len(names.of(reviewer)) for reviewer in by_reviewer)
    return [_parts(names.of(name).ljust(width), runs, theme) for name, runs in by_reviewer.items()]


def _style(state: ReadingState, theme: RenderTheme) -> Style:
    styles = {"running": theme.secondary, "done": theme.good, "kept": theme.good, "failed": theme.bad}
    return styles.get(state, theme.muted)


def _whole_change(run: ReadingRun, theme: RenderTheme) -> Text:
    style = _style(run.state, theme)
    word = _WORDS.get(run.state, run.state)
    return inline((f"{_MARKS[run.state]} ", style), (names.of(run.reviewer), theme.bold), (f" {word}", style))


def _parts(name: str, runs: list[ReadingRun], theme: RenderTheme) -> Text:
    line = inline((f"{name}  ", theme.bold))
    if len(runs) <= _MOST_MARKED:
        for run in runs:
            number = f"{run.part} " if len(runs) <= _MOST_NUMBERED else ""
            line.append(f"{_MARKS[run.state]}{number}", _style(run.state, theme))
        line.append(" ")
    line.append(f"{sum(run.is_in for run in runs)} of {len(runs)} parts read", theme.muted)
    if failed := sum(run.state == "failed" for run in runs):
        line.append(f", {failed} failed", theme.bad)
    return line
