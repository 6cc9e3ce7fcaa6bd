"""The messages of the scratchpad."""

from ...core.base.text import duration
from ...core.model import names
from ...core.model.finding import PROOF, TESTS
from ...core.model.session import Message, Session
from ...core.present import wording
from . import lines, readings, writing
from .lines import Line, inline, prose, wrapped
from .theme import RenderTheme


def message_lines(session: Session, message: Message, width: int, theme: RenderTheme) -> list[Line]:
    style, inner = theme.role[message.role], width - 2
    facts = [message.model, duration(message.seconds) if message.seconds else None]
    after_byline = "".join(f" · {fact}" for fact in facts if fact)
    rows = wrapped(inline((wording.byline(message), style + theme.bold), (after_byline, theme.muted)), inner)
    if message.role == "proposer":
        rows += wrapped(inline((wording.edits(session.snapshots[message.round - 1]), theme.muted)), inner)
    if message is session.messages[0] and (remembered := wording.remembered(session)):
        rows += wrapped(inline((remembered, theme.muted)), inner)

    steps = _steps(session, message, inner, theme)
    if len(message.readings) > 1:
        rows += [[], *readings.summaries(session, message, writing.formatted, inner, theme)]
    elif message.body.strip():
        rows += writing.formatted(message.body, inner, theme)
    if steps and message.body.strip():
        rows.append([])
    rows += steps

    last_of_its_round = [other for other in session.messages if other.round == message.round][-1]
    if message is last_of_its_round:
        for flag in session.flags:
            if flag.round == message.round:
                rows += wrapped(prose(f"! {flag.message}", theme.warning), inner)
    return lines.indented(rows, "▎ ", style)


def _steps(session: Session, message: Message, width: int, theme: RenderTheme) -> list[Line]:
    """What the message did to each finding."""
    rows, authors = [], wording.authors(message)
    for finding in session.findings:
        for step in finding.argument[1:] if finding.is_comment else finding.argument:
            is_by_a_run = step.author in (TESTS, PROOF)
            if (step.round, step.role) == (message.round, message.role) and (step.author in authors or is_by_a_run):
                note = finding.title if step.action == "raised" else step.note
                by = ""
                if is_by_a_run or len(authors) > 1:
                    by = f" by {wording.speaker(session, step)}"
                rows += writing.labelled(f"{finding.id} {step.action}{by}", theme.role[step.role], note, width, theme)
    return rows


def rulings(session: Session, width: int, theme: RenderTheme) -> list[Line]:
    rows = []
    for finding in session.findings:
        if finding.is_comment:
            label = f"{finding.id}. {names.of(finding.raised_by)} commented"
            rows += writing.labelled(label, theme.role["proposer"] + theme.bold, finding.title, width, theme)
        for ruling in wording.rulings(session, finding):
            rows += writing.ruling(f"{finding.id}. {ruling}", width, theme)
    return [[], *rows] if rows else []
