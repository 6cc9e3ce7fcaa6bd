"""A finding: its card in the diff, its row in the list, and the pieces of both."""

from rich.style import Style
from rich.text import Text

from ...core.diff.changes import PLAN_NAME
from ...core.diff.layout import Card
from ...core.model import names
from ...core.model.finding import RULINGS, Finding, Place, Role, Step
from ...core.model.session import PERSON, Message, Response, Session
from ...core.present import conversation, wording
from ...core.present.conversation import Remark
from ...core.quotes.evidence import NOT_FOUND
from . import lines, markdown, proof, status
from .lines import Line, as_line, inline, prose, wrapped
from .theme import RenderTheme

_FRAME = 5  # columns of a card that hold no text
_LABEL_WIDTH = 14
_GLYPHS = {"open": "●", "resolved": "✓", "withdrawn": "○", "waived": "◇"}


def _state(session: Session, finding: Finding) -> str:
    return "waived" if finding.state == "open" and session.waiver(finding) else finding.state


def colour(session: Session, finding: Finding, theme: RenderTheme) -> Style:
    return {"open": theme.severity[finding.severity], "resolved": theme.good}.get(_state(session, finding), theme.muted)


def _label(session: Session, finding: Finding, theme: RenderTheme) -> Text:
    name = f"{_GLYPHS[_state(session, finding)]} {finding.id} {finding.severity} "
    return inline((name.ljust(_LABEL_WIDTH), colour(session, finding, theme)))


def heading(session: Session, finding: Finding, theme: RenderTheme) -> Text:
    return Text.assemble(_label(session, finding, theme), inline((finding.title, theme.bold)))


def _standing(session: Session, finding: Finding, drafted: Response | None, theme: RenderTheme) -> Text:
    if drafted is None or _state(session, finding) != "open":
        return inline((wording.standing(session, finding), theme.muted))
    if drafted.disposition == "fixed":
        return inline(("✎ fixed", theme.good))
    return inline(("✎ push back", theme.primary) if drafted.note.strip() else ("✎ needs a reason", theme.bad))


def evidence(finding: Finding, theme: RenderTheme) -> Text:
    style = theme.bad + theme.bold if finding.evidence == "unverified" else theme.muted
    return inline((wording.evidence(finding), style))


def excerpt(place: Place, width: int, theme: RenderTheme, around: int) -> list[Line]:
    """The lines around a finding's own, which is marked."""
    texts = [prose(text.removesuffix("\r")) for text in place.excerpt]
    if theme.detailed:
        from . import syntax  # slow to import

        spans_by_line = syntax.spans(place.file or PLAN_NAME, [text.plain for text in texts])
        for text, spans in zip(texts, spans_by_line, strict=False):
            syntax.colour(text, spans, theme)
    drawn: list[Line] = []
    for number, text in enumerate(texts, place.excerpt_start):
        if number == place.line:
            rows = lines.hanging(text, width, f"▶{number:>4}  ", theme.faint)
            drawn += [lines.filled(row, width, theme.band) for row in rows]
        elif abs(number - (place.line or 0)) <= around:
            drawn += lines.hanging(text, width, f" {number:>4}  ", theme.faint)
    return drawn


def quote(finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    if not finding.quote:
        return []
    return lines.indented(wrapped(prose(finding.quote, theme.muted), width - 2), "» ", theme.muted)


def body(finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    rows = [] if finding.is_comment and finding.body == finding.title else markdown.render(finding.body, width, theme)
    if finding.suggestion:
        rows += [[], *markdown.render_labelled("Suggestion", theme.bold, finding.suggestion, width, theme, marks=False)]
    if finding.quote and finding.replacement is not None:
        code = prose(finding.replacement) if finding.replacement else Text("(nothing)", theme.muted)
        rows += [[], *wrapped(Text("In place of the quote", theme.bold), width)]
        rows += [row for line in code.split() for row in lines.hanging(line, width, "+ ", theme.good)]
    return rows


def _flags(session: Session, finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    flags = [prose(f"! {flag.message}", theme.warning) for flag in session.flags if flag.finding == finding.id]
    return [row for flag in flags for row in wrapped(flag, width)]


def flags_and_rulings(session: Session, finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    rows = _flags(session, finding, width, theme)
    for ruling in wording.rulings(session, finding):
        rows += markdown.ruling(ruling, width, theme)
    return rows


def card(
    session: Session,
    placed: Card,
    unfolded: bool,
    drafted: Response | None,
    edited: bool,
    is_running: bool,
    width: int,
    theme: RenderTheme,
) -> list[Line]:
    finding, place = placed.finding, placed.place
    inner = width - _FRAME
    outdated = bool(place and place.outdated)

    is_mine = finding.is_comment and finding.raised_by == PERSON
    raised = "raised by you" if is_mine else wording.raised_by(session, finding) or "raised"
    facts = [evidence(finding, theme)] if finding.is_from_a_reviewer else []
    facts.append(inline((f"{raised} in round {finding.round}", theme.muted)))
    if same_place := wording.same_place(finding):
        facts.append(inline((same_place, theme.primary)))
    if (outdated or not placed.in_diff) and (location := wording.location(finding)):
        facts.append(inline((location, theme.muted)))
    facts.append(_standing(session, finding, drafted, theme))
    if edited:
        facts.append(inline(("± you changed this code", theme.good)))
    rows = wrapped(heading(session, finding, theme), inner)
    rows += wrapped(lines.dotted(facts, theme.faint), inner)
    if finding.reproduction and unfolded:
        rows += wrapped(proof.explained_badge(session, finding, is_running, theme, edited), inner)
        rows += [] if is_running else proof.failure_in_brief(session, finding, inner, theme)
    elif finding.reproduction:
        rows += wrapped(proof.badge(session, finding, is_running, theme), inner)

    code_is_shown = placed.in_diff
    if unfolded and place and place.line and not placed.in_diff:
        code = excerpt(place, inner, theme, around=2)
        rows += code
        code_is_shown = bool(code)
    if outdated or finding.evidence in NOT_FOUND or not code_is_shown:
        rows += quote(finding, inner, theme)

    if unfolded:
        rows += body(finding, inner, theme)
    rows += _flags(session, finding, inner, theme)
    remarks = conversation.of(session, finding)
    rows += thread(remarks if unfolded else latest(remarks), inner, theme)
    if drafted and drafted.note and finding.state == "open":
        rows += drafted_note(drafted.note, inner, theme)

    boxed = lines.indented(rows, "┃ ", colour(session, finding, theme))
    return lines.indented((lines.filled(row, width - 2, theme.card) for row in boxed), "  ")


def height_of_last_exchange(session: Session, finding: Finding, width: int, theme: RenderTheme) -> int:
    return len(thread(latest(conversation.of(session, finding)), width - _FRAME, theme))


def list_row(
    session: Session, finding: Finding, drafted: Response | None, edited: bool, width: int, theme: RenderTheme
) -> Line:
    standing = _standing(session, finding, drafted, theme)
    if edited:
        standing = Text.assemble(("± edited ", theme.good), standing)
    if finding.evidence == "unverified":
        standing = Text.assemble(("quote not found ", theme.bad), standing)
    title = inline(finding.title if _state(session, finding) == "open" else (finding.title, theme.muted))
    if finding.is_comment:
        title = inline((f"{names.of(finding.raised_by)}: ", theme.role["proposer"])) + title
    elif wording.has_had_a_panel(session) and not finding.is_from_tests:
        follows_another = any(int(id[1:]) < int(finding.id[1:]) for id in finding.same_place)
        author = f"{'↳ ' if follows_another else ''}{wording.short_name(session, finding.raised_by)} "
        title = inline((author, theme.role["reviewer"])) + title
    return lines.justified_line(Text.assemble(_label(session, finding, theme), title), standing, width)


def proof_row(session: Session, finding: Finding, is_running: bool, width: int, theme: RenderTheme) -> Line:
    """Below its row in the list: under the title, if there is room."""
    badge = proof.badge(session, finding, is_running, theme)
    return lines.as_line(Text.assemble(" " * max(0, min(_LABEL_WIDTH, width - badge.cell_len)), badge))


# A finding's thread. Each remark has its speaker above it, and a bar in that side's colour.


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
        rows += markdown.render(words, width - 2, theme, marks)
    return [[], *lines.indented(rows, "▎ ", bar)]


# A disputed finding: its code, and what each side said of it in each round.


_BESIDE_THE_TITLE = 20  # columns. The pane's border has the title too, and cuts a long one


def final_position(session: Session, message: Message, width: int, theme: RenderTheme) -> list[Line]:
    if len(message.readings) > 1:
        return status.summaries(session, message, markdown.render_source, width, theme)
    return markdown.render_source(wording.position(message), width, theme)


def disputed_code(
    session: Session, finding: Finding, is_running: bool, around: int, width: int, theme: RenderTheme
) -> list[Line]:
    location = inline((wording.location(finding) or "The work as a whole", theme.bold), (" · ", theme.faint))
    title = inline((finding.title, theme.bold))
    rows = wrapped(title, width) if title.cell_len > width - _BESIDE_THE_TITLE else []
    rows += flags_and_rulings(session, finding, width, theme)
    rows += wrapped(location + evidence(finding, theme), width)
    if finding.reproduction:
        rows += wrapped(proof.explained_badge(session, finding, is_running, theme), width)
        rows += [] if is_running else proof.failure_in_brief(session, finding, width, theme)
    place = finding.place
    if place and place.line:
        rows += excerpt(place, width, theme, around)
    if not (place and place.line) or place.outdated or finding.evidence in NOT_FOUND:
        rows += quote(finding, width, theme)
    return rows


def dispute_rounds(session: Session, finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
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
                rows += body(finding, width, theme)
            elif step.note:
                rows += markdown.render(step.note, width, theme, marks=True)
    if rows:
        return rows
    if round > finding.round:
        return wrapped(Text(f"The {role} said nothing on this point alone.", theme.muted), width)
    # The proposer speaks first in a round, so it answers a new finding only in the next.
    return wrapped(Text("Not yet answered.", theme.muted), width) if round == session.round else []
