"""A patch as a reviewer is shown it: each line with its number, so that a finding can cite it."""

from ..base.text import clip, one_line
from .changes import FileChange, Span
from .patch import FilePatch, Row, RowKind

CONTEXT_CHARS = 2_000  # of an unchanged line. A changed one is never cut
_NOTE_CHARS = 80  # the most that a heading says of which patch and rows follow


def heading(file: FileChange) -> str:
    facts = [f"renamed from {file.old_path}" if file.status == "renamed" else file.status]
    if file.status == "added" and file.new_mode != "100644":
        facts.append(f"mode {file.new_mode}")
    elif file.status in ("modified", "renamed") and file.old_mode != file.new_mode:
        facts.append(f"mode {file.old_mode} → {file.new_mode}")
    return one_line(f"=== {file.path} ({', '.join(facts)})")


def heading_size(file: FileChange) -> int:
    return len(heading(file)) + _NOTE_CHARS


def row_sizes(patch: FilePatch) -> list[int]:
    """The most characters that each row takes, found without numbering them."""
    number_and_line_end = len(str(patch.end)) + 2
    return [
        number_and_line_end + (length if is_change else min(length, CONTEXT_CHARS + 1))
        for length, is_change in patch.lengths()
    ]


def text(file: FileChange, patch: FilePatch, start: int, stop: int, span: Span = "whole") -> str:
    """
    >>> file = FileChange("a.py", "a.py", "modified", 1, 1, "100644", "100644", rows=4)
    >>> print(text(file, FilePatch(b"+++ b/a.py\\n@@ -8,2 +9,2 @@\\n kept\\n-gone\\n+new\\n"), 0, 4))
    === a.py (modified)
    @@ -8,2 +9,2 @@
     9  kept
     9 -gone
    10 +new
    """
    title = heading(file) + (" since the last round" if span == "since" else "")
    if (start, stop) != (0, len(patch)):
        title += f", rows {start + 1} to {stop} of its patch's {len(patch)}"
    width = len(str(patch.end))
    return "\n".join([title, *(_line(patch.row(index), width) for index in range(start, stop))])


def _line(row: Row, width: int) -> str:
    match row.kind:
        case RowKind.HUNK | RowKind.NOTE:
            return clip(row.text, CONTEXT_CHARS)
        case RowKind.CONTEXT:
            return f"{row.new:>{width}}  {clip(row.text, CONTEXT_CHARS)}"
        case _:
            return f"{row.old if row.kind == RowKind.REMOVED else row.new:>{width}} {row.kind}{row.text}"
