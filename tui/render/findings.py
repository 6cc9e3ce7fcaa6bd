"""Draw a finding: as a card in the diff, as a row in the list, and on the deadlock screen. Also draw questions."""

from collections.abc import Mapping
from typing import NamedTuple

from rich.style import Style
from rich.text import Text

from ...core.diff.changes import PLAN_NAME
from ...core.diff.layout import Card
from ...core.model import names
from ...core.model.finding import DECISIONS, PERSON, Finding, Place, Role
from ...core.model.job import QuestionJob
from ...core.model.post_draft import FindingDraft
from ...core.model.round import Response
from ...core.model.session import Session
from ...core.present import wording
from ...core.present.wording import Remark
from ...core.quotes.evidence import NOT_FOUND
from ...core.rules.flags import raised_flags
from . import lines, markdown, proof, syntax
from .lines import Line, RenderTheme, as_line, inline, prose, wrapped

FRAME = 5  # columns of a card that hold no text
_LABEL_WIDTH = 14
_DIALOG_WIDTH = 68
MARK_SIGN = "■ "
_BORDER_TITLE_MARGIN = 20  # columns of a pane's border that its title can't use


class Activity(NamedTuple):
    """Activity on findings that the session does not record yet. Each field is keyed by finding id."""

    drafted: Mapping[str, Response] = {}  # the user's unsent responses
    edited: frozenset[str] = frozenset()  # the user has changed their code
    running: frozenset[str] = frozenset()  # their reproductions are running
    marked: frozenset[str] = frozenset()  # the user's next move is made on them
    pending: Mapping[str, str] = {}  # a few words on a move that is queued, or with the proposer agent
    post_edits: Mapping[str, FindingDraft] = {}  # the user's edits of what is posted


def card(
    session: Session, placed: Card, unfolded: bool, activity: Activity, width: int, theme: RenderTheme
) -> list[Line]:
    """Draw a finding's card for the diff. A folded card has only its heading, its facts and its latest remark."""
    finding, place = placed.finding, placed.place
    drafted = activity.drafted.get(finding.id)
    edited, is_running = finding.id in activity.edited, finding.id in activity.running
    inner = width - FRAME
    outdated = bool(place and place.outdated)

    remarks = wording.remarks(session, finding)

    facts = _origin(session, finding, theme)
    location = wording.location(finding)
    if location and (outdated or not placed.in_diff or (finding.is_comment and finding.quoted_line_count > 1)):
        facts.append(inline((location, theme.muted)))
    if unsent := _unsent_state(session, finding, activity, theme):
        facts.insert(0, unsent)
    elif wording.state(session, finding) not in ("open", "taken over") and remarks[-1].step.action == "answered":
        facts.append(inline((wording.standing(session, finding), theme.muted)))  # otherwise its last remark says so
    if edited:
        facts.append(inline(("± you changed this code", theme.good)))
    mark = MARK_SIGN if finding.id in activity.marked else ""
    rows = wrapped(Text.assemble((mark, theme.accent), heading(session, finding, theme)), inner)
    if facts:
        rows += wrapped(lines.dotted(facts, theme.faint), inner)
    if unfolded:
        rows += proof.summary(session, finding, is_running, edited, inner, theme)
    else:
        rows += proof.brief_summary(session, finding, is_running, inner, theme)

    code_is_shown = placed.in_diff
    if unfolded and place and place.line and not placed.in_diff:
        code = excerpt(place, inner, theme, around=2)
        rows += code
        code_is_shown = bool(code)
    if outdated or finding.evidence in NOT_FOUND or not code_is_shown:
        rows += _quote(finding, inner, theme)

    if unfolded:
        rows += _body(finding, inner, theme)
    rows += _flags(session, finding, inner, theme)
    rows += _remarks(remarks if unfolded else _last_exchange(remarks), inner, theme)
    if drafted and drafted.note and finding.state == "open":
        byline = inline(("Your draft", theme.accent), (" · not sent", theme.muted))
        rows += _remark(byline, drafted.note, theme.faint, inner, theme, marks=True)

    return framed(rows, colour(session, finding, theme), width, theme)


def question_card(job: QuestionJob, is_under_its_line: bool, width: int, theme: RenderTheme) -> list[Line]:
    """Draw a question about a line, with its answer."""
    inner = width - FRAME
    where = "" if is_under_its_line else f" on {job.about}"
    asked = inline((names.title(job.author), theme.role["proposer"] + theme.bold), (f" asked{where}", theme.muted))
    rows = [*wrapped(asked, inner), *markdown.render(job.question, inner, theme, marks=True)]
    reviewer = (names.title(job.reviewer), theme.role["reviewer"] + theme.bold)
    if job.answer is None:
        rows += wrapped(inline(reviewer, (" is answering…", theme.muted)), inner)
    else:
        rows += [
            *wrapped(inline(reviewer, (" answered", theme.muted)), inner),
            *markdown.render(job.answer, inner, theme),
        ]
    return framed(rows, theme.faint, width, theme)


def framed(rows: list[Line], bar: Style, width: int, theme: RenderTheme) -> list[Line]:
    """Put a card's lines on its background, with a bar of this style down their left side."""
    boxed = lines.indented(rows, "┃ ", bar)
    return lines.indented((lines.filled(row, width - 2, theme.card) for row in boxed), "  ")


def list_entry(session: Session, finding: Finding, activity: Activity, width: int, theme: RenderTheme) -> list[Line]:
    """Draw a finding's row in the list. Its proof's badge goes below, aligned with the title if it fits."""
    standing = _unsent_state(session, finding, activity, theme)
    if not standing and (word := wording.standing(session, finding)) != "open":
        standing = inline((word, theme.muted))
    if finding.taken_over_by:
        standing = inline((f"now in {finding.taken_over_by.session_id}", theme.muted))
    elif finding.inherited_from:
        standing = lines.dotted(filter(None, (Text("inherited", theme.muted), standing)), theme.muted)
    if finding.id in activity.edited:
        standing = Text.assemble(("± edited ", theme.good), standing)
    if finding.evidence == "unverified":
        standing = Text.assemble(("quote not found ", theme.bad), standing)
    is_open = wording.state(session, finding) == "open"
    title = inline(finding.title if is_open else (finding.title, theme.muted))
    if finding.is_comment:
        title = inline((f"{names.title(finding.raised_by)}: ", theme.role["proposer"])) + title
    elif wording.has_had_a_panel(session) and not finding.is_from_tests:
        follows_another = any(int(id[1:]) < finding.number for id in finding.same_place)
        author = f"{'↳ ' if follows_another else ''}{wording.short_name(session, finding.raised_by)} "
        title = inline((author, theme.role["reviewer"])) + title
    label = _label(session, finding, theme)
    if activity.marked:
        label = Text.assemble((MARK_SIGN if finding.id in activity.marked else "  ", theme.accent), label)
    rows = [lines.justified_line(Text.assemble(label, title), standing, width)]
    if finding.reproduction:
        badge = proof.badge(session, finding, finding.id in activity.running, theme)
        rows.append(as_line(Text.assemble(" " * min(_LABEL_WIDTH, width - badge.cell_len), badge)))
    return rows


def disputed_code(
    session: Session, finding: Finding, is_running: bool, around: int, width: int, theme: RenderTheme
) -> list[Line]:
    """Draw the top of the deadlock screen's pane: a finding's flags, rulings, proof and code."""
    location = inline((wording.location(finding) or "The work as a whole", theme.bold))
    title = inline((finding.title, theme.bold))
    # The pane's border shows the title, so repeat it only if it is cut there.
    rows = wrapped(title, width) if title.cell_len > width - _BORDER_TITLE_MARGIN else []
    rows += _flags(session, finding, width, theme)
    for ruling, reason in wording.rulings(session, finding):
        rows += markdown.render_ruling(ruling, reason, width, theme)
    rows += wrapped(lines.dotted([location, *_origin(session, finding, theme)], theme.faint), width)
    rows += proof.summary(session, finding, is_running, False, width, theme)
    place = finding.place
    if place and place.line:
        rows += excerpt(place, width, theme, around)
    if not (place and place.line) or place.outdated or finding.evidence in NOT_FOUND:
        rows += _quote(finding, width, theme)
    return rows


def dispute_rounds(session: Session, finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    """Draw what the proposer and the reviewer said about a finding, side by side for each round."""
    half = (width - 3) // 2
    rows = []
    for round in range(finding.round, session.round + 1):
        rule = f"── Round {round} ".ljust(half + 1, "─") + "┬" + "─" * (width - half - 2)
        left = _one_side(session, finding, round, "proposer", half, theme)
        right = _one_side(session, finding, round, "reviewer", half, theme)
        rows += [as_line(Text(rule, theme.faint)), *lines.columns(left, right, half, theme.faint)]
    return rows


def heading(session: Session, finding: Finding, theme: RenderTheme) -> Text:
    return Text.assemble(_label(session, finding, theme), inline((finding.title, theme.bold)))


def clipped_heading(session: Session, finding: Finding, theme: RenderTheme) -> Text:
    """Return a heading that fits on one line of a dialog."""
    text = Text.assemble(_label(session, finding, theme), inline(finding.title))
    text.truncate(_DIALOG_WIDTH, overflow="ellipsis")
    return text


def colour(session: Session, finding: Finding, theme: RenderTheme) -> Style:
    styles = {"open": theme.severity[finding.severity], "resolved": theme.good}
    return styles.get(wording.state(session, finding), theme.muted)


def height_of_last_exchange(session: Session, finding: Finding, width: int, theme: RenderTheme) -> int:
    return len(_remarks(_last_exchange(wording.remarks(session, finding)), width - FRAME, theme))


def _label(session: Session, finding: Finding, theme: RenderTheme) -> Text:
    name = f"{wording.label(session, finding)} "
    return inline((name.ljust(_LABEL_WIDTH), colour(session, finding, theme)))


def _origin(session: Session, finding: Finding, theme: RenderTheme) -> list[Text]:
    """List what is unusual about where a finding came from. Most findings have nothing."""
    if finding.is_comment and finding.raised_by == PERSON:
        raised: str | None = "raised by you"
    else:
        raised = wording.raised_by(session, finding)
    if finding.round > 1 and not finding.inherited_from:  # otherwise its round is the one that inherited it
        raised = f"{raised or 'raised'} in round {finding.round}"
    facts = [_evidence(finding, theme)] if finding.is_from_a_reviewer and not finding.quote_was_found else []
    facts += [inline((fact, theme.muted)) for fact in (raised, wording.inherited(finding)) if fact]
    if same_place := wording.same_place(finding):
        facts.append(inline((same_place, theme.primary)))
    return facts


def _unsent_state(session: Session, finding: Finding, activity: Activity, theme: RenderTheme) -> Text:
    """Name the user's unfinished move, unsent answer or edit for the post. The text is empty if there is none."""
    if pending := activity.pending.get(finding.id):
        return inline((f"… {pending}", theme.secondary))
    if wording.state(session, finding) != "open":
        return Text()
    if drafted := activity.drafted.get(finding.id):
        if drafted.disposition == "fixed":
            return inline(("✎ fixed", theme.good))
        return inline(("✎ needs a reason", theme.bad) if drafted.lacks_a_reason else ("✎ push back", theme.primary))
    edits = activity.post_edits.get(finding.id, FindingDraft())
    if edits.is_left_out:
        return inline(("✎ left out", theme.muted))
    return inline(("✎ edited to post", theme.primary)) if edits.text or edits.severity else Text()


def _evidence(finding: Finding, theme: RenderTheme) -> Text:
    style = theme.bad + theme.bold if finding.evidence == "unverified" else theme.muted
    return inline((wording.evidence(finding), style))


def excerpt(place: Place, width: int, theme: RenderTheme, around: int) -> list[Line]:
    """Draw a line with a marker, and `around` lines of context on each side."""
    texts = [prose(text.removesuffix("\r")) for text in place.excerpt]
    if theme.detailed:
        syntax.highlight(place.file or PLAN_NAME, texts, theme)
    drawn: list[Line] = []
    for number, text in enumerate(texts, place.excerpt_start):
        if number == place.line:
            rows = lines.hanging(text, width, f"▶{number:>4}  ", theme.faint)
            drawn += [lines.filled(row, width, theme.band) for row in rows]
        elif abs(number - (place.line or 0)) <= around:
            drawn += lines.hanging(text, width, f" {number:>4}  ", theme.faint)
    return drawn


def _quote(finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    if not finding.quote:
        return []
    return lines.indented(wrapped(prose(finding.quote, theme.muted), width - 2), "» ", theme.muted)


def _body(finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    rows = []
    if not (finding.is_comment and finding.body == finding.title):
        rows += markdown.render(finding.body, width, theme)
    if finding.suggestion:
        rows.append([])
        rows += markdown.render_labelled("Suggestion", theme.bold, finding.suggestion, width, theme, marks=False)
    if finding.quote and finding.replacement is not None:
        code = prose(finding.replacement) if finding.replacement else Text("(nothing)", theme.muted)
        rows += [[], *wrapped(Text("In place of the quote", theme.bold), width)]
        rows += [row for line in code.split() for row in lines.hanging(line, width, "+ ", theme.good)]
    return rows


def _flags(session: Session, finding: Finding, width: int, theme: RenderTheme) -> list[Line]:
    flags = [prose(f"! {flag.message}", theme.warning) for flag in raised_flags(session) if flag.finding == finding.id]
    return [row for flag in flags for row in wrapped(flag, width)]


def _last_exchange(remarks: list[Remark]) -> list[Remark]:
    """Return the last remark, together with its question if it is an answer."""
    return remarks[-2:] if remarks and remarks[-1].step.action == "answered" else remarks[-1:]


def _remarks(remarks: list[Remark], width: int, theme: RenderTheme) -> list[Line]:
    """Draw each remark under its speaker's name, beside a bar in the colour of that side."""
    rows: list[Line] = []
    for remark in remarks:
        step = remark.step
        if remark.lapsed:
            style = theme.muted
        elif step.action in DECISIONS:
            style = theme.warning
        else:
            style = theme.role[step.role]
        when = (f" · round {step.round}", theme.muted)
        byline = inline((remark.name, style + theme.bold), (f" {remark.deed}", style), when)
        # An answer is written in Markdown. Any other note keeps every character that was typed.
        rows += _remark(byline, step.note, style, width, theme, marks=step.action != "answered")
    return rows


def _remark(byline: Text, note: str, bar: Style, width: int, theme: RenderTheme, marks: bool) -> list[Line]:
    rows = wrapped(byline, width - 2)
    if note.strip():
        rows += markdown.render(note, width - 2, theme, marks)
    return [[], *lines.indented(rows, "▎ ", bar)]


def _one_side(session: Session, finding: Finding, round: int, role: Role, width: int, theme: RenderTheme) -> list[Line]:
    rows = []
    for step in finding.history:
        if (step.round, step.role) != (round, role) or step.action in DECISIONS:
            continue  # `disputed_code` shows the rulings
        speaker = wording.speaker(session, step)
        byline = f"{speaker[0].upper()}{speaker[1:]}: {step.action}"
        rows.append(as_line(inline((byline, theme.role[role] + theme.bold))))
        if step.action == "raised":
            rows += _body(finding, width, theme)
        elif step.note:
            rows += markdown.render(step.note, width, theme, marks=True)
    if rows:
        return rows
    if round > finding.round:
        return wrapped(Text(f"The {role} said nothing on this point alone.", theme.muted), width)
    # The proposer speaks first in a round, so it answers a new finding only in the next.
    return wrapped(Text("Not yet answered.", theme.muted), width) if round == session.round else []
