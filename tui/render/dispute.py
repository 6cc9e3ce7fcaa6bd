"""A disputed finding: its code, and what each side said of it in each round."""

from rich.text import Text

from ...core.model.finding import RULINGS, Finding, Role, Step
from ...core.model.session import Message, Session
from ...core.present import wording
from ...core.quotes.evidence import NOT_FOUND
from . import findings, lines, proof, readings, writing
from .lines import Line, as_line, inline, wrapped
from .theme import RenderTheme

_BESIDE_THE_TITLE = 20  # columns. The pane's border has the title too, and cuts a long one


def position(session: Session, message: Message, width: int, theme: RenderTheme) -> list[Line]:
    if len(message.readings) > 1:
        return readings.summaries(session, message, as_written, width, theme)
    return as_written(wording.position(message), width, theme)


def as_written(text: str, width: int, theme: RenderTheme) -> list[Line]:
    return wrapped(writing.verbatim(text, theme), width)


def code(
    session: Session, finding: Finding, is_running: bool, around: int, width: int, theme: RenderTheme
) -> list[Line]:
    location = inline((wording.location(finding) or "The work as a whole", theme.bold), (" · ", theme.faint))
    title = inline((finding.title, theme.bold))
    rows = wrapped(title, width) if title.cell_len > width - _BESIDE_THE_TITLE else []
    rows += findings.flags_and_rulings(session, finding, width, theme)
    rows += wrapped(location + findings.evidence(finding, theme), width)
    if finding.reproduction:
        rows += wrapped(proof.sentence(session, finding, is_running, theme), width)
        rows += [] if is_running else proof.failure_in_brief(session, finding, width, theme)
    place = finding.place
    if place and place.line:
        rows += findings.excerpt(place, width, theme, around)
    if not (place and place.line) or place.outdated or finding.evidence in NOT_FOUND:
        rows += findings.quote(finding, width, theme)
    return rows


def rounds(session: Session, finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    half = (width - 3) // 2
    rows = []
    for round in range(finding.round, session.round + 1):
        rule = f"── Round {round} ".ljust(half + 1, "─") + "┬" + "─" * (width - half - 2)
        left = _one_side(session, finding, round, "proposer", half, theme)
        right = _one_side(session, finding, round, "reviewer", half, theme)
        rows += [as_line(Text(rule, theme.faint)), *lines.columns(left, right, half, theme.faint)]
    return rows


def _speaker(session: Session, step: Step) -> str:
    speaker = wording.speaker(session, step)
    return speaker[0].upper() + speaker[1:]


def _one_side(session: Session, finding: Finding, round: int, role: Role, width: int, theme: RenderTheme) -> list[Line]:
    rows = []
    for step in finding.history:
        if (step.round, step.role) == (round, role) and step.action not in RULINGS:  # those stand above
            rows.append(as_line(inline((f"{_speaker(session, step)}: {step.action}", theme.role[role] + theme.bold))))
            if step.action == "raised":
                rows += findings.body(finding, width, theme)
            elif step.note:
                rows += writing.formatted(step.note, width, theme, marks=True)
    if rows:
        return rows
    if round > finding.round:
        return wrapped(Text(f"The {role} said nothing on this point alone.", theme.muted), width)
    # The proposer speaks first in a round, so it answers a new finding only in the next.
    return wrapped(Text("Not yet answered.", theme.muted), width) if round == session.round else []
