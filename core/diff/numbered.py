"""A patch as a reviewer is shown it: each line with its number, so that a finding can cite it.

A changed line that is too long for one prompt takes several rows here, so that a part can end inside it.
"""

from functools import lru_cache
from typing import NamedTuple

from ..base import limits
from ..base.text import clip, one_line
from ..model.source import Span
from .changes import FileChange
from .patch import FilePatch, Row, RowKind

CONTEXT_CHARS = 2_000  # of an unchanged line. A changed one is shown whole
_CONTINUED = "…"  # starts each further row of a long line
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


class Rows(NamedTuple):
    """The rows that show a patch."""

    indexes: list[int]  # of each one's row in the patch
    sizes: list[int]  # the most characters that each takes
    columns: dict[int, int]  # where in its line a row starts, for those that continue one


@lru_cache(maxsize=1)  # a long file runs through many parts
def rows(patch: FilePatch) -> Rows:
    """Measure the rows without numbering them."""
    shown = Rows([], [], {})
    number_and_line_end = len(str(patch.end)) + 2
    for index, (length, is_change) in enumerate(patch.lengths()):
        characters = length - 1 if is_change else min(length - 1, CONTEXT_CHARS)  # without its mark
        shown.indexes.append(index)
        shown.sizes.append(number_and_line_end + 1 + min(characters, limits.LINE_CHARS))
        for column in range(limits.LINE_CHARS, characters, limits.LINE_CHARS):
            shown.columns[len(shown.indexes)] = column
            shown.indexes.append(index)
            shown.sizes.append(number_and_line_end + 1 + len(_CONTINUED) + min(characters - column, limits.LINE_CHARS))
    return shown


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
    indexes, _, columns = rows(patch)
    if (start, stop) != (0, len(indexes)):
        title += f", rows {start + 1} to {stop} of its patch's {len(indexes)}"
    width = len(str(patch.end))
    return "\n".join([title, *(_line(patch.row(indexes[at]), columns.get(at, 0), width) for at in range(start, stop))])


def _line(row: Row, column: int, width: int) -> str:
    match row.kind:
        case RowKind.HUNK | RowKind.NOTE:
            return clip(row.text, CONTEXT_CHARS)
        case RowKind.CONTEXT:
            return f"{row.new:>{width}}  {clip(row.text, CONTEXT_CHARS)}"
        case _:
            text = (_CONTINUED if column else "") + row.text[column : column + limits.LINE_CHARS]
            return f"{row.old if row.kind == RowKind.REMOVED else row.new:>{width}} {row.kind}{text}"
