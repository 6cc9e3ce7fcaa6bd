"""What the diff says of the way in which it is shown, so that nothing is left out in silence."""

from collections.abc import Callable

from rich.text import Text

from ...core.base.text import clip
from ...core.diff.layout import Layout, Section
from ...core.model.session import Session
from .. import actions
from .lines import inline
from .theme import RenderTheme


def views(session: Session, layout: Layout) -> list[str]:
    """For the pane's title."""
    options, names = layout.options, []
    if options.my_edits:
        names.append(f"my {_edits(session)} since round {layout.round}, not sent")
    elif session.round > 1:
        names.append(f"since round {layout.round - 1}" if layout.span == "since" else "whole")
    if layout.round != session.round:
        names.append(f"as of round {layout.round}")
    if options.ignore_whitespace:
        names.append("whitespace ignored")
    if options.file_filter:
        names.append(f"only {clip(options.file_filter, 24)}")
    return names


def _edits(session: Session) -> str:
    return "staged edits" if session.source == "staged" else "edits"


def why_empty(session: Session, layout: Layout, key: Callable[[actions.Action], str]) -> str:
    if layout.files:
        return f"No file matches the filter. {key(actions.FILTER_FILES)} shows them all."
    if layout.options.my_edits:
        return f"No {_edits(session)} since round {layout.round}. {key(actions.MY_EDITS)} shows the change again."
    return f"Nothing changed. {key(actions.SWITCH_SPAN)} shows the whole."


def elsewhere(session: Session, layout: Layout) -> str:
    """The heading of the findings that are in no file of the diff."""
    if not layout.options.my_edits:
        return "Findings outside this diff"
    return "Findings in files that you have not edited" if layout.files else f"No {_edits(session)} yet"


def remarks_on(section: Section, layout: Layout, theme: RenderTheme) -> Text:
    """For a file's heading."""
    file, options, remarks = section.file, layout.options, Text()
    assert file
    if not layout.passes_filter(section):
        remarks += inline(("kept for its open findings  ", theme.warning))
    if options.ignore_whitespace and section.rows and not layout.patch_to_draw(file, 0):
        remarks += inline(("only whitespace changed  ", theme.muted))
    if file.path in options.viewed:
        remarks += inline(("✓ viewed  ", theme.good))
    return remarks
