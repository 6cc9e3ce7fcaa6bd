"""Draw changed files, as headings in the diff and as rows in the file tree, and label the diff."""

from collections.abc import Callable

from rich.cells import cell_len
from rich.text import Text

from ...core.base.text import clip, count, one_line
from ...core.diff.changes import FileChange
from ...core.diff.layout import Layout, Section
from ...core.model.session import Session
from .. import actions
from . import lines
from .lines import Line, inline
from .theme import RenderTheme

_MODES = {"100644": "file", "100755": "executable", "120000": "link", "160000": "submodule"}


def facts(file: FileChange, theme: RenderTheme) -> Text:
    """Describe how a file changed, and count its added and removed lines."""
    old_kind, new_kind = _MODES.get(file.old_mode), _MODES.get(file.new_mode)
    kind = new_kind or old_kind
    notes = [] if file.status == "modified" else [file.status]
    if old_kind and new_kind and old_kind != new_kind:
        notes.append(f"{old_kind} → {new_kind}")
    elif kind and kind != "file":
        notes.append(kind)
    if file.additions is None:
        return inline((", ".join([*notes, "binary"]), theme.muted))
    return inline((", ".join(notes), theme.muted)) + _counts([file], theme)


def heading(title: Text, detail: Text, width: int, theme: RenderTheme) -> list[Line]:
    if title.cell_len + detail.cell_len < width:
        rows = [lines.justified_line(title, detail, width)]
    else:
        rows = lines.wrapped(title + " " + detail, width)
    return [lines.filled(row, width, theme.band) for row in rows]


def file_row(indent: str, file: FileChange, viewed: bool, open_findings: int, width: int, theme: RenderTheme) -> Line:
    """Draw a file's row in the tree. If room is short, the description is dropped before the name is cut."""
    lead = Text.assemble(indent, ("✓ ", theme.good) if viewed else "  ")
    name, tally = one_line(file.path.rpartition("/")[2]), _tally(open_findings, theme)
    detail = tally + facts(file, theme)
    if lead.cell_len + cell_len(name) + detail.cell_len >= width and file.additions is not None:
        detail = tally + _counts([file], theme)
    shown = lines.path_end(name, width - lead.cell_len - detail.cell_len - 1)
    return lines.justified_line(Text.assemble(lead, (shown, theme.muted if viewed else "")), detail, width)


def folder_row(
    indent: str,
    name: str,
    hidden: list[FileChange] | None,
    viewed: bool,
    open_findings: int,
    width: int,
    theme: RenderTheme,
) -> Line:
    """Draw a folder's row in the tree. A folded folder sums up its `hidden` files and their findings."""
    lead, detail = f"{indent}{'▸' if hidden else '▾'} ", Text()
    if hidden:
        summary = inline(("✓ " if viewed else "", theme.good), (count(len(hidden), "file"), theme.muted))
        detail = _tally(open_findings, theme) + summary + _counts(hidden, theme)
    shown = lines.path_end(one_line(name), width - len(lead) - detail.cell_len - 1)
    return lines.justified_line(inline((lead + shown, theme.muted if viewed else theme.primary)), detail, width)


def skipped_row(lead: str, path: str, reason: str, open_findings: int, width: int, theme: RenderTheme) -> Line:
    """Draw a skipped file's row in the tree. If room is short, the reason is cut before the name."""
    detail = _tally(open_findings, theme) + inline((f"skipped: {reason}", theme.warning))
    path = lead + lines.path_end(one_line(path), max(width // 2, width - detail.cell_len - 1) - len(lead))
    detail.truncate(max(1, width - cell_len(path) - 1), overflow="ellipsis")
    return lines.justified_line(Text(path), detail, width)


def _counts(changed: list[FileChange], theme: RenderTheme) -> Text:
    added = sum(file.additions or 0 for file in changed)
    removed = sum(file.deletions or 0 for file in changed)
    return inline((f" +{added:,}", theme.good), (f" −{removed:,}", theme.bad))


def _tally(open_findings: int, theme: RenderTheme) -> Text:
    return inline((f"● {open_findings}  ", theme.warning)) if open_findings else Text()


def view_labels(session: Session, layout: Layout) -> list[str]:
    """List how the diff is being shown, for the pane's title, so that nothing is hidden silently."""
    options, labels = layout.options, []
    if options.my_edits:
        labels.append(f"my {_edits(session)} since round {layout.round}, not sent")
    elif session.round > 1:
        labels.append(f"since round {layout.round - 1}" if layout.span == "since" else "whole")
    if layout.round != session.round:
        labels.append(f"as of round {layout.round}")
    if options.ignore_whitespace:
        labels.append("whitespace ignored")
    if options.file_filter:
        labels.append(f"only {clip(options.file_filter, 24)}")
    return labels


def _edits(session: Session) -> str:
    return "staged edits" if session.source.kind == "staged" else "edits"


def empty_diff_message(session: Session, layout: Layout, key: Callable[[actions.Action], str]) -> str:
    if layout.files:
        return f"No file matches the filter. {key(actions.FILTER_FILES)} shows them all."
    if layout.options.my_edits:
        return f"No {_edits(session)} since round {layout.round}. {key(actions.MY_EDITS)} shows the change again."
    return f"Nothing changed. {key(actions.SWITCH_SPAN)} shows the whole."


def outside_diff_heading(session: Session, layout: Layout) -> str:
    """Return the heading for the findings that belong to no file of the diff."""
    if not layout.options.my_edits:
        return "Findings outside this diff"
    if layout.files:
        return "Findings in files that you have not edited"
    return f"No {_edits(session)} yet"


def heading_notes(section: Section, layout: Layout, theme: RenderTheme) -> Text:
    """Return the notes for a file's heading that depend on how the diff is being shown."""
    file, options, notes = section.file, layout.options, Text()
    assert file
    if not layout.passes_filter(section):
        notes += inline(("kept for its open findings  ", theme.warning))
    if options.ignore_whitespace and section.rows and not layout.patch_to_draw(file, 0):
        notes += inline(("only whitespace changed  ", theme.muted))
    if file.path in options.viewed:
        notes += inline(("✓ viewed  ", theme.good))
    return notes
