"""Draw what each side said in a round, for the scratchpad and the deadlock screen."""

from rich.style import Style
from rich.text import Text

from ...core.base.text import count, duration, short_series
from ...core.model import round
from ...core.model.finding import PROOF, TESTS
from ...core.model.round import Message, Reading
from ...core.model.session import Session
from ...core.present import overview, wording
from ...core.rules.flags import raised_flags
from . import lines, markdown
from .lines import Line, RenderTheme, inline, prose, wrapped

_MOST_NAMED = 6  # findings for each kind of step


def message_lines(session: Session, message: Message, in_full: bool, width: int, theme: RenderTheme) -> list[Line]:
    """Draw a message with its steps on findings. A round's flags follow its last message."""
    style, inner = theme.role[message.role], width - 2
    facts = [message.model, duration(message.seconds) if message.seconds else None]
    after_byline = "".join(f" · {fact}" for fact in facts if fact)
    rows = wrapped(inline((wording.byline(message), style + theme.bold), (after_byline, theme.muted)), inner)
    if message.role == "proposer":
        rows += wrapped(inline((wording.edits(session.round_at(message.round).snapshot), theme.muted)), inner)
    remembered = wording.remembered(session)
    if remembered and (message.round, message.role) == (1, "proposer"):
        rows += wrapped(inline((remembered, theme.muted)), inner)

    steps = _steps(session, message, inner, theme)
    if condensed := overview.condense(session, message):
        rows += wrapped(inline(condensed.tally), inner)
        for reading in condensed.shown + condensed.others if in_full else condensed.shown:
            source = inline((overview.source_of(message, reading), _colour(reading, theme) + theme.bold))
            rows += [[], *wrapped(source, inner), *markdown.render(reading.summary, inner, theme)]
        if condensed.others and not in_full:
            rows += wrapped(inline((f"▸ {condensed.others_in_words}", theme.muted)), inner)
    elif message.body.strip():
        rows += markdown.render(message.body, inner, theme)
    rows += steps

    is_last_of_its_round = message.role == "reviewer" or session.round_at(message.round).verdict is None
    if is_last_of_its_round:
        for flag in raised_flags(session):
            if flag.round == message.round:
                rows += wrapped(prose(f"! {flag.message}", theme.warning), inner)
    return lines.indented(rows, "▎ ", style)


def final_position(session: Session, message: Message, width: int, theme: RenderTheme) -> list[Line]:
    """Draw a side's last message word for word, for the deadlock screen."""
    if len(message.readings) < 2:
        return markdown.render_source(wording.position(message), width, theme)
    parts = len(session.round_at(message.round).snapshot.parts)
    return lines.separated(
        wrapped(inline((reading.heading(parts), _colour(reading, theme) + theme.bold)), width)
        + markdown.render_source(reading.summary, width, theme)
        for reading in round.objections_first(message.readings)
    )


def _colour(reading: Reading, theme: RenderTheme) -> Style:
    return theme.good if reading.verdict == "approve" else theme.warning


def _steps(session: Session, message: Message, width: int, theme: RenderTheme) -> list[Line]:
    """Name the findings that a message acted on. Their cards have what it said about each."""
    ids_by_action: dict[str, list[str]] = {}
    for finding in session.findings:
        if finding.inherited_from and (finding.round, "proposer") == (message.round, message.role):
            ids_by_action.setdefault("inherited", []).append(finding.id)
        # No message raised an inherited finding or a comment.
        steps = finding.argument[1:] if finding.is_comment or finding.inherited_from else finding.argument
        for step in steps:
            if (step.round, step.role) == (message.round, message.role):
                by_a_run = " by a run" if step.author in (TESTS, PROOF) else ""
                ids_by_action.setdefault(wording.Remark(step).deed + by_a_run, []).append(finding.id)
    raised = ids_by_action.pop("raised", [])
    deeds = [f"{short_series(ids, _MOST_NAMED)} {action}" for action, ids in ids_by_action.items()]
    if raised:
        deeds.append(f"{count(len(raised), 'finding')} raised")
    return wrapped(Text(" · ".join(deeds), theme.role[message.role]), width) if deeds else []
