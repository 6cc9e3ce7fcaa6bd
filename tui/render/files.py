"""A changed file: its name, and what happened to it."""

from rich.cells import cell_len
from rich.text import Text

from ...core.base.text import count, one_line
from ...core.diff.changes import FileChange
from . import lines
from .lines import Line, inline
from .theme import RenderTheme

_MODES = {"100644": "file", "100755": "executable", "120000": "link", "160000": "submodule"}


def name(file: FileChange) -> str:
    return one_line(f"{file.old_path} → {file.path}" if file.status == "renamed" else file.path)


def facts(file: FileChange, theme: RenderTheme) -> Text:
    """What happened to it, in words, and to how many lines."""
    old_kind, new_kind = _MODES.get(file.old_mode), _MODES.get(file.new_mode)
    notes = [] if file.status == "modified" else [file.status]
    if old_kind and new_kind and old_kind != new_kind:
        notes.append(f"{old_kind} → {new_kind}")
    elif (kind := new_kind or old_kind) and kind != "file":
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
    """Its name comes before what happened to it."""
    lead = Text.assemble(indent, ("✓ ", theme.good) if viewed else "  ")
    own_name, tally = one_line(file.path.rpartition("/")[2]), _tally(open_findings, theme)
    detail = tally + facts(file, theme)
    if lead.cell_len + cell_len(own_name) + detail.cell_len >= width and file.additions is not None:
        detail = tally + _counts([file], theme)
    shown = lines.path_end(own_name, width - lead.cell_len - detail.cell_len - 1)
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
    """A folded one sums up the files that it hides, with their open findings."""
    lead, detail = f"{indent}{'▸' if hidden else '▾'} ", Text()
    if hidden:
        summary = inline(("✓ " if viewed else "", theme.good), (count(len(hidden), "file"), theme.muted))
        detail = _tally(open_findings, theme) + summary + _counts(hidden, theme)
    shown = lines.path_end(one_line(name), width - len(lead) - detail.cell_len - 1)
    return lines.justified_line(inline((lead + shown, theme.muted if viewed else theme.primary)), detail, width)


def skipped_row(lead: str, path: str, reason: str, open_findings: int, width: int, theme: RenderTheme) -> Line:
    """The reason gives way to the name."""
    detail = _tally(open_findings, theme) + inline((f"skipped: {reason}", theme.warning))
    path = lead + lines.path_end(path, max(width // 2, width - detail.cell_len - 1) - len(lead))
    detail.truncate(max(1, width - cell_len(path) - 1), overflow="ellipsis")
    return lines.justified_line(Text(path), detail, width)


def _counts(changed: list[FileChange], theme: RenderTheme) -> Text:
    added, removed = sum(file.additions or 0 for file in changed), sum(file.deletions or 0 for file in changed)
    return inline((f" +{added:,}", theme.good), (f" −{removed:,}", theme.bad))


def _tally(open_findings: int, theme: RenderTheme) -> Text:
    return inline((f"● {open_findings}  ", theme.warning)) if open_findings else Text()
