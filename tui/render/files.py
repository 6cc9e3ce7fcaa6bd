"""A changed file: its name, and what happened to it."""

from rich.cells import cell_len
from rich.text import Text

from ...core.base.text import one_line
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
    return inline(
        (", ".join(notes), theme.muted), (f" +{file.additions:,}", theme.good), (f" −{file.deletions:,}", theme.bad)
    )


def heading(title: Text, detail: Text, width: int, theme: RenderTheme) -> list[Line]:
    if title.cell_len + detail.cell_len < width:
        rows = [lines.justified_line(title, detail, width)]
    else:
        rows = lines.wrapped(title + " " + detail, width)
    return [lines.filled(row, width, theme.band) for row in rows]


def list_row(file: FileChange, open_findings: int, width: int, theme: RenderTheme) -> Line:
    detail = _tally(open_findings, theme) + facts(file, theme)
    return lines.justified_line(Text(lines.path_end(name(file), width - detail.cell_len - 1)), detail, width)


def skipped_row(path: str, reason: str, open_findings: int, width: int, theme: RenderTheme) -> Line:
    """The reason gives way to the name."""
    detail = _tally(open_findings, theme) + inline((f"skipped: {reason}", theme.warning))
    path = lines.path_end(path, max(width // 2, width - detail.cell_len - 1))
    detail.truncate(max(1, width - cell_len(path) - 1), overflow="ellipsis")
    return lines.justified_line(Text(path), detail, width)


def _tally(open_findings: int, theme: RenderTheme) -> Text:
    return inline((f"● {open_findings}  ", theme.warning)) if open_findings else Text()
