"""Draw the overview of a review: its verdict, the guide's groups and the spec's requirements."""

from rich.style import Style
from rich.text import Text

from ...core.base.text import count
from ...core.model.guide import Group
from ...core.model.session import Session
from ...core.model.spec import Requirement
from ...core.present import overview, wording
from ...core.rules import guide
from . import files, findings, lines, markdown
from .lines import Line, RenderTheme, inline, wrapped

_INDENT = "   "
_MOST_MISSING = 3  # the verdict names at most this many missing requirements


def verdict(session: Session, most_lines: int, width: int, theme: RenderTheme) -> list[Line]:
    """Draw where the review stands, and the start of what its reviewer said. The scratchpad has the rest."""
    review = session.last_message("reviewer")
    assert review
    rows = wrapped(inline((wording.headline(session), theme.bold)), width)
    summary = review.body
    if condensed := overview.condense(session, review):
        rows += wrapped(inline((condensed.tally, theme.role["reviewer"])), width)
        summary = condensed.shown[0].summary
    said = markdown.render(summary, width - 2, theme) if summary.strip() else []
    if len(said) > most_lines:
        said = [*said[: most_lines - 1], lines.as_line(Text("… more in the scratchpad", theme.muted))]
    rows += lines.indented(said, "▎ ", theme.role["reviewer"])
    if session.requirements:
        is_all_met = all(entry.state == "met" and entry.is_in_the_spec for entry in session.requirements)
        tally = (overview.checklist_tally(session), theme.good if is_all_met else theme.warning)
        rows += wrapped(inline(("Spec: ", theme.muted), tally), width)
    if guide.is_worth_following(session.guide):  # the guide may push the checklist off the screen
        for finding in [finding for finding in session.blockers if finding.requirement][:_MOST_MISSING]:
            rows.append(lines.clipped_line(inline((f"✗ {finding.title}", theme.bad)), width))
    return rows


def heading(title: str, width: int, theme: RenderTheme) -> list[Line]:
    return [[], lines.filled(lines.clipped_line(inline((title, theme.bold)), width), width, theme.band)]


def group_entry(number: int, group: Group, open_findings: int, width: int, theme: RenderTheme) -> list[Line]:
    title = inline((f"{number}. ", theme.muted), (group.title, _title_style(group, theme)))
    facts = files.open_tally(open_findings, theme) + _facts(group, theme)
    return [lines.justified_line(title, facts, width), *_note(group.why, width, theme)]


def group_band(group: Group, width: int, theme: RenderTheme) -> list[Line]:
    """Draw the lines that open a group in the diff."""
    title = inline(("━━ ", theme.faint), (group.title, _title_style(group, theme)))
    return [lines.justified_line(title, _facts(group, theme), width), *_note(group.why, width, theme)]


def tree_row(group: Group, is_folded: bool, viewed: bool, open_findings: int, width: int, theme: RenderTheme) -> Line:
    title = inline((f"{'▸' if is_folded else '▾'} {group.title}", theme.muted if viewed else theme.primary))
    detail = inline(("high risk", theme.bad)) if group.risk == "high" else Text()
    if is_folded:
        detail = files.open_tally(open_findings, theme) + inline((count(len(group.files), "file"), theme.muted))
    return lines.justified_line(title, detail, width)


def _title_style(group: Group, theme: RenderTheme) -> Style:
    return theme.muted if group.risk == "mechanical" else theme.primary + theme.bold


def _facts(group: Group, theme: RenderTheme) -> Text:
    return inline((overview.group_facts(group), theme.bad if group.risk == "high" else theme.muted))


def _note(text: str, width: int, theme: RenderTheme) -> list[Line]:
    """Draw the reviewer's sentence below a group or a requirement, if it gave one."""
    return lines.hanging(inline((text, theme.muted)), width, _INDENT, theme.muted) if text else []


def requirement_entry(
    session: Session, requirement: Requirement, with_code: bool, width: int, theme: RenderTheme
) -> list[Line]:
    """Draw a row of the checklist. `with_code` adds the lines that it points to, for when the diff lacks them."""
    row = overview.checklist_row(session, requirement)
    colour = {"met": theme.good, "missing": theme.bad + theme.bold}.get(row.state, theme.warning)
    text = inline(row.quote) if row.state == "met" else inline((f"{row.state}: ", colour), row.quote)
    if row.where:
        text += inline((f"  {row.where}", theme.muted))
    rows = lines.hanging(text, width, f"{row.glyph}  ", colour)
    if with_code or row.state != "met":
        rows += _note(row.note, width, theme)
    if with_code and requirement.place:
        rows += lines.indented(findings.excerpt(requirement.place, width - len(_INDENT), theme, around=3), _INDENT)
    return rows
