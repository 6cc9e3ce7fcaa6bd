"""Messages and findings."""

from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from ...core.negotiation import wording
from ...core.negotiation.session import Finding, Message, Place, Response, Session, Step
from ...core.text import duration
from . import lines
from .lines import line, prose, wrapped
from .look import Look

_GLYPHS = {"open": "●", "resolved": "✓", "withdrawn": "○"}


def written(text: str, width: int, look: Look) -> list[Strip]:
    """Markdown, or plain text until the first paint is out."""
    if not look.detailed:
        return wrapped(prose(text[:2000]), width)
    from . import markdown

    return list(markdown.render(text, width, look))


def verbatim(text: str, look: Look) -> Text:
    """With every character in place, Markdown's marks too."""
    shown = prose(text)
    shown.highlight_regex(r"\*\*[^*\n]+\*\*|(?m:^F\d+ (fixed|pushback)\b)", look.bold)
    shown.highlight_regex(r"`[^`\n]+`", look.warning)
    shown.highlight_regex(r"\*\*|`", look.faint)
    return shown


def colour(finding: Finding, look: Look) -> Style:
    return {"open": look.severity[finding.severity], "resolved": look.good}.get(finding.state, look.muted)


def label(finding: Finding, look: Look) -> Text:
    return line((f"{_GLYPHS[finding.state]} {f'{finding.id} {finding.severity}':<11} ", colour(finding, look)))


def standing(session: Session, finding: Finding, drafted: Response | None, look: Look) -> Text:
    if drafted is None or finding.state != "open":
        return line((wording.standing(session, finding), look.muted))
    if drafted.disposition == "fixed":
        return line(("✎ fixed", look.good))
    return line(("✎ push back", look.primary) if drafted.note.strip() else ("✎ needs a reason", look.bad))


def evidence(finding: Finding, look: Look) -> Text:
    return line((wording.evidence(finding), look.bad + look.bold if finding.evidence == "unverified" else look.muted))


def _said(who: str, style: Style, note: str, width: int, look: Look) -> list[Strip]:
    return wrapped(Text.assemble(line((who + (": " if note else ""), style)), verbatim(note, look)), width)


def step(it: Step, width: int, look: Look) -> list[Strip]:
    return _said(f"Round {it.round}, {it.role}, {it.action}", look.role[it.role], it.note, width, look)


def excerpt(place: Place, width: int, look: Look, around: int) -> list[Strip]:
    """The lines around a finding's own, which is marked."""
    texts = [prose(text.removesuffix("\r")) for text in place.excerpt]
    if look.detailed:
        from . import syntax

        for text, found in zip(texts, syntax.spans(place.file or "plan.md", [t.plain for t in texts]), strict=False):
            for begin, end, kind in found:
                text.stylize(syntax.styles(look)[kind], begin, end)
    drawn: list[Strip] = []
    for number, text in enumerate(texts, place.excerpt_start):
        if abs(number - (place.line or 0)) <= around:
            gutter = f"{'▶' if number == place.line else ' '}{number:>4}  "
            first, *rest = wrapped(text, width - len(gutter))
            rows = lines.indented([first], gutter, look.faint) + lines.indented(rest, " " * len(gutter))
            drawn += [lines.filled(row, width, look.band) for row in rows] if number == place.line else rows
    return drawn


def quote(finding: Finding, width: int, look: Look) -> list[Strip]:
    return (
        lines.indented(wrapped(prose(finding.quote, look.muted), width - 2), "» ", look.muted) if finding.quote else []
    )


def case(finding: Finding, width: int, look: Look) -> list[Strip]:
    suggestion = f"\n\n**Suggestion:** {finding.suggestion}" if finding.suggestion else ""
    return written(finding.body + suggestion, width, look)


def verdicts(session: Session, finding: Finding, width: int, look: Look) -> list[Strip]:
    """What our checks and a person had to say about a finding."""
    said = [prose(f"! {flag.message}", look.warning) for flag in session.flags if flag.finding == finding.id]
    said += [prose(f"§ {ruling}", look.warning + look.bold) for ruling in wording.rulings(session, finding)]
    return [row for text in said for row in wrapped(text, width)]


def card(
    session: Session,
    finding: Finding,
    place: Place | None,
    in_diff: bool,
    whole: bool,
    drafted: Response | None,
    width: int,
    look: Look,
) -> list[Strip]:
    """A finding, for its place in the diff. A settled one is brief unless `whole`."""
    inner = width - 5
    rows = wrapped(Text.assemble(label(finding, look), line((finding.title, look.bold))), inner)
    adrift = not in_diff or bool(place and place.outdated)
    facts = [evidence(finding, look), line((f"raised in round {finding.round}", look.muted))]
    facts += [line((where, look.muted))] if adrift and (where := wording.location(finding)) else []
    rows += wrapped(lines.dotted([*facts, standing(session, finding, drafted, look)], look.faint), inner)
    code = excerpt(place, inner, look, around=2) if whole and place and place.line and not in_diff else []
    rows += code
    if (place and place.outdated) or finding.evidence == "unverified" or not (in_diff or code):
        rows += quote(finding, inner, look)
    rows += case(finding, inner, look) if whole else []
    for it in finding.history[1:] if whole else finding.history[1:][-1:]:
        rows += step(it, inner, look)
    rows += verdicts(session, finding, inner, look)
    if drafted and drafted.note and finding.state == "open":
        rows += _said("Your draft", look.primary, drafted.note, inner, look)
    boxed = lines.indented(rows, "┃ ", colour(finding, look))
    return lines.indented((lines.filled(row, width - 2, look.card) for row in boxed), "  ")


def message(session: Session, it: Message, width: int, look: Look) -> list[Strip]:
    style, inner = look.role[it.role], width - 2
    facts = " · ".join(filter(None, [it.model, duration(it.seconds) if it.seconds else None]))
    rows = wrapped(line((wording.byline(it), style + look.bold), (f" · {facts}" if facts else "", look.muted)), inner)
    if it.role == "proposer":
        rows += wrapped(line((wording.edits(session.snapshots[it.round - 1]), look.muted)), inner)
    steps = [
        (f, entry) for f in session.findings for entry in f.history if (entry.round, entry.role) == (it.round, it.role)
    ]
    rows += [*written(it.body, inner, look), *[lines.BLANK] * bool(steps)] if it.body.strip() else []
    for finding, entry in steps:
        note = finding.title if entry.action == "raised" else entry.note
        rows += _said(f"{finding.id} {entry.action}", style, note, inner, look)
    if it is next(last for last in reversed(session.messages) if last.round == it.round):
        for flag in (flag for flag in session.flags if flag.round == it.round):
            rows += wrapped(prose(f"! {flag.message}", look.warning), inner)
    return lines.indented(rows, "▎ ", style)
